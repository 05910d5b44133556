package diff

// What a change does to a chart may depend on the APIs of its cluster, and git shows only some of those.
//
// So both sides are rendered as they are, and again with the APIs that they name and lack. If the same things change,
// the answers are of no account, and no other chart is pulled for them. That is the ordinary case. Otherwise the
// other charts are searched. If a yes to what is then still lacking would change more, the pair is not compared.

import (
	"slices"
	"strings"

	"github.com/knit/knit/internal/helm"
	"github.com/knit/knit/internal/par"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/workspace"
)

// An inquiry is what has been learnt of how one pair depends on APIs.
type inquiry struct {
	*review
	pair   *workspace.Pair
	trials par.Memo[string, *trial] // by the APIs that they suppose
	// unknown says what the pair's outputs do not tell.
	unknown string
	// spare are renderings that the search for random values need not make again.
	spare []helm.Pair
}

// inquire has to come before any chart of a pair is built, since it decides how far those search.
func (v *review) inquire() map[*workspace.Pair]*inquiry {
	if !v.After.Options().Helm.Enabled || len(v.Git.Paths) == 0 {
		return nil
	}
	var all []*inquiry
	byPair := map[*workspace.Pair]*inquiry{}
	for _, p := range v.Pairs {
		if mayBuild(p.Before) && mayBuild(p.After) && (p.Before.AsksForAPIs() || p.After.AsksForAPIs()) {
			byPair[p] = &inquiry{review: v, pair: p}
			all = append(all, byPair[p])
		}
	}
	if len(all) == 0 {
		return nil
	}
	providers := v.newProviders()
	par.EachOn(v.After.Session.Helm().Parallel(), len(all), func(i int) { all[i].run(providers) })
	return byPair
}

func mayBuild(t *target.Target) bool { return t != nil && t.Err == nil && t.NotRendered == nil }

func (q *inquiry) run(all *providers) {
	p := q.pair
	// A new CRD in an app affects every pulled chart, though few ask for it and none has been edited.
	isEdited := p.Affected && !q.DiffersOnlyInAPIs(p)
	s := all.shiftFor(p)
	if !isEdited && (p.Affected || !s.isEmpty()) && !q.isReadable() {
		p.Affected = false // It is not the change that keeps it from building.
		q.unknown = "the CRDs of its cluster change, and its chart, which may ask for them, cannot be read"
		return
	}
	if !isEdited && p.Affected && q.hasSameAnswers() {
		p.Affected = false
	}
	q.follow(s)
	if isEdited {
		q.weigh()
	}
}

// hasSameAnswers reports whether every source is a chart that gets the same answers from apps on both sides.
func (q *inquiry) hasSameAnswers() bool {
	p := q.pair
	isSame := func(before, after *helm.Installation) bool { return before.IsToldTheSameAs(q.After.Context(), after) }
	return len(p.After.Charts) == len(p.After.Sources) && slices.EqualFunc(p.Before.Charts, p.After.Charts, isSame)
}

func (q *inquiry) isReadable() bool {
	return !slices.ContainsFunc(q.charts(), func(chart *helm.Installation) bool {
		_, err := chart.Unanswered(q.After.Context())
		return err != nil
	})
}

// unknownAPIs says what a pair's outputs do not tell, since it depends on APIs.
func (v *review) unknownAPIs(p *workspace.Pair) string {
	if q := v.inquiries[p]; q != nil {
		return q.unknown
	}
	return ""
}

func (q *inquiry) charts() []*helm.Installation {
	return slices.Concat(q.pair.Before.Charts, q.pair.After.Charts)
}

// lacking returns the APIs that either side lacks so far.
func (q *inquiry) lacking() []string {
	var sides [2][]string
	par.EachOn(2, 2, func(side int) {
		snapshot, t := q.side(q.pair, side)
		sides[side] = t.LackingAPIs(snapshot.Context())
	})
	return helm.Union(sides[0], sides[1])
}

// weigh searches as far as the change needs, and notes what then remains unknown.
func (q *inquiry) weigh() {
	for q.findsMore() {
		q.trials.Clear()
	}
	if lacking := q.lacking(); q.dependsOn(lacking) {
		q.noteHidden(lacking)
	}
	for _, chart := range q.charts() {
		chart.EndSearch()
	}
	if q.trials.Has("") {
		q.spare = q.trial(nil).spare()
	}
	q.trials.Clear()
}

// findsMore reports whether other charts define an API that is lacking, and on which the change may depend.
func (q *inquiry) findsMore() bool {
	lacking := q.lacking()
	if len(lacking) == 0 {
		return false
	}
	// A look at the likely charts costs less than to learn whether such an edit is only random.
	if q.trial(lacking).editsMoreObjectsThan(q.trial(nil)) && q.widen(helm.LikelyCharts) {
		return true
	}
	sought := slices.DeleteFunc(slices.Clone(lacking), func(api string) bool { return !helm.ChartsMayDefine(api) })
	return q.dependsOn(lacking) && q.dependsOn(sought) && q.widen(helm.AllCharts)
}

func (q *inquiry) widen(reach helm.Reach) bool {
	charts := q.charts()
	found := make([]bool, len(charts))
	par.EachOn(2, len(charts), func(i int) { found[i] = charts[i].Widen(q.After.Context(), reach) })
	return slices.Contains(found, true)
}

func (q *inquiry) trial(apis []string) *trial {
	t, _ := q.trials.Get(strings.Join(apis, " "), func() (*trial, error) { return q.newTrial(q.pair, apis), nil })
	return t
}

// dependsOn reports whether the change may be another if the cluster has some of the APIs.
func (q *inquiry) dependsOn(apis []string) bool {
	if len(apis) == 0 {
		return false
	}
	plain := q.trial(nil)
	differs := func(apis []string) bool { return !plain.agreesWith(q.trial(apis)) }
	// One answer may mask another. Before it is said that nothing changes, each is tried alone.
	return differs(apis) || plain.isEmpty() && slices.ContainsFunc(helm.ByVersion(apis), differs)
}

// noteHidden names the APIs with which more would change than the report shows.
func (q *inquiry) noteHidden(lacking []string) {
	plain := q.trial(nil)
	if plain.fails() {
		return // That is what the report says.
	}
	hides := func(apis []string) bool { return q.trial(apis).exceeds(plain) }
	if !hides(lacking) && !plain.isEmpty() && !q.trial(lacking).fails() {
		return
	}
	var alone, all []string
	for _, apis := range helm.ByVersion(lacking) {
		all = append(all, apis[0])
		if hides(apis) {
			alone = append(alone, apis[0])
		}
	}
	deciding := strings.Join(alone, " or ")
	if alone == nil && hides(lacking) {
		deciding = "several of " + strings.Join(all, ", ")
	}
	if deciding != "" {
		q.unknown = "part of the change shows only if the cluster has " + deciding +
			", which knit has not found in git; " + helm.HowToGiveAPI
	}
}
