package diff

import (
	"maps"
	"slices"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/workspace"
)

// report joins the outcomes.
func (v *review) report() *Report {
	r := &Report{Total: len(v.Pairs), summaryOnly: v.Summary}
	r.Unmet = v.unmetNeeds()
	v.foldOrphans()
	v.followObjects(r)
	// These are for all the targets, so that a message names its own even if no other is affected.
	var targets []*target.Target
	var errs, warnings []diag.List
	matters := map[string]bool{}
	for _, o := range v.outcomes {
		r.add(o)
		targets = append(targets, o.Target())
		errs = append(errs, o.errors)
		warnings = append(warnings, o.warnings)
		for _, path := range o.Files {
			matters[path] = matters[path] || o.matters() || o.Stopped || o.Started || o.Obstacle != nil
		}
	}
	if len(v.Pairs) > 1 {
		targets = append(targets, nil)
	}
	r.Errors = workspace.ByTarget(targets, errs)
	r.Warnings = workspace.ByTarget(targets, warnings)
	r.PairMoves()
	r.gather()
	r.foldRemovals()
	for _, t := range r.Targets {
		r.LeftOut += v.Filter.apply(t)
	}
	r.Stopped = append(r.Stopped, v.Adopted...)
	r.Started = append(r.Started, v.Orphaned...)
	maps.DeleteFunc(matters, func(path string, matters bool) bool { return matters || v.Git.Recoded[path] })
	r.NoEffect = v.shown(slices.Sorted(maps.Keys(matters)))
	unread := v.findUnread()
	v.addUnread(r, unread)
	v.addGaps(r, unread)
	return r
}

func (r *Report) add(o *outcome) {
	name := o.Target().Name
	switch {
	case o.errors != nil:
		r.Failed = append(r.Failed, name)
	case o.target != nil:
		r.Targets = append(r.Targets, o.target)
	}
	if o.target != nil && o.target.Status == Overridden {
		r.Total++
	}
	if o.unknown != "" {
		r.Unknown = append(r.Unknown, Gap{Name: name, Reason: o.unknown})
	}
	if o.relocated != nil {
		r.Relocations = append(r.Relocations, *o.relocated)
	}
	r.NotRendered.Apps += o.unfollowed
	r.Random = append(r.Random, o.random...)
	r.Differences = append(r.Differences, o.differences...)
	if o.broken != "" {
		r.Broken = append(r.Broken, Gap{Name: name, Reason: o.broken})
	}
	if o.Stopped {
		r.Stopped = append(r.Stopped, name)
	}
	if o.Started {
		r.Started = append(r.Started, name)
	}
}

// addGaps adds what no comparison of a pair has had to say.
func (v *review) addGaps(r *Report, unread *unreadFiles) {
	for _, spot := range v.Git.Blind {
		r.Unknown = append(r.Unknown, Gap{Name: v.After.Show(spot.Path), Reason: spot.Why})
	}
	for _, root := range v.Unlisted {
		r.Unknown = append(r.Unknown, Gap{Name: root, Reason: workspace.SettingsFile + " now leaves this root out"})
	}
	r.Unknown = append(r.Unknown, v.abandonedRoots()...)
	if v.BeforeErr != nil {
		reason := "its targets cannot be found, so all count as new: " + diag.All(v.BeforeErr)[0].Error()
		r.Unknown = append(r.Unknown, Gap{Name: v.From, Reason: reason})
	}
	var targets []*target.Target
	for _, p := range v.Pairs {
		t := p.After
		if t == nil || t.Kind == target.Folder {
			continue
		}
		targets = append(targets, t)
		if v.After.WhyNotRendered(t) != nil {
			r.NotRendered.add(t)
		}
		err := v.After.Obstacle(t)
		if reason := v.mayReach(p, unread); reason != "" {
			r.Unknown = append(r.Unknown, Gap{Name: t.Name, Reason: reason})
		} else if err != nil && !p.Affected && target.ReasonOf(err) == nil {
			r.Broken = append(r.Broken, Gap{Name: t.Name, Reason: diag.All(err)[0].Message})
		}
	}
	r.Notices = append(v.notes(), workspace.Notices(targets)...)
}

// abandonedRoots names the clusters that will not see the change at all.
func (v *review) abandonedRoots() []Gap {
	const reason = "the cluster's folder is gone: Flux reports \"path not found\", deletes nothing, " +
		"and keeps its apps running; a new path counts only once it is set in the cluster"
	var gaps []Gap
	seen := map[*target.Target]bool{}
	for _, o := range v.outcomes {
		if o.Before == nil || v.IsOrphan(o.Before) || seen[o.Before.Root()] {
			continue
		}
		seen[o.Before.Root()] = true
		if folder := v.Abandoned(o.Before.Root()); folder != "" {
			gaps = append(gaps, Gap{Name: folder, Reason: reason})
		}
	}
	return slices.Compact(gaps)
}

func (n *NotRendered) add(t *target.Target) {
	if t.Kind == target.Release {
		n.Releases++
	} else {
		n.Apps++
	}
}

func (v *review) shown(paths []string) []string {
	shown := make([]string, len(paths))
	for i, path := range paths {
		shown[i] = v.After.Show(path)
	}
	return shown
}
