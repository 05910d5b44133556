package workspace

// A chart of apps is often installed by hand, or by an app that is only in the cluster. It is then a root.

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/engine"
	"github.com/knit/knit/internal/helm"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/yaml"
)

func isChart(dir load.Dir) bool {
	_, err := dir.Lookup("Chart.yaml")
	return err == nil && !engine.HasKustomization(dir, ".")
}

// chartOf returns the folder of the chart that a file is a template or the Chart.yaml of, or "".
func (s *Snapshot) chartOf(file string) string {
	if filepath.Base(file) == "Chart.yaml" {
		return filepath.Dir(file)
	}
	for dir := filepath.Dir(file); dir != s.top && load.Within(s.top, dir); dir = filepath.Dir(dir) {
		chart := load.Dir{Volume: s.WorkDir().Volume, Path: filepath.Dir(dir)}
		if filepath.Base(dir) == "templates" && isChart(chart) {
			return chart.Path
		}
	}
	return ""
}

// chartsOfApps returns the files by which a kustomization's `helmCharts` declare apps: a chart's templates, if they
// are among the sorted files that do. A chart that is pulled is known only by its name, so for that it is the
// kustomization's own file.
func chartsOfApps(f *engine.Folder, declaring []string) []string {
	if len(f.Config.HelmCharts) == 0 {
		return nil
	}
	files := slices.DeleteFunc(slices.Clone(f.Inputs().Paths), func(path string) bool {
		_, declares := slices.BinarySearch(declaring, path)
		return !declares || !strings.Contains(filepath.ToSlash(path), "/templates/")
	})
	for _, chart := range f.Config.HelmCharts {
		if chart.Repo.Text != "" && namesChartOfApps(chart.Name.Text) {
			files = append(files, kustomizationOf(f))
		}
	}
	return files
}

// namesChartOfApps reports whether a chart is called as the published ones are whose values list apps.
func namesChartOfApps(name string) bool {
	has := func(part string) bool { return strings.Contains(name, part) }
	return slices.ContainsFunc([]string{"argocd-app", "argo-app", "app-of-app", "flux2-sync"}, has)
}

// wrapsChartOfApps reports whether a Chart.yaml has such a chart as a dependency.
func (s *Snapshot) wrapsChartOfApps(found load.Entry, text []byte) bool {
	if !namesChartOfApps(string(text)) {
		return false
	}
	docs, err := s.Session.Documents(found, diag.Pos{})
	isOne := func(dependency *tree.Node) bool { return namesChartOfApps(dependency.Get("name").Str()) }
	return err == nil && len(docs) > 0 && slices.ContainsFunc(docs[0].Get("dependencies").Elements(), isOne)
}

// chartRoot returns the target of a chart with its own values, as a release of its folder's name.
func (s *Snapshot) chartRoot(dir load.Dir, at diag.Pos) *target.Target {
	const help = "for its true values, write the app that deploys it in a file of its own"
	chart := helm.Chart{Dir: dir, Top: dir}
	if load.Within(s.top, dir.Path) {
		chart.Top = s.checkout()
		chart.Dir.Volume = chart.Top.Volume
	}
	runner := s.Session.Helm()
	request := helm.Request{
		At:           at,
		Chart:        chart,
		NameTemplate: filepath.Base(dir.Path),
		Namespace:    "argocd",
		KubeVersion:  runner.ClusterVersion(s.kubeVersion()),
		APIVersions:  runner.ClusterAPIs(),
	}
	render := func(ctx context.Context) ([]*tree.Node, error) {
		roots, err := runner.Render(ctx, request)
		if err == nil || ctx.Err() != nil {
			return roots, err
		}
		// It may well need values that are given only when it is installed.
		reason := diag.Noticef(at, "", "the chart fails with its own values: %s", diag.All(err)[0].Message)
		return nil, &target.NotRendered{Reason: reason.WithHelp(help)}
	}
	root := &target.Target{Kind: target.Root, Type: "root", NotRendered: runner.Disabled(at)}
	root.Sources = []target.Source{{At: at, Make: render, Op: object.OpChart, Reads: chart.Reads()}}
	if root.NotRendered == nil {
		notice := diag.Noticef(diag.Pos{}, "", "no app deploys the chart %s, so knit gave it only its values.yaml", dir)
		root.Notices = diag.List{notice.WithHelp(help)}
	}
	return root
}

// IsChartRoot reports whether a target, which may be nil, is a root that is a chart.
func IsChartRoot(t *target.Target) bool {
	return t != nil && t.Kind == target.Root && len(t.Sources) > 0 && t.Sources[0].Op == object.OpChart
}

// UnusedValues returns a changed file in a chart that is a root, if that may hold values which it was not given.
func (p *Pair) UnusedValues() string {
	if !IsChartRoot(p.After) {
		return ""
	}
	own := []string{"Chart.yaml", "values.yaml", "values.schema.json", "templates", "crds", "charts"}
	for _, path := range p.Files {
		name, err := filepath.Rel(p.After.Sources[0].Reads[0].Path, path)
		first, _, _ := strings.Cut(filepath.ToSlash(name), "/")
		if err == nil && filepath.IsLocal(name) && yaml.HasFileExtension(name) && !slices.Contains(own, first) {
			return path
		}
	}
	return ""
}
