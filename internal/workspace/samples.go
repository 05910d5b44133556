package workspace

// The apps of a manual or of a test often name paths that do not exist, and must not fail a repository that works.
// But a real app may lie in such a folder too, and be broken by mistake.

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
)

// isSample reports whether a candidate lies where samples and old files are kept, and has only apps that could
// never be deployed, such as one whose path is `path/to/app`. earlier returns Snapshot.earlier.
func (s *Snapshot) isSample(c *candidate, earlier func() *Snapshot) bool {
	apps := c.cluster.Targets[1:]
	if !s.isAside(c.path) || len(apps) == 0 || c.cluster.hasWorkingApp() {
		return false
	}
	return !slices.ContainsFunc(apps, s.hasMistypedPath) && !earlier().hasWorkingApp(c.path)
}

// hasMistypedPath reports whether an app names a path that the checkout nearly has.
func (s *Snapshot) hasMistypedPath(app *target.Target) bool {
	if app.Object == nil {
		return false
	}
	return slices.ContainsFunc(pathsOf(app.Object.Root), func(path string) bool {
		dir := s.Top()
		for name := range strings.SplitSeq(filepath.Clean(path), string(filepath.Separator)) {
			found, err := dir.Lookup(name)
			if err != nil {
				return diag.Misspelt(name, dir.Names()) != ""
			}
			dir = found.Dir()
		}
		return false
	})
}

// pathsOf returns the paths that an app reads in its sources.
func pathsOf(app *tree.Node) (paths []string) {
	spec := app.Get("spec")
	for _, holder := range slices.Concat([]*tree.Node{spec, spec.Get("source")}, spec.Get("sources").Elements()) {
		if path := strings.TrimPrefix(holder.Get("path").Str(), "/"); filepath.IsLocal(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// Samples returns the files whose apps are taken for samples. It takes all the targets of Everything.
func (s *Snapshot) Samples(targets []*target.Target) []string {
	settings, err := s.Settings()
	if err != nil || settings.Roots != nil {
		return nil
	}
	files, _ := s.declaringFiles() // Finding the targets has reported any error.
	files = slices.DeleteFunc(files, func(path string) bool {
		return !s.isAside(path) || s.excludes(settings, path) || s.hasOnlyBlanks(path)
	})
	if len(files) == 0 {
		return nil
	}
	read := map[string]bool{}
	for _, t := range targets {
		if t.Kind != target.Folder {
			for _, path := range s.Files(t) {
				read[path] = true
			}
		}
	}
	return slices.DeleteFunc(files, func(path string) bool { return read[path] })
}

// isAside reports whether an absolute path is below a folder for samples or old files. Some of the names are
// those of apps and clusters too, as in apps/docs, and so count only at the top or after `_` or `.`.
func (s *Snapshot) isAside(path string) bool {
	const certain = "archived deprecated examples fixtures samples testdata"
	const doubtful = "archive doc docs example templates tests"
	path = filepath.ToSlash(strings.TrimPrefix(path, s.top))
	for i, name := range strings.Split(strings.TrimPrefix(path, "/"), "/") {
		bare := strings.TrimLeft(name, "_.")
		if slices.Contains(strings.Fields(certain), bare) ||
			(i == 0 || bare != name) && slices.Contains(strings.Fields(doubtful), bare) {
			return true
		}
	}
	return false
}
