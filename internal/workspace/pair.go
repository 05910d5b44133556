package workspace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/knit/knit/internal/engine"
	"github.com/knit/knit/internal/helm"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/par"
	"github.com/knit/knit/internal/target"
)

// A Pair is one target on both sides of a change. It is nil on a side that lacks it.
type Pair struct {
	Before, After *target.Target
	// Files are the changed paths that it depends on.
	Files []string
	// Affected is set if its output may differ.
	Affected bool
	// Plugin is set if it needs a plugin, which may read any file.
	Plugin bool
	// Matched is set if a pattern stands for it. A folder may be there on both sides, and
	// yet be matched on only one: it has Stopped being a target, or has Started.
	Matched, Stopped, Started bool
	// Obstacle is set for an app that is missing from the later side because that target fails or is not rendered.
	Obstacle *target.Target
}

// Target returns the target as it is now, or else as it was.
func (p *Pair) Target() *target.Target { return cmp.Or(p.After, p.Before) }

// pair matches targets by name: in the later side's order, and then those that are gone.
func (c *Change) pair(before, after []*target.Target, matched map[string]bool) {
	byName := map[string]*Pair{}
	for _, t := range after {
		p := &Pair{After: t, Matched: matched[keyOf(t)]}
		byName[keyOf(t)] = p
		c.Pairs = append(c.Pairs, p)
	}
	var gone []*target.Target
	for _, t := range c.pairByHost(before) {
		if p := byName[keyOf(t)]; p != nil && p.Before == nil {
			p.Before = t
		} else {
			gone = append(gone, t)
		}
	}
	obstacles := c.obstacles(after)
	for _, t := range c.withoutUnlisted(c.followMovedRoots(gone, byName)) {
		c.Pairs = append(c.Pairs, &Pair{Before: t, Matched: matched[keyOf(t)], Obstacle: obstacles.above(t)})
	}
	// A removed folder goes among the others, where a reader would look for it.
	if !slices.ContainsFunc(c.Pairs, func(p *Pair) bool { return p.Target().Kind != target.Folder || !p.Matched }) {
		slices.SortStableFunc(c.Pairs, func(a, b *Pair) int { return cmp.Compare(a.Target().Name, b.Target().Name) })
	}
	par.Each(len(c.Pairs), func(i int) { c.assess(c.Pairs[i]) })
}

// obstacles are the targets of the later side whose apps are not known.
type obstacles struct {
	byName     map[string]*target.Target
	byDeclarer map[declarerKey]*target.Target // sets
}

type declarerKey struct {
	root string
	id   object.ID
}

func declarerOf(t *target.Target) declarerKey {
	id := t.Declarer.ID
	id.Version = ""
	return declarerKey{root: t.Root().Name, id: id}
}

func (c *Change) obstacles(after []*target.Target) obstacles {
	found := obstacles{byName: map[string]*target.Target{}, byDeclarer: map[declarerKey]*target.Target{}}
	for _, t := range after {
		if t.Kind == target.Folder || c.After.Obstacle(t) == nil && t.NotRendered == nil {
			continue
		}
		found.byName[t.Name] = t
		// A set's apps are found by their declarer, since their names come from the set's generators.
		if t.Declarer != nil && t.Object != nil && t.Object.ID == t.Declarer.ID {
			found.byDeclarer[declarerOf(t)] = t
		}
	}
	return found
}

func (o obstacles) above(t *target.Target) *target.Target {
	for ; t.Parent != nil; t = t.Parent {
		if obstacle := cmp.Or(o.byDeclarer[declarerOf(t)], o.byName[t.Parent.Name]); obstacle != nil {
			return obstacle
		}
	}
	return nil
}

// assess finds what the change means for a pair.
func (c *Change) assess(p *Pair) {
	if len(c.Git.Paths) == 0 {
		return
	}
	if t := p.Target(); t.Kind == target.Folder && p.Matched {
		c.completeFolder(p)
	}
	var inputs []*engine.Inputs
	if p.After != nil {
		inputs = c.After.Inputs(p.After)
	}
	p.Files = c.After.changed.hits(inputs)
	p.Plugin = needsPlugin(inputs)
	p.Affected = p.Before == nil || p.After == nil || p.Stopped || p.Started ||
		len(p.Files) > 0 || c.After.mayRunPlugin(inputs) ||
		c.Before.identity(p.Before) != c.After.identity(p.After)
	if p.Affected && p.Before != nil && (p.After == nil || p.After.Kind != target.Folder) {
		// A file that it no longer reads is accounted for too.
		p.Files = append(p.Files, c.After.changed.hits(c.Before.Inputs(p.Before))...)
		slices.Sort(p.Files)
		p.Files = slices.Compact(p.Files)
	}
}

