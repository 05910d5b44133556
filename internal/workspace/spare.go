package workspace

// A repository holds apps that no cluster runs: turned off, kept for later, or shown as examples.
// Nothing leads to them either, and they must not fail a repository that works.

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/knit/knit/internal/engine"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/target"
)

// isLeftOut reports whether a candidate is a file that lies with a deployed kustomization which does not
// list it. That is how an app is turned off, so it is not the start of another cluster.
// Nor is a part of a component that nothing uses.
func (s *Snapshot) isLeftOut(c *candidate, readers map[string][]*candidate) bool {
	if c.path != c.files[0] && !c.scanned {
		return false
	}
	for dir := filepath.Dir(c.path); load.Within(s.top, dir); dir = filepath.Dir(dir) {
		found, err := engine.FindKustomization(load.Dir{Volume: s.WorkDir().Volume, Path: dir}, true)
		if err == nil {
			if f := s.open(dir); f != nil && f.Config.IsComponent() && slices.Contains(f.Inputs().Paths, c.files[0]) {
				return !c.cluster.reads[found.Path]
			}
			isKept := func(other *candidate) bool { return other.cluster != nil }
			return !c.cluster.reads[found.Path] && slices.ContainsFunc(readers[found.Path], isKept)
		}
		if dir == s.top {
			break
		}
	}
	return false
}

// isSample reports whether a candidate lies where samples and old files are kept, and has only apps that could
// never be deployed, such as one whose path is `path/to/app`.
func (s *Snapshot) isSample(c *candidate) bool {
	if !isAside(filepath.ToSlash(strings.TrimPrefix(c.path, s.top))) {
		return false
	}
	apps := c.cluster.Targets[1:]
	return len(apps) > 0 && !slices.ContainsFunc(apps, func(t *target.Target) bool { return t.Err == nil })
}

// isAside reports whether a path from the top is below a folder for samples or old files. Some of the names are
// those of apps and clusters too, as in apps/docs, and so count only at the top or after `_` or `.`.
func isAside(path string) bool {
	const certain = "archived deprecated examples fixtures samples testdata"
	const doubtful = "archive doc docs example templates tests"
	for i, name := range strings.Split(strings.TrimPrefix(path, "/"), "/") {
		bare := strings.TrimLeft(name, "_.")
		if slices.Contains(strings.Fields(certain), bare) ||
			(i == 0 || bare != name) && slices.Contains(strings.Fields(doubtful), bare) {
			return true
		}
	}
	return false
}

// staysBlank reports whether a kustomization lists only apps that are still to be filled in, and does not do so.
// One that fails to build may be an overlay that would, unless the blanks are its own.
func (s *Snapshot) staysBlank(c *candidate) bool {
	apps := slices.DeleteFunc(slices.Clone(c.files), isKustomization)
	if len(apps) == 0 || slices.ContainsFunc(apps, func(path string) bool { return !s.hasOnlyBlanks(path) }) {
		return false
	}
	if s.Obstacle(c.cluster.Root) != nil {
		return !slices.ContainsFunc(apps, func(path string) bool { return !load.Within(c.path, path) })
	}
	isFilledIn := func(t *target.Target) bool { return t.Parent == c.cluster.Root && !isBlank(t.Declarer.Root) }
	return !slices.ContainsFunc(c.cluster.Targets, isFilledIn)
}

// markSpare notes the roots that are most likely parts which no cluster uses at present.
// Those are the ones that do not look like a cluster, where another does.
func markSpare(roots []*Cluster) {
	isCluster := func(c *Cluster) bool { return c.syncedFolder() != "" }
	if !slices.ContainsFunc(roots, isCluster) {
		return
	}
	isOfOther := func(t *target.Target) bool { return !isOfRootReader(t) }
	for _, c := range roots {
		c.spare = !isCluster(c) && !slices.ContainsFunc(c.Targets[1:], isOfOther)
	}
}
