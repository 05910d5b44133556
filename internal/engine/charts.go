package engine

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/knit/knit/internal/builtin"
	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/correction"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/helm"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/par"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/yaml"
)

// A chart is an entry of `helmCharts`, or the configuration of the built-in generator that does the same.
type chart struct {
	config.HelmChart
	config.HelmGlobals
}

// home returns the chart home, from the kustomization's folder.
func (c *chart) home() string { return cmp.Or(c.ChartHome.Text, "charts") }

// path returns the chart's folder, from the kustomization's.
func (c *chart) path() string { return filepath.Join(c.home(), helm.ChartPath(&c.HelmChart)) }

func (f *Folder) charts() []chart {
	charts := make([]chart, len(f.Config.HelmCharts))
	for i, c := range f.Config.HelmCharts {
		charts[i] = chart{HelmChart: c, HelmGlobals: *cmp.Or(f.Config.HelmGlobals, &config.HelmGlobals{})}
	}
	return charts
}

// charts renders the kustomization's charts side by side, and adds their objects in order.
func (e *evaluation) charts() error {
	charts := e.folder.charts()
	if len(charts) == 0 {
		return nil
	}
	runner := e.folder.session.Helm()
	if !runner.Enabled {
		return e.folder.helmIsOff(&charts[0])
	}
	// An entry with no `repo` gets what the first entry of the same folder pulls, as if they ran in turn.
	firsts := map[string]*chart{}
	for i := range slices.Backward(charts) {
		firsts[charts[i].path()] = &charts[i]
	}
	made := make([]*renderedChart, len(charts))
	errs := make([]error, len(charts))
	par.EachOn(runner.Parallel(), len(charts), func(i int) {
		source := &charts[i]
		if source.Repo.Text == "" {
			source = firsts[source.path()]
		}
		made[i], errs[i] = e.render(&charts[i], source, e.in.chartNamespace)
	})
	if err := diag.Join(errs...); err != nil {
		return err
	}
	origin := e.in.configured(e.folder, builtin.ChartKind)
	for i, rendered := range made {
		if err := e.addChart(rendered, charts[i].At, origin); err != nil {
			return err
		}
	}
	e.markAPIVersions(charts)
	return nil
}

// markAPIVersions marks the entries for which kustomize has overwritten --helm-api-versions with an earlier entry's.
func (e *evaluation) markAPIVersions(charts []chart) {
	overwritten := false
	for _, c := range charts {
		if len(c.APIVersions) > 0 {
			overwritten = len(e.folder.session.Helm().APIVersions) > 0
		} else if overwritten {
			e.set.Mark(nil, correction.Mark{
				Name:    correction.Helm,
				At:      c.At,
				Instead: "kustomize gives this chart an earlier one's `apiVersions`, and not --helm-api-versions",
				Edit:    "give this entry `apiVersions` too",
			})
		}
	}
}

// chartGenerator adds the objects of the plugin form of a chart, which inherits no namespace.
func (e *evaluation) chartGenerator(configuration *object.Object) error {
	var c chart
	notes, err := config.DecodeBuiltin(configuration.Root, &c)
	if err != nil {
		return err
	}
	notes.AddTo(e.set)
	if !e.folder.session.Helm().Enabled {
		return e.folder.helmIsOff(&c)
	}
	rendered, err := e.render(&c, &c, "")
	if err != nil {
		return err
	}
	return e.addChart(rendered, configuration.Pos(), configuredBy(configuration))
}

func (f *Folder) helmIsOff(c *chart) error {
	return diag.Join(helm.CheckEntry(&c.HelmChart), f.session.Helm().Disabled(c.At))
}

// A renderedChart is what helm made of an entry.
type renderedChart struct {
	files  *chartFiles
	roots  []*tree.Node
	recipe *object.Recipe
}

// A chartOrder is all that a rendering depends on, besides files.
type chartOrder struct {
	folder *Folder
	// If the folder of the entry's chart is missing, source says what to pull.
	entry, source *chart
	// namespace is that of the nearest kustomization that has one.
	namespace    string
	capabilities target.Capabilities
}

// render runs helm for an entry.
func (e *evaluation) render(c, source *chart, namespace string) (*renderedChart, error) {
	order := chartOrder{
		folder:       e.folder,
		entry:        c,
		source:       source,
		namespace:    namespace,
		capabilities: e.in.capabilities,
	}
	request, files, err := order.request()
	if err != nil {
		return nil, err
	}
	recipe := &object.Recipe{Values: order.givenValues, MakeWith: order.renderWith}
	roots, err := e.folder.session.Helm().Render(e.folder.session.ctx, request)
	return &renderedChart{files: files, roots: roots, recipe: recipe}, helm.Explain(err, recipe)
}