// ChangedCharts returns the targets with Charts that the change adds,
// removes or touches, on either side of the clusters that the pairs are in.
func (c *Change) ChangedCharts() []*target.Target {
	var changed []*target.Target
	for _, both := range c.Clusters() {
		isUntouched := map[*target.Target]bool{}
		for _, t := range both.Before.Targets {
			if len(t.Charts) == 0 {
				continue
			}
			if same := c.Before.unchanged(t); same != nil {
				isUntouched[same] = true
			} else {
				changed = append(changed, t)
			}
		}
		for _, t := range both.After.Targets {
			if len(t.Charts) > 0 && !isUntouched[t] {
				changed = append(changed, t)
			}
		}
	}
	return changed
}

// DiffersOnlyInAPIs reports whether all that affects a pair is which APIs the apps of its cluster define.
func (c *Change) DiffersOnlyInAPIs(p *Pair) bool {
	if !p.Affected || len(p.Files) > 0 || p.Plugin {
		return false
	}
	before := c.Before.identity(p.Before)
	after := c.After.identity(p.After)
	differed := before != after
	before.settings = helm.WithoutAPIs(before.settings)
	after.settings = helm.WithoutAPIs(after.settings)
	return differed && before == after
}

// Separate marks a pair as affected though its inputs are the same, and ends the sharing of one build by its sides.
func (c *Change) Separate(p *Pair) {
	if p.Affected {
		return
	}
	p.Affected = true
	c.Before.counterparts.Forget(p.Before)
	_, _ = c.Before.counterparts.Get(p.Before, func() (*target.Target, error) { return nil, nil })
	c.Before.built.Delete(p.Before)
}

// completeFolder gives a folder that a pattern matches on one side its target on the other, if it is there.
func (c *Change) completeFolder(p *Pair) {
	name := p.Target().Name
	if p.After == nil && isBuildable(c.After, name) {
		p.After = c.After.Folder(name)
		p.Stopped = true
	}
	if p.Before == nil && c.BeforeErr == nil && isBuildable(c.Before, name) {
		p.Before = c.Before.Folder(name)
		p.Started = true
	}
}

func isBuildable(s *Snapshot, name string) bool {
	if !engine.HasKustomization(s.WorkDir(), name) {
		return false
	}
	f, err := s.scanner.Open(name)
	return err != nil || !f.Config.IsComponent()
}

// Included returns pairs for the folders that the given ones include and that read a changed file, the
// outermost first. An includer may override an edit, and a folder that is included may be deployed too.
func (c *Change) Included(pairs []*Pair) []*Pair {
	seen := map[string]bool{}
	for _, p := range c.Pairs {
		if t := p.Target(); t.Kind == target.Folder && t.Err == nil {
			seen[t.Sources[0].Kustomization.Dir.Path] = true
		}
	}
	var folders []*engine.Folder
	for _, p := range pairs {
		if !p.Matched || p.After == nil || p.After.Kind != target.Folder {
			continue
		}
		for _, in := range c.After.Inputs(p.After) {
			if f := in.Folder; f != nil && !f.Config.IsComponent() && !seen[f.Dir.Path] && c.isResource(p.After, f) {
				seen[f.Dir.Path] = true
				folders = append(folders, f)
			}
		}
	}
	// A folder reaches more than any that it includes.
	slices.SortStableFunc(folders, func(a, b *engine.Folder) int {
		more := len(c.After.scanner.Reach(b)) - len(c.After.scanner.Reach(a))
		return cmp.Or(more, strings.Compare(a.Dir.Path, b.Dir.Path))
	})
	var included []*Pair
	for _, f := range folders {
		name := f.Dir.String()
		p := &Pair{After: c.After.folderAt(name, f.Dir), Affected: true}
		p.Files = c.After.changed.hits(c.After.Inputs(p.After))
		if len(p.Files) > 0 && isBuildable(c.Before, name) {
			p.Before = c.Before.Folder(name)
			included = append(included, p)
		}
	}
	return included
}

// isResource reports whether a target includes a folder of the checkout
// for its objects, and not for plugin configurations.
func (c *Change) isResource(t *target.Target, f *engine.Folder) bool {
	if !load.Within(c.After.top, f.Dir.Path) {
		return false
	}
	for _, in := range c.After.Inputs(t) {
		if in.Folder == nil {
			continue
		}
		for _, e := range slices.Concat(in.Folder.Generators, in.Folder.Transformers, in.Folder.Validators) {
			if e.IsFolder() && slices.Contains(c.After.scanner.Reach(c.After.open(e.Found.Path)), f) {
				return false
			}
		}
	}
	return true
}
