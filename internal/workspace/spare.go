package workspace

// A repository holds apps that no cluster runs: turned off, kept for later, or shown as examples.
// Nothing leads to them either, and they must not fail a repository that works.

import (
	"path/filepath"
	"slices"

	"github.com/knit/knit/internal/config"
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
		if name := config.FileIn(s.WorkDir(), dir); name != "" {
			path := filepath.Join(dir, name)
			if f := s.open(dir); f != nil && f.Config.IsComponent() && slices.Contains(f.Inputs().Paths, c.files[0]) {
				return !c.cluster.reads[path]
			}
			isKept := func(other *candidate) bool { return other.cluster != nil }
			return !c.cluster.reads[path] && slices.ContainsFunc(readers[path], isKept)
		}
		if dir == s.top {
			break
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
// That takes evidence, since a cluster whose first app is not in git may have any name and lie anywhere.
func (s *Snapshot) markSpare(roots []*Cluster) {
	if len(roots) < 2 {
		return
	}
	var folders, parts []string
	deployed := map[string]bool{}
	for _, c := range roots {
		folder := c.syncedFolder()
		if folder == "" {
			continue
		}
		folders = append(folders, folder)
		for _, t := range c.Targets[1:] {
			deployed[t.ID] = true
			parts = append(parts, filepath.Join(s.WorkDir().Path, fileOf(t.Declarer)))
		}
	}
	for _, c := range roots {
		if len(folders) == 0 || c.syncedFolder() != "" {
			continue
		}
		// One that has an app of some cluster as its own is an alternative to that cluster, and no part for it.
		isOfCluster := func(t *target.Target) bool {
			return !isOfRootReader(t) || t.First || t.Parent == c.Root && deployed[t.ID]
		}
		isPart := s.isAside(c.rootPath()) || s.liesAmong(c.rootPath(), parts, folders)
		c.spare = isPart && !slices.ContainsFunc(c.Targets[1:], isOfCluster)
	}
}

// liesAmong reports whether a path is nearer to one of the parts that clusters use than to any cluster's own folder.
func (s *Snapshot) liesAmong(path string, parts, clusters []string) bool {
	for dir := filepath.Dir(path); dir != s.top && load.Within(s.top, dir); dir = filepath.Dir(dir) {
		isInside := func(other string) bool { return load.Within(dir, other) }
		if slices.ContainsFunc(clusters, isInside) {
			return false
		}
		if slices.ContainsFunc(parts, isInside) {
			return true
		}
	}
	return false
}

// IsSpare reports whether the root is taken for a part that no cluster uses, so that what it lacks is no mistake.
func (c *Cluster) IsSpare() bool { return c.spare }
