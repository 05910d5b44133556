package workspace

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/engine"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/par"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
)

// declaringFiles returns, sorted, the files of the checkout that hold an app.
func (s *Snapshot) declaringFiles() ([]string, error) {
	manifests, err := s.Manifests()
	if err != nil {
		return nil, err
	}
	declares, _ := par.Map(manifests, func(path string) (bool, error) { return s.declaresApp(path), nil })
	var files []string
	for i, path := range manifests {
		if declares[i] {
			files = append(files, path)
		}
	}
	slices.Sort(files)
	return s.withoutOutputs(files), nil
}

// A declaration is what a file holds in the way of apps.
type declaration struct {
	hasApps bool
	// onlyBlanks is set if all of them are still to be filled in: by a script, or by a kustomization's patch.
	onlyBlanks bool
}

func (s *Snapshot) declaresApp(path string) bool { return s.declarationIn(path).hasApps }

func (s *Snapshot) hasOnlyBlanks(path string) bool { return s.declarationIn(path).onlyBlanks }

func (s *Snapshot) declarationIn(path string) declaration {
	if s.twin != nil && !s.changed.has(path) {
		return s.twin.declarationIn(path)
	}
	declares, _ := s.declaring.Get(path, func() (declaration, error) {
		dir := load.Dir{Volume: s.WorkDir().Volume, Path: filepath.Dir(path)}
		found, err := dir.Lookup(filepath.Base(path))
		if err != nil || len(found.Links) > 0 || !found.Mode.IsRegular() {
			return declaration{}, nil
		}
		file, err := s.Session.Text(found, diag.Pos{})
		if err == nil && filepath.Base(path) == "Chart.yaml" {
			return declaration{hasApps: s.wrapsChartOfApps(found, file.Text)}, nil
		}
		if err != nil || !s.mentionsApps(file.Text) {
			return declaration{}, nil
		}
		roots, err := s.Session.Objects(found, diag.Pos{})
		if err != nil {
			// Another tool's template never parses. Any other such file is a root that fails, and must not just vanish.
			isTemplate := isOtherTemplate(string(file.Text)) && s.chartOf(path) == ""
			return declaration{hasApps: !isTemplate && s.namesApp(file)}, nil
		}
		isDeployable := func(root *tree.Node) bool { return s.isApp(root) && !isBlank(root) }
		if slices.ContainsFunc(roots, isDeployable) {
			return declaration{hasApps: true}, nil
		}
		// A chart's template parses if each of its actions is quoted, and helm fills those in.
		hasApps := slices.ContainsFunc(roots, s.isApp)
		return declaration{hasApps: hasApps, onlyBlanks: hasApps && s.chartOf(path) == ""}, nil
	})
	return declares
}

// isOtherTemplate reports whether a text has actions that no controller runs. Those of a set are in its `spec`,
// and take up a whole line only in a `templatePatch`.
func isOtherTemplate(text string) bool {
	const generators = "generators:"
	if !strings.Contains(text, generators) {
		return strings.Contains(text, "{{")
	}
	head, _, _ := strings.Cut(text, "\nspec:")
	own, _, _ := strings.Cut(text, "templatePatch:")
	for line := range strings.Lines(own) {
		if start := strings.TrimSpace(line); strings.HasPrefix(start, "{{") || strings.HasPrefix(start, "{%") {
			return true
		}
	}
	return strings.Contains(head, "{{") || strings.Contains(text, ".Values")
}

func (s *Snapshot) isApp(root *tree.Node) bool { return s.standsFor(root, target.App) }

func (s *Snapshot) standsFor(root *tree.Node, kind target.Kind) bool {
	o := &object.Object{Identity: &object.Identity{ID: object.IDOf(root)}, Root: root}
	return slices.ContainsFunc(s.controllers(), func(c target.Controller) bool { return c.Declares(o) == kind })
}

// isBlank reports whether an app's name or path is still to be filled in by a script, as in `<CLUSTER>-apps`.
// No cluster starts from such an app. Flux itself fills in `${NAME}`.
func isBlank(app *tree.Node) bool {
	spec := app.Get("spec")
	text := app.Get("metadata", "name").Str() + " " + spec.Get("path").Str() + " " + spec.Get("source", "path").Str()
	if strings.Contains(text, "${") {
		return !strings.Contains(app.Get("apiVersion").Str(), "fluxcd.")
	}
	return strings.ContainsAny(text, "<{") || strings.Count(text, "__") >= 2
}

// namesApp reports whether the lines of a file that does not parse give the type of an app.
func (s *Snapshot) namesApp(file *diag.File) bool {
	var root *tree.Node
	for line := range strings.Lines(string(file.Text)) {
		key, value, _ := strings.Cut(line, ":")
		if key != "apiVersion" && key != "kind" {
			continue
		}
		root = root.With(key, tree.NewString(strings.Trim(value, " \t\r\n\"'"), diag.Pos{}))
		if s.isApp(root) {
			return true
		}
	}
	return false
}

func (s *Snapshot) mentionsAppsIn(path string) bool { return s.mentionsApps(s.textAt(path)) }

// clustersOfReleases returns each folder clusters/NAME with a HelmRelease that no kustomization is above.
// It serves a cluster that has no app in git, not even the first. So it passes over a folder in which
// one of the candidates that have been followed reads a file.
func (s *Snapshot) clustersOfReleases(settings *Settings, followed []*candidate) []*candidate {
	if !s.exists(filepath.Join(s.top, "clusters")) {
		return nil
	}
	manifests, _ := s.Manifests() // declaringFiles has reported any error.
	var candidates []*candidate
	seen := map[string]bool{"": true}
	for _, other := range followed {
		for _, path := range slices.Concat(other.files, s.Files(other.cluster.Root)) {
			seen[s.clusterFolderOf(path)] = true
		}
		for path := range other.cluster.reads {
			seen[s.clusterFolderOf(path)] = true
		}
	}
	for _, path := range manifests {
		folder := s.clusterFolderOf(path)
		if seen[folder] || !s.mentionsAppsIn(path) || s.excludes(settings, path) {
			continue
		}
		if s.chartOf(path) == "" && !s.isBelowKustomization(path) && s.holdsRelease(path) {
			seen[folder] = true
			candidates = append(candidates, &candidate{path: folder, files: []string{path}, scanned: true})
		}
	}
	return candidates
}

func (s *Snapshot) holdsRelease(path string) bool {
	found, err := s.WorkDir().Lookup(path)
	if err != nil {
		return false
	}
	roots, _ := s.Session.Objects(found, diag.Pos{}) // A file that does not parse is not known to hold one.
	return slices.ContainsFunc(roots, func(root *tree.Node) bool { return s.standsFor(root, target.Release) })
}

// clusterFolderOf returns the folder clusters/NAME, at the top, that a file is below, or "".
func (s *Snapshot) clusterFolderOf(path string) string {
	const clusters = string(filepath.Separator) + "clusters" + string(filepath.Separator)
	rest, inClusters := strings.CutPrefix(strings.TrimPrefix(path, s.top), clusters)
	name, _, isBelow := strings.Cut(rest, string(filepath.Separator))
	if !inClusters || !isBelow {
		return ""
	}
	return s.top + clusters + name
}

// isBelowKustomization reports whether a folder between a file and the top has one.
func (s *Snapshot) isBelowKustomization(path string) bool {
	for dir := filepath.Dir(path); dir != s.top && load.Within(s.top, dir); dir = filepath.Dir(dir) {
		if engine.HasKustomization(s.WorkDir(), dir) {
			return true
		}
	}
	return false
}
