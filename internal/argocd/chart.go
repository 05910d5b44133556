package argocd

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/helm"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/yaml"
)

const ociScheme = "oci://"

type helmOptions struct {
	ReleaseName, Namespace, KubeVersion string
	APIVersions                         []string `key:"apiVersions"`

	ValueFiles              []config.String
	IgnoreMissingValueFiles bool
	Values                  config.String
	ValuesObject            *tree.Node
	Parameters              []helmParameter
	FileParameters          []struct {
		Name string
		Path config.String
	}

	SkipCrds, SkipTests, SkipSchemaValidation bool
}

type helmParameter struct {
	Name        string
	Value       config.String
	ForceString bool
}

// setting returns the parameter as an argument of `--set`.
func (p helmParameter) setting() string { return p.Name + "=" + escapeCommas(p.Value.Text) }

// A release is a chart source, as far as it is known before the chart is pulled.
type release struct {
	options helmOptions
	fetch   func(context.Context) (helm.Chart, error)
	// installation is nil if the source lists its own APIs.
	installation *helm.Installation
	request      helm.Request // less the chart and the files
	// valueFiles and fileParameters follow the lists of the options.
	valueFiles, fileParameters []valuesPath
}

func (a *application) addLocalChart(s *source) error {
	chart := helm.Chart{Dir: s.dir, Top: s.top}
	source := target.Source{At: s.Path.At, Reads: chart.Reads()}
	return a.addChart(s, source, func(context.Context) (helm.Chart, error) { return chart, nil })
}

func (a *application) addPulledChart(s *source) error {
	from := helm.Source{Repo: s.RepoURL.Text, Name: s.Chart.Text, Version: s.TargetRevision}
	if !strings.Contains(from.Repo, "://") { // That is how Argo CD spells a registry.
		from.Repo = ociScheme + from.Repo
	}
	if strings.HasPrefix(from.Version, "sha256:") {
		from.Digest = from.Version
		from.Version = ""
	}
	at := s.Chart.At.Or(s.RepoURL.At)
	if s.TargetRevision == "" {
		return diag.Errorf(at, "a source with `chart` needs a `targetRevision`").
			WithHelp("give the chart's version, or `'*'` for the newest")
	}
	return a.addChart(s, target.Source{At: at, Opaque: true}, func(ctx context.Context) (helm.Chart, error) {
		pulled, err := a.env.Helm.Pull(ctx, from, at)
		if err != nil {
			return helm.Chart{}, err
		}
		return pulled.Chart, nil
	})
}

func (a *application) addChart(s *source, source target.Source, fetch func(context.Context) (helm.Chart, error)) error {
	r := &release{fetch: fetch}
	reads, err := a.findValues(s, r)
	for i, p := range r.options.Parameters {
		r.options.Parameters[i].Value.Text = a.expand(s, p.Value.Text)
	}
	r.request = a.helmRequest(r.options, source.At)
	source.Op = object.OpChart
	source.Reads = append(source.Reads, reads...)
	makeWith := func(ctx context.Context, values *tree.Node, supposed *helm.Supposition) ([]*tree.Node, error) {
		roots, err := a.render(ctx, r, values, supposed)
		roots = slices.Clone(roots)
		for i, root := range roots {
			roots[i] = yaml.AsVersion11(root)
		}
		return unpackLists(roots), target.ChartError(err)
	}
	source.Make = func(ctx context.Context) ([]*tree.Node, error) { return makeWith(ctx, nil, nil) }
	source.MakeSupposing = func(ctx context.Context, supposed *helm.Supposition) ([]*tree.Node, error) {
		return makeWith(ctx, nil, supposed)
	}
	if source.Opaque {
		source.Make = a.sharingFirst(r, source.Make)
	}
	a.askLater(r.options.APIVersions, r, func(cluster target.ChartCluster) []string { return a.answerChart(cluster, r) })
	if err == nil {
		a.notRendered(a.env.Helm.Disabled(source.At))
	}
	if err == nil && a.target.NotRendered == nil {
		source.Values = a.mergedValues(r)
		source.MakeWith = func(values *tree.Node) ([]*tree.Node, error) { return makeWith(a.env.Context, values, nil) }
		a.target.Values = cmp.Or(a.target.Values, source.Values)
	}
	a.target.Sources = append(a.target.Sources, source)
	return err
}

// A renderingKey is a source of an app, in one pass over its cluster or another.
type renderingKey struct {
	declarer     *object.Object
	id, settings string
	source       int
	found        string // the APIs that it has from other charts
}

// sharingFirst takes the Make of the source that is being added. A whole set is resolved again if one of its charts
// gets a new answer, and the others need no second run of helm for that.
// A later call of one Make is a diff's search for random values.
func (a *application) sharingFirst(
	r *release, render func(context.Context) ([]*tree.Node, error),
) func(context.Context) ([]*tree.Node, error) {
	source := len(a.target.Sources)
	var called atomic.Bool
	return func(ctx context.Context) ([]*tree.Node, error) {
		if called.Swap(true) {
			return render(ctx)
		}
		key := renderingKey{declarer: a.target.Declarer, id: a.target.ID, settings: a.target.Settings, source: source}
		if r.installation != nil {
			key.found = helm.SpellAPIs(r.installation.Seek(ctx))
		}
		return a.rendered.Get(key, func() ([]*tree.Node, error) { return render(ctx) })
	}
}

