package diff

// The CRDs in a release's chart are among no other target's inputs, and yet other charts may ask for their APIs.
// So the charts that a change touches are asked what they define on each side. Only if that differs,
// which is rare, are the other charts of their cluster pulled to see which of them ask.

import (
	"context"
	"slices"

	"github.com/knit/knit/internal/helm"
	"github.com/knit/knit/internal/par"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/workspace"
)

// providers are the charts that a change adds, removes or touches.
type providers struct {
	*review
	changed map[*helm.Installation]*target.Target
	paired  map[*target.Target]bool // the report speaks of these
	shifts  par.Memo[[2]string, shift]
}

// A shift is how the APIs that charts define differ between a pair's two destinations.
type shift struct {
	apis []string
	// unread names a changed target whose definitions are not known, if the report is not about that one.
	unread string
}

func (v *review) newProviders() *providers {
	all := &providers{review: v, changed: map[*helm.Installation]*target.Target{}, paired: map[*target.Target]bool{}}
	for _, t := range v.ChangedCharts() {
		for _, chart := range t.Charts {
			all.changed[chart] = t
		}
	}
	for _, p := range v.Pairs {
		all.paired[p.Before] = true
		all.paired[p.After] = true
	}
	return all
}

func (s shift) isEmpty() bool { return len(s.apis) == 0 && s.unread == "" }

func (all *providers) shiftFor(p *workspace.Pair) shift {
	if len(p.Before.Charts) == 0 || len(p.After.Charts) == 0 {
		return shift{} // The charts of a kustomization are not told of other charts.
	}
	s, _ := all.shifts.Get([2]string{p.Before.Destination(), p.After.Destination()}, func() (shift, error) {
		ctx := all.After.Context()
		var sides [2]shift
		par.EachOn(2, 2, func(side int) {
			_, t := all.side(p, side)
			sides[side] = all.definedBeside(ctx, t.Charts[0])
		})
		lost := helm.Without(sides[0].apis, sides[1].apis)
		gained := helm.Without(sides[1].apis, sides[0].apis)
		return shift{apis: slices.Concat(lost, gained), unread: max(sides[0].unread, sides[1].unread)}, nil
	})
	return s
}

// definedBeside returns what the changed charts define in the destination of one.
func (all *providers) definedBeside(ctx context.Context, chart *helm.Installation) shift {
	others := slices.DeleteFunc(chart.Cluster.Installations(chart.Destination), func(other *helm.Installation) bool {
		return all.changed[other] == nil
	})
	apis := make([][]string, len(others))
	errs := make([]error, len(others))
	par.EachOn(chart.Runner.Parallel(), len(others), func(i int) {
		apis[i], errs[i] = others[i].Provides(ctx, func(string) bool { return true })
	})
	defined := shift{apis: slices.Concat(apis...)}
	for i, other := range others {
		if t := all.changed[other]; errs[i] != nil && !all.paired[t] {
			defined.unread = t.Name
		}
	}
	return defined
}

// follow has a pair compared, each side with its own answers, if it asks for an API that comes or goes.
func (q *inquiry) follow(s shift) {
	p := q.pair
	ctx := q.After.Context()
	isRelocated := p.Before.Deployment.Cluster != p.After.Deployment.Cluster
	if s.isEmpty() && !isRelocated {
		return
	}
	var asked []string
	for _, chart := range q.charts() {
		unanswered, _ := chart.Unanswered(ctx) // The build reports it.
		asked = append(asked, unanswered...)
	}
	if s.unread != "" && slices.ContainsFunc(asked, helm.ChartsMayDefine) {
		q.unknown = "its chart asks for APIs that " + s.unread + " may define, which changes and cannot be rendered"
	}
	if isRelocated || slices.ContainsFunc(asked, func(api string) bool { return slices.Contains(s.apis, api) }) {
		q.Separate(p)
		for _, chart := range q.charts() {
			chart.Seek(ctx)
		}
	}
}
