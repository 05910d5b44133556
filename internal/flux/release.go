package flux

// A HelmRelease becomes a target much as helm-controller installs it. Its values are merged
// (releasevalues.go), its chart is found (releasechart.go) and rendered, and the objects
// are post-rendered (releasesteps.go). Nothing is pulled or run until the target is built.

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"strings"

	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/helm"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/yaml"
)

const releaseKind = "HelmRelease"

// A releaseSpec is the fields of a HelmRelease that decide what it installs.
type releaseSpec struct {
	At                           diag.Pos
	Chart                        struct{ Spec chartSpec }
	ChartRef                     reference
	ReleaseName, TargetNamespace config.String
	StorageNamespace             config.String
	Values                       *tree.Node
	ValuesFrom                   []valuesSource
	Install, Upgrade             releaseAction
	Test                         struct{ Enable config.String }
	PostRenderers                []struct{ Kustomize overrides }
	CommonMetadata               *tree.Node
}

// A releaseAction is `install` or `upgrade`. Its switches are text, since one may be a variable that is not known.
type releaseAction struct {
	CRDs                                  config.String `key:"crds"`
	SkipCRDs                              config.String
	DisableHooks, DisableSchemaValidation config.String
}

func isOn(setting config.String) bool { return isTrue(tree.NewPlain(setting.Text, setting.At)) }

// A release is a HelmRelease while its target is made.
type release struct {
	*controller
	object  *object.Object
	cluster target.Cluster
	spec    releaseSpec
	target  *target.Target

	chart  releaseChart
	values releaseValues
	// installed is nil where the cluster cannot tell a chart of its APIs.
	installed *helm.Installation
	// unreported is why Flux would fail on the release, if no build says so since helm is not enabled.
	unreported error
}

func (c *controller) release(o *object.Object, cluster target.Cluster) *target.Target {
	t := &target.Target{
		Kind:     target.Release,
		ID:       "helm/" + namespaceOf(o) + "/" + o.Name,
		Type:     releaseKind,
		Object:   o,
		Settings: releaseSettings(o),
	}
	r := &release{controller: c, object: o, cluster: cluster, target: t}
	t.Check = r.check
	t.Needs = r.needs
	t.Premises = destinationPremises(o, cluster)
	t.Deployment = target.Deployment{
		Cluster:      destinationOf(o),
		Installation: r.installation,
		Paused:       pauseOf(o),
		Fate:         r.fate,
		NeverUpdates: r.neverUpdates,
	}
	t.SetFailure(r.resolve())
	// A run that has not asked for charts does not fail on one.
	if reason := c.env.Helm.Disabled(o.Pos()); reason != nil {
		t.NotRendered = reason
		r.unreported = t.Err
		t.Err = nil
	}
	if t.NotRendered == nil && t.Err == nil {
		t.Notices = append(t.Notices, r.values.notices...)
	}
	return t
}

// releaseSettings returns an object's `spec`, less the fields that only say when and how patiently Flux works.
func releaseSettings(o *object.Object) string {
	spec := specOf(o)
	for _, key := range [...]string{"interval", "timeout", "maxHistory", "dependsOn"} {
		spec = spec.With(key, nil)
	}
	return setting(spec)
}

// resolve gives the target its source and its steps.
func (r *release) resolve() error {
	if err := config.DecodeLeniently(specOf(r.object), &r.spec); err != nil {
		return err
	}
	// Both add to the settings, so that a report can name a release that is not rendered if either has changed.
	valuesErr := r.mergeValues()
	chartErr := r.findChart()
	if chartErr == nil {
		r.askForAPIs() // Even without all its values, a chart can tell what it defines.
	}
	if err := firstFailure(chartErr, valuesErr, notKnown(r.spec.ReleaseName, r.spec.TargetNamespace)); err != nil {
		return err
	}
	r.target.Settings += r.env.KubeVersion + "\n"
	if r.installed != nil {
		r.target.Settings += helm.SpellAPIs(r.installed.Defined)
	}
	makeSupposing := func(ctx context.Context, supposed *helm.Supposition) ([]*tree.Node, error) {
		return r.render(ctx, r.target.Values, supposed)
	}
	r.target.Sources = []target.Source{{
		At:            r.chart.at,
		Make:          func(ctx context.Context) ([]*tree.Node, error) { return makeSupposing(ctx, nil) },
		MakeSupposing: makeSupposing,
		Values:        r.target.Values,
		MakeWith:      func(values *tree.Node) ([]*tree.Node, error) { return r.render(r.env.Context, values, nil) },
		Op:            object.OpChart,
		Reads:         r.chart.reads,
		Opaque:        true,
	}}
	r.target.Steps = []target.Step{r.postRender, r.install}
	return nil
}

// askForAPIs finds the custom APIs that the chart sees, and offers its own definitions to other charts.
func (r *release) askForAPIs() {
	cluster := r.cluster.ForCharts()
	if cluster == nil || r.env.Helm.Disabled(r.chart.at) != nil {
		return
	}
	questions := helm.Questions{Open: true} // A diff does not pull a chart to see what it asks.
	name := r.chart.remote.ShownName()
	if r.chart.remote.Repo == "" {
		name = path.Base(r.chart.local.String())
		questions = r.env.Helm.QuestionsOf(r.chart.local)
		if values := r.target.Values; values != nil {
			questions = questions.Plus(helm.QuestionsInValues(yaml.AppendJSON(nil, values)))
		}
	}
	destination := destinationOf(r.object)
	r.installed = &helm.Installation{
		Runner:      r.env.Helm,
		Cluster:     cluster,
		Destination: destination,
		Name:        name,
		Defined:     cluster.DefinedAPIs(destination, questions, ""),
		Request: func(ctx context.Context) (helm.Request, error) {
			request, err := r.request(ctx, r.target.Values)
			_, skipped := r.skipsCRDs()
			request.IncludeCRDs = !skipped
			return request, err
		},
	}
	cluster.Enlist(destination, r.installed)
	r.target.Charts = []*helm.Installation{r.installed}
}