func (a *application) helmRequest(options helmOptions, at diag.Pos) helm.Request {
	request := helm.Request{
		At:                   at,
		NameTemplate:         cmp.Or(options.ReleaseName, a.object.Name),
		Namespace:            cmp.Or(options.Namespace, a.spec.Destination.Namespace.Text),
		KubeVersion:          a.kubeVersion(options.KubeVersion),
		APIVersions:          a.apiVersions(options.APIVersions),
		IncludeCRDs:          !options.SkipCrds,
		SkipTests:            options.SkipTests,
		SkipSchemaValidation: options.SkipSchemaValidation,
	}
	last := map[helmParameter]int{}
	for i, p := range options.Parameters {
		last[helmParameter{Name: p.Name, ForceString: p.ForceString}] = i
	}
	for i, p := range options.Parameters {
		setting := p.setting()
		switch {
		case last[helmParameter{Name: p.Name, ForceString: p.ForceString}] != i:
		case p.ForceString:
			request.SetString = append(request.SetString, setting)
		default:
			request.Set = append(request.Set, setting)
		}
	}
	return request
}

// kubeVersion returns the version that charts see, given the source's own.
func (a *application) kubeVersion(own string) string {
	return cmp.Or(own, a.env.Helm.ClusterVersion(a.env.KubeVersion))
}

// apiVersions returns the APIs that charts see, given the source's own.
func (a *application) apiVersions(own []string) []string {
	if len(own) > 0 {
		return own
	}
	return a.env.Helm.ClusterAPIs()
}

var bareComma = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\?,`) })

// escapeCommas keeps helm from cutting a value at its commas, unless it is a list in braces.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return bareComma().ReplaceAllLiteralString(value, `\,`)
}

// mergedValues returns what the chart is given over its own values, for `explain` to say where each was written.
// Those that are in a chart yet to be pulled are left out, and so is what does not parse: helm reports that.
func (a *application) mergedValues(r *release) *tree.Node {
	var layers []*tree.Node
	isPulled := func(p valuesPath) bool { return p.top.Volume == nil }
	inRepository := slices.DeleteFunc(slices.Clone(r.valueFiles), isPulled)
	files, _ := a.locateAll(inRepository, load.Dir{}, true)
	for _, found := range files {
		docs, _ := a.env.Files.Documents(found, r.request.At)
		layers = append(layers, docs...)
	}
	if r.options.ValuesObject != nil {
		layers = append(layers, r.options.ValuesObject)
	} else {
		docs, _ := yaml.ParseInline(r.options.Values.Text, r.options.Values.At)
		layers = append(layers, docs...)
	}
	merged := tree.NewMap(r.request.At)
	for _, layer := range layers {
		if layer.Is(tree.Map) {
			merged = helm.Overlay(merged, layer)
		}
	}
	for _, p := range r.options.Parameters {
		assignments, _ := helm.ParseSet(p.setting(), p.ForceString, p.Value.At)
		for _, assignment := range assignments {
			if changed, err := assignment.Apply(merged); err == nil {
				merged = changed
			}
		}
	}
	return merged
}

// render runs helm. If other is not nil, it takes the place of the merged values.
func (a *application) render(
	ctx context.Context, r *release, other *tree.Node, supposed *helm.Supposition,
) ([]*tree.Node, error) {
	chart, err := r.fetch(ctx)
	if err != nil {
		return nil, err
	}
	request, err := a.requestFor(r, chart, other)
	switch {
	case err != nil:
		return nil, err
	case r.installation != nil:
		return r.installation.Render(ctx, request, supposed)
	}
	return a.env.Helm.Render(ctx, request)
}

// requestFor completes a release's request with its chart and its values.
func (a *application) requestFor(r *release, chart helm.Chart, other *tree.Node) (helm.Request, error) {
	request := r.request
	request.Chart = chart
	files, err := a.locateAll(r.valueFiles, chart.Dir, r.options.IgnoreMissingValueFiles)
	if err != nil {
		return request, err
	}
	for _, found := range files {
		file, err := a.env.Files.Text(found, request.At)
		if err != nil {
			return request, err
		}
		request.Values = append(request.Values, helm.FileValues(found, file))
	}
	switch inline := r.options; {
	case other != nil:
		request.Values = append(request.Values, helm.Values{Text: yaml.AppendJSON(nil, other.WithOldBools())})
		request.UseDecoys(other)
	case inline.ValuesObject != nil:
		text := yaml.AppendJSON(nil, inline.ValuesObject)
		request.Values = append(request.Values, helm.Values{Text: text, Shown: inline.ValuesObject.Pos.Short()})
	case inline.Values.Text != "":
		text := []byte(inline.Values.Text)
		request.Values = append(request.Values, helm.Values{Text: text, Shown: inline.Values.At.Short()})
	}
	for i, p := range r.fileParameters {
		found, err := a.locate(p, chart.Dir)
		if err != nil {
			return request, err
		}
		content, err := found[0].Read(p.at)
		if err != nil {
			return request, err
		}
		name := r.options.FileParameters[i].Name
		request.SetFile = append(request.SetFile, helm.FileValue{Name: name, Content: content})
	}
	return request, nil
}
