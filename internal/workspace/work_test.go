package workspace_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/knit/knit/internal/diff"
	"github.com/knit/knit/internal/engine"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/testkit"
	"github.com/knit/knit/internal/workspace"
)

// These tests count work, so that a slowdown fails without a clock.

func pod(name, hostname string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {hostname: %s}}\n", name, hostname)
}

func onDisk(dir string, options engine.Options) *workspace.Workspace {
	return workspace.New(func() (*load.Volume, error) { return load.Disk(dir) }, false, options)
}

func TestASecondBuildRedoesOnlyWhatAnEditTouches(t *testing.T) {
	const bases = 10
	files := layout{"kustomization.yaml": "resources:\n"}
	for i := range bases {
		name := fmt.Sprint("b", i)
		files["kustomization.yaml"] += "- " + name + "\n"
		files[name+"/kustomization.yaml"] = "resources: [pod.yaml]\n"
		files[name+"/pod.yaml"] = pod(name, "old")
	}
	dir := t.TempDir()
	files.write(dir, nil)
	w := onDisk(dir, engine.Options{})
	build := func() engine.Work {
		s := must(w.Snapshot(t.Context(), workspace.Mode{}))
		must(s.Build(s.Folder(".")))
		return s.Session.Work()
	}
	first := build()
	layout{"b3/pod.yaml": pod("b3", "new")}.write(dir, nil)
	want := engine.Work{FilesParsed: first.FilesParsed + 1, LayersEvaluated: first.LayersEvaluated + 2, TargetsBuilt: 2}
	if got := build(); got != want {
		t.Errorf("both builds took %+v, want %+v", got, want)
	}
}

// diffWork returns the work of a diff that must find one changed target.
func diffWork(t *testing.T, files, edit layout) engine.Work {
	report, work := review(t, files, edit)
	if len(report.Targets) != 1 || len(report.Errors) > 0 {
		t.Errorf("%d targets changed, with the errors %v", len(report.Targets), report.Errors)
	}
	return work
}

// review stages files, edits some, and compares the two.
func review(t *testing.T, files, edit layout) (*diff.Report, engine.Work) {
	testkit.Need(t, "git")
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	dir := t.TempDir()
	files.write(dir, nil)
	must(exec.Command("git", "-C", dir, "init", "-q").Output())
	must(exec.Command("git", "-C", dir, "add", "-A").Output())
	tree := must(exec.Command("git", "-C", dir, "write-tree").Output())
	edit.write(dir, nil)
	s := must(onDisk(dir, engine.Options{NoReuse: true}).Snapshot(t.Context(), workspace.Mode{}))
	defer func() { must(0, s.Close()) }()
	report := must(diff.Review(s, nil, diff.Options{From: string(tree[:len(tree)-1]), Abridge: true}))
	return report, s.Session.Work()
}

func TestADiffParsesAnUnchangedFileOnce(t *testing.T) {
	const overlays = 30
	files := layout{"base/kustomization.yaml": "resources: [pod.yaml]\n", "base/pod.yaml": pod("a", "a")}
	for i := range overlays {
		files[fmt.Sprintf("o%d/kustomization.yaml", i)] = "resources: [../base]\nnamespace: old\n"
	}
	got := diffWork(t, files, layout{"o7/kustomization.yaml": "resources: [../base]\nnamespace: new\n"})
	// Each kustomization, the old version of one, and the pod.
	if want := (engine.Work{FilesParsed: overlays + 3, LayersEvaluated: 4, TargetsBuilt: 2}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestADiffBuildsOnlyTheAffectedApp(t *testing.T) {
	const apps = 30
	files := layout{"cluster.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: vars, namespace: flux-system}, data: {A: a}}\n"}
	for i := range apps {
		name := fmt.Sprint("a", i)
		files["cluster.yaml"] += fmt.Sprintf(`---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %s, namespace: flux-system}
spec:
  path: %[1]s
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}
`, name)
		files[name+"/kustomization.yaml"] = "resources: [pod.yaml]\n"
		files[name+"/pod.yaml"] = pod(name, "old")
	}
	got := diffWork(t, files, layout{"a7/pod.yaml": pod("a7", "new")})
	// The root is built once, for both sides.
	if want := (engine.Work{FilesParsed: apps + 3, LayersEvaluated: 2, TargetsBuilt: 3}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAReportForPeopleDoesNotHoldEveryAddedObject(t *testing.T) {
	const overlays, objects = 20, 500
	files := layout{"base/kustomization.yaml": "resources: [pods.yaml]\n"}
	for i := range objects {
		files["base/pods.yaml"] += "---\n" + pod(fmt.Sprint("p", i), "a")
	}
	added := layout{}
	for i := range overlays {
		added[fmt.Sprintf("o%d/kustomization.yaml", i)] = fmt.Sprintf("resources: [../base]\nnamespace: n%d\n", i)
	}
	report, _ := review(t, files, added)
	held := 0
	for _, target := range report.Targets {
		held += len(target.Objects)
	}
	if comment := report.Markdown(); held > overlays*objects/5 || !strings.Contains(comment, "10000 objects added") {
		t.Errorf("the report holds %d objects, and starts:\n%.300s", held, comment)
	}
}

func TestFindingRootsGrowsWithTheirNumber(t *testing.T) {
	allocations := func(roots int) float64 {
		files := layout{"web/pod.yaml": pod("a", "a")}
		for i := range roots {
			files[fmt.Sprintf("argocd/a%d.yaml", i)] = fmt.Sprintf("{apiVersion: argoproj.io/v1alpha1, kind: Application, "+
				"metadata: {name: a%d}, spec: {source: {repoURL: https://example.com/a, path: web}}}\n", i)
		}
		dir := t.TempDir()
		files.write(dir, nil)
		return testing.AllocsPerRun(1, func() {
			s := must(onDisk(dir, engine.Options{NoReuse: true}).Snapshot(t.Context(), workspace.Mode{}))
			defer func() { must(0, s.Close()) }()
			if targets := must(s.Targets(nil)); len(targets) != 2*roots {
				t.Fatalf("%d targets of %d roots", len(targets), roots)
			}
		})
	}
	if few, many := allocations(50), allocations(200); many > 5*few {
		t.Errorf("50 roots take %.0f allocations, and 200 take %.0f", few, many)
	}
}