// firstFailure returns the first failure among errs, or else the first *target.NotRendered.
func firstFailure(errs ...error) error {
	for _, err := range errs {
		if err != nil && target.ReasonOf(err) == nil {
			return err
		}
	}
	return cmp.Or(errs...)
}

// notKnown returns a *target.NotRendered if one of some fields still holds a variable.
func notKnown(fields ...config.String) error {
	for _, field := range fields {
		if strings.Contains(field.Text, "${") {
			reason := diag.Noticef(field.At, "", "%s holds a variable whose value is not known", field.Quote()).
				WithHelp("give the root a stand-in for the ConfigMap or Secret that has it")
			return &target.NotRendered{Reason: reason}
		}
	}
	return nil
}

// namespace returns where the release is installed.
func (r *release) namespace() string {
	return cmp.Or(r.spec.TargetNamespace.Text, namespaceOf(r.object))
}

// name returns the name that templates see. Flux shortens one that helm would refuse.
func (r *release) name() string {
	const (
		longest     = 53 // what helm takes for a release's name
		kept        = 40 // of a longer name, before its digest
		digestBytes = 6
	)
	name := r.object.Name
	if r.spec.TargetNamespace.Text != "" {
		name = r.spec.TargetNamespace.Text + "-" + name
	}
	name = cmp.Or(r.spec.ReleaseName.Text, name)
	if len(name) <= longest {
		return name
	}
	digest := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", name[:kept], digest[:digestBytes])
}

// request returns what helm is to render, with the release's own values or with others.
func (r *release) request(ctx context.Context, given *tree.Node) (helm.Request, error) {
	chart, err := r.openChart(ctx)
	if err != nil {
		return helm.Request{}, err
	}
	values, err := yaml.Marshal(given)
	if err != nil {
		return helm.Request{}, err
	}
	install := r.spec.Install
	upgrade := r.spec.Upgrade
	request := helm.Request{
		At:          r.chart.at,
		Chart:       chart,
		ReleaseName: r.name(),
		Namespace:   r.namespace(),
		KubeVersion: r.env.Helm.ClusterVersion(r.env.KubeVersion),
		APIVersions: r.env.Helm.ClusterAPIs(),
		Values:      []helm.Values{{Text: values}},
		Set:         r.values.integers,
		HasSecrets:  len(r.target.Secrets) > 0,
		// They tell the scopes of custom kinds, even where Flux does not apply them.
		IncludeCRDs:          true,
		SkipTests:            !isOn(r.spec.Test.Enable),
		SkipHooks:            isOn(install.DisableHooks) && isOn(upgrade.DisableHooks),
		SkipSchemaValidation: isOn(install.DisableSchemaValidation) || isOn(upgrade.DisableSchemaValidation),
	}
	if given != r.target.Values {
		request.UseDecoys(given)
	}
	return request, nil
}

// render runs helm on such a request.
func (r *release) render(ctx context.Context, given *tree.Node, supposed *helm.Supposition) ([]*tree.Node, error) {
	request, err := r.request(ctx, given)
	if err != nil {
		return nil, target.ChartError(err)
	}
	var roots []*tree.Node
	if r.installed != nil {
		roots, err = r.installed.Render(ctx, request, supposed)
	} else {
		roots, err = r.env.Helm.Render(ctx, request)
	}
	if helm.Refused(err) && r.values.incomplete {
		// The chart may refuse only what stands in for the real values.
		reason := diag.Noticef(r.chart.at, "", "the chart fails without the values that git does not show").
			WithHelp("give the root a stand-in for the ConfigMap or Secret that has them")
		reason.Notes = diag.All(err)[0].Notes
		return nil, &target.NotRendered{Reason: reason}
	}
	return roots, target.ChartError(err)
}

// installation returns what Flux cannot change of a release without uninstalling it.
func (r *release) installation() string {
	var metadata *tree.Node
	if chart, err := r.openChart(r.env.Context); err == nil {
		metadata, _ = chart.Document("Chart.yaml", r.chart.at) // helm has read it.
	}
	storage := cmp.Or(r.spec.StorageNamespace.Text, namespaceOf(r.object))
	return fmt.Sprintln(storage, r.namespace(), r.name(), metadata.Get("name").Str())
}

func (r *release) neverUpdates(root *tree.Node) bool {
	return r.spec.Upgrade.CRDs.Text != "CreateReplace" && r.chart.isInCRDFolder(root)
}

// fate says whether helm deletes an object that the release no longer has, or whose release is uninstalled.
func (r *release) fate(root *tree.Node, uninstalled bool) target.Fate {
	const policy = "helm.sh/resource-policy"
	switch {
	case isTrue(specOf(r.object).Get("suspend")):
		return target.Fate{Why: "suspend: true"}
	case strings.EqualFold(strings.TrimSpace(root.Get("metadata", "annotations", policy).Str()), "keep"):
		return target.Fate{Why: policy + ": keep"}
	case isHook(root):
		return target.Fate{Why: hookAnnotation}
	case r.chart.isInCRDFolder(root):
		return target.Fate{Why: "helm never deletes what is in crds/"}
	case uninstalled:
		return target.Fate{Deleted: true, Why: "helm uninstall"}
	}
	return target.Fate{Deleted: true, Why: "helm upgrade"}
}