// locate finds the entry's chart, and pulls it if need be.
func (o chartOrder) locate() (*chartFiles, error) {
	if err := diag.Join(helm.CheckEntry(&o.entry.HelmChart), helm.CheckEntry(&o.source.HelmChart)); err != nil {
		return nil, err
	}
	files := &chartFiles{folder: o.folder, entry: o.entry}
	return files, files.locate(o.source)
}

func (o chartOrder) request() (helm.Request, *chartFiles, error) {
	request := helm.EntryRequest(&o.entry.HelmChart, o.entry.ConfigHome.Text)
	files, err := o.locate()
	if err != nil {
		return request, nil, err
	}
	request.Chart = files.chart
	request.Namespace = cmp.Or(request.Namespace, o.namespace)
	request.KubeVersion = cmp.Or(request.KubeVersion, o.capabilities.KubeVersion)
	if len(request.APIVersions) == 0 {
		request.APIVersions = o.capabilities.APIVersions
	}
	request.Values, err = files.values()
	return request, files, err
}

// givenValues is object.Recipe.Values. It reads the files again, so that no recipe holds on to them.
func (o chartOrder) givenValues() *tree.Node {
	request, files, err := o.request()
	switch {
	case err != nil:
		return nil
	case o.entry.ValuesFile.Text == "":
		return helm.GivenValues(request.Values, files.firstFile)
	}
	return helm.GivenValues(request.Values, nil)
}

// renderWith is object.Recipe.MakeWith.
func (o chartOrder) renderWith(values *tree.Node) ([]*tree.Node, error) {
	request, _, err := o.request()
	if err != nil {
		return nil, err
	}
	request.Values = append(request.Values, helm.Values{Text: yaml.AppendJSON(nil, values)})
	request.UseDecoys(values)
	return o.folder.session.Helm().Render(o.folder.session.ctx, request)
}

// addChart adds a chart's objects to the layer.
func (e *evaluation) addChart(rendered *renderedChart, at diag.Pos, origin *object.Origin) error {
	namespace := rendered.files.entry.Namespace
	statesNamespace := func(root *tree.Node) bool { return object.IDOf(root).Namespace != "" }
	marks := object.Marks{
		FromChart: true,
		Pinned:    namespace.Text != "" || slices.ContainsFunc(rendered.roots, statesNamespace),
	}
	first := e.set.Slots()
	step := e.set.Begin(object.OpChart, at)
	step.Recipe = rendered.recipe
	for _, root := range rendered.roots {
		if err := e.set.Add(object.Object{Root: root, Marks: marks, Origin: origin}); err != nil {
			return err
		}
	}
	if namespace.Text != "" {
		fillChartNamespace(e.set, first, namespace)
	}
	e.set.MarkLater(rendered.files.marks)
	return nil
}

// ChartQuestions returns what the kustomization's own charts may ask of a cluster. It pulls those that are not on disk.
func (f *Folder) ChartQuestions(ctx context.Context, runner *helm.Runner) helm.Questions {
	var questions helm.Questions
	for _, c := range append(f.charts(), f.generatorCharts()...) {
		if len(c.APIVersions) > 0 || helm.CheckEntry(&c.HelmChart) != nil {
			continue
		}
		files := &chartFiles{folder: f, entry: &c}
		dir, err := files.findInHome()
		source := helm.EntrySource(&c.HelmChart, c.ConfigHome.Text)
		if c.Repo.Text != "" && (err != nil || helm.CameFromElsewhere(dir, source)) {
			var pulled *helm.Pulled
			pulled, err = runner.Pull(ctx, source, c.At)
			if err == nil {
				dir = pulled.Dir
			}
		}
		if err != nil {
			continue // The build reports it, as it does a fault in the values.
		}
		files.chart = helm.Chart{Dir: dir}
		values, _ := files.values()
		questions = questions.Plus(runner.QuestionsOf(files.chart)).Plus(helm.Request{Values: values}.Questions())
	}
	return questions
}

// generatorCharts returns those of the kustomization's `generators`. The build reports any that is wrong.
func (f *Folder) generatorCharts() []chart {
	var charts []chart
	for _, e := range f.Generators {
		for _, root := range new(Inputs).configurations(f, &e) {
			var c chart
			if root.Get("kind").Str() == builtin.ChartKind && config.DecodeLeniently(root, &c) == nil {
				charts = append(charts, c)
			}
		}
	}
	return charts
}
