package workspace

// A root is only where knit starts. One that gets another name, or that the settings
// stop listing, is not a cluster that is torn down, and must not be reported as one.

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/target"
)

// followMovedRoots pairs each root that is gone with the new one that takes its place, and each of its apps with the
// one in a new root that has its ID, since to move a root's file does nothing to the cluster.
// It returns the targets that are left.
func (c *Change) followMovedRoots(gone []*target.Target, byName map[string]*Pair) []*target.Target {
	isLeft := func(t *target.Target) bool {
		return t.Kind != target.Folder && byName[t.Root().Name] == nil && !c.IsOrphan(t)
	}
	if !slices.ContainsFunc(gone, isLeft) {
		return gone
	}
	c.formerRoots = map[*target.Target]*target.Target{}
	type key struct{ id, cluster string }
	added := map[key][]*Pair{} // A root has no ID.
	for _, p := range c.Pairs {
		if p.Before == nil && p.After.Kind != target.Folder && !c.IsOrphan(p.After) && !c.hadRoot(p.After, byName) {
			k := key{id: p.After.ID, cluster: p.After.Deployment.Cluster}
			added[k] = append(added[k], p)
		}
	}
	left := slices.DeleteFunc(slices.Clone(gone), func(t *target.Target) bool { return !isLeft(t) })
	heirs := c.heirs(left, added[key{}])
	return slices.DeleteFunc(gone, func(t *target.Target) bool {
		same := added[key{id: t.ID, cluster: t.Deployment.Cluster}]
		if len(same) > 1 || t.Kind == target.Root {
			// Clusters have apps of the same names, and their roots may all move at once.
			isOther := func(p *Pair) bool { return p.After.Root() != heirs[t.Root()] }
			same = slices.DeleteFunc(slices.Clone(same), isOther)
		}
		if len(same) != 1 || same[0].Before != nil || !isLeft(t) {
			return false
		}
		same[0].Before = t
		if t.Kind == target.Root {
			c.formerRoots[same[0].After] = t
		}
		return true
	})
}

// FormerRoot returns the name that the root of a target of the later side had before.
func (c *Change) FormerRoot(t *target.Target) string {
	return cmp.Or(c.formerRoots[t.Root()], t.Root()).Name
}

// OnlyMoves reports whether a target's root gets another name, and all else that it depends on stays.
func (c *Change) OnlyMoves(p *Pair) bool {
	if p.Before == nil || p.After == nil || p.Before.Name == p.After.Name || len(p.Files) > 0 || p.Plugin {
		return false
	}
	before := c.Before.identity(p.Before)
	before.name = p.After.Name
	return before == c.After.identity(p.After)
}

// hadRoot reports whether the earlier side has the root of a target of the later one.
func (c *Change) hadRoot(t *target.Target, byName map[string]*Pair) bool {
	if root := byName[t.Root().Name]; root != nil {
		return root.Before != nil
	}
	return c.Before.hasRoot(t.Root().Name) // Only apps were asked for.
}

// heirs gives the root of each of some targets the new root that is most like it, if any is at all.
// The name of its cluster counts first, and then how many apps and moved files they share.
func (c *Change) heirs(gone []*target.Target, added []*Pair) map[*target.Target]*target.Target {
	type match struct {
		old, now      *target.Target
		named, shared int
	}
	traits := make([]map[string]bool, len(added))
	for i, p := range added {
		traits[i] = c.After.Cluster(p.After).traits()
	}
	var matches []match
	for _, old := range gone {
		if old.Kind != target.Root {
			continue
		}
		own := c.Before.Cluster(old).traits()
		for i, p := range added {
			m := match{old: old, now: p.After}
			for trait := range own {
				if traits[i][trait] {
					m.shared++
				}
			}
			// A root's file becomes its folder when it gets a neighbour, and the reverse when it loses the last.
			if areNested(old, p.After) || m.shared > 0 && clusterName(old) == clusterName(p.After) {
				m.named = 1
			}
			if m.named+m.shared > 0 {
				matches = append(matches, m)
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Or(b.named-a.named, b.shared-a.shared) })
	heirs := map[*target.Target]*target.Target{}
	taken := map[*target.Target]bool{}
	for _, m := range matches {
		// Several files may become one folder.
		if heirs[m.old] == nil && (!taken[m.now] || m.named > 0) {
			heirs[m.old] = m.now
			taken[m.now] = true
		}
	}
	return heirs
}

// traits returns what may be left of a cluster when its root has moved: its apps, and the text of each changed file.
func (c *Cluster) traits() map[string]bool {
	traits := map[string]bool{}
	for _, t := range c.Targets {
		if t.Kind != target.Root {
			traits[t.ID] = true
			traits[t.ID+t.Settings] = true
		}
		for _, path := range c.s.changed.hits(c.s.Inputs(t)) {
			found, err := c.s.WorkDir().Lookup(path)
			if err != nil || !found.Mode.IsRegular() {
				continue
			}
			if file, err := c.s.Session.Text(found, diag.Pos{}); err == nil {
				traits[string(file.Text)] = true
			}
		}
	}
	return traits
}

// areNested reports whether one of two roots lies directly in the other.
func areNested(a, b *target.Target) bool {
	first := strings.TrimSuffix(a.Name, ":")
	second := strings.TrimSuffix(b.Name, ":")
	return filepath.Dir(first) == filepath.Clean(second) || filepath.Dir(second) == filepath.Clean(first)
}

// clusterName returns the last part of a root's path that can tell it from other roots.
func clusterName(root *target.Target) string {
	path := strings.TrimSuffix(root.Name, ":")
	if filepath.Base(path) == "flux-system" {
		path = filepath.Dir(path)
	}
	return filepath.Base(path)
}

// withoutUnlisted drops the targets of each root that is still in the repository, and that a
// change to the settings leaves out. It takes those that are gone, and returns the others.
func (c *Change) withoutUnlisted(gone []*target.Target) []*target.Target {
	if !c.After.changed.has(filepath.Join(c.After.top, SettingsFile)) {
		return gone
	}
	followed := map[*target.Target]bool{}
	for _, p := range c.Pairs {
		if p.Before != nil {
			followed[p.Before.Root()] = true
		}
	}
	unlisted := map[*target.Target]bool{}
	for _, t := range gone {
		if t.Kind == target.Root && !followed[t] && !c.IsOrphan(t) && c.After.isUnlisted(strings.TrimSuffix(t.Name, ":")) {
			unlisted[t] = true
			c.Unlisted = append(c.Unlisted, t.Name)
		}
	}
	return slices.DeleteFunc(gone, func(t *target.Target) bool { return unlisted[t.Root()] })
}

// isUnlisted reports whether a path exists, and the settings keep it from being found as a root.
func (s *Snapshot) isUnlisted(path string) bool {
	settings, err := s.Settings()
	if err != nil {
		return false
	}
	found, err := s.WorkDir().Lookup(filepath.Clean(path))
	return err == nil && (settings.Roots != nil || s.excludes(settings, found.Path))
}
