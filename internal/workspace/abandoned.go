package workspace

// Flux's first app learns of every change, even one to itself, from its own path. If that folder is deleted or renamed,
// the app fails with "kustomization path not found" and prunes nothing. The apps below it go on as they last were.

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/target"
)

// Abandoned returns the folder that Flux reads a root of the earlier side from, if the change takes that away.
func (c *Change) Abandoned(root *target.Target) string {
	cluster := c.Before.Cluster(root)
	if cluster == nil {
		return ""
	}
	folder := cluster.syncedFolder()
	if folder == "" || c.After.exists(folder) {
		return ""
	}
	return c.Before.Show(folder)
}

func isOfRootReader(t *target.Target) bool {
	_, reads := t.Controller.(target.RootReader)
	return reads
}

// syncedFolder returns the path of the Flux app that deploys the root, or "" if that is not known.
func (c *Cluster) syncedFolder() string {
	path := c.rootPath()
	for _, t := range c.Targets {
		if t.Parent != c.Root || !isOfRootReader(t) {
			continue
		}
		for _, source := range t.Sources {
			if k := source.Kustomization; k != nil && load.Within(k.Dir.Path, path) {
				return k.Dir.Path
			}
		}
	}
	return c.clusterFolder()
}

// clusterFolder returns the folder clusters/NAME that a root with Flux's apps is or lies in, or "".
// Of a first app that is not in git, only such a folder is known to be the path.
func (c *Cluster) clusterFolder() string {
	isOwnApp := func(t *target.Target) bool { return t.Parent == c.Root && isOfRootReader(t) }
	if !slices.ContainsFunc(c.Targets, isOwnApp) {
		return ""
	}
	for path := c.rootPath(); path != c.s.top && load.Within(c.s.top, path); path = filepath.Dir(path) {
		if filepath.Base(filepath.Dir(path)) == "clusters" {
			if c.s.WorkDir().HasFolder(path) {
				return path
			}
		}
	}
	return ""
}

// needsFirstSource reports whether one of a root's Flux apps names a source that the root lacks.
// Whatever made that source has most likely made a first app too, which deploys the root.
func (c *Cluster) needsFirstSource() bool {
	for _, t := range c.Targets {
		if t.Parent != c.Root || t.Kind != target.App || !isOfRootReader(t) || t.First || t.Needs == nil {
			continue
		}
		for _, need := range t.Needs() {
			if need.Field == "sourceRef" && len(c.index.find(need.Query)) == 0 {
				return true
			}
		}
	}
	return false
}

func (c *Cluster) rootPath() string {
	path := strings.TrimSuffix(c.Root.Name, ":")
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.s.WorkDir().Path, path)
}
