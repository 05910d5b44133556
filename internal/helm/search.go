package helm

// The search for the APIs that a chart asks for, among the other charts of its cluster.
//
// It goes in waves: first the charts that are at hand or are named after a wanted API, and then all the rest.
// A build stops before the last wave if a yes to every open question, or to any one, would change nothing.
// A diff needs even less: it stops once the answers would change nothing in what differs between its two sides.

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/par"
	"github.com/knit/knit/internal/tree"
)

// HowToGiveAPI is the help for one that knit has not found.
const HowToGiveAPI = "if the cluster has it, give the root a stand-in for its CRD, or pass --helm-api-versions"

// A search is how far one installation has got.
type search struct {
	mu        sync.Mutex
	isOver    bool // no chart that is yet to be consulted or enlisted is of any account
	hasBegun  bool // a build has had its answers
	consulted map[*Installation]bool
	found     []string // sorted
	unread    error    // of the charts that could not be consulted
	doubt     *diag.Diagnostic
}

// ChartsMayDefine reports whether an API is worth a search.
// OpenShift's own are what many charts tell it by, and no chart brings them.
func ChartsMayDefine(api string) bool { return !strings.HasSuffix(groupOf(api), ".openshift.io") }

func (in *Installation) found() []string {
	in.search.mu.Lock()
	defer in.search.mu.Unlock()
	return in.search.found
}

// Doubt returns a notice, or nil, if the chart has been rendered without an API which an unread chart may define.
func (in *Installation) Doubt() *diag.Diagnostic {
	in.search.mu.Lock()
	defer in.search.mu.Unlock()
	return in.search.doubt
}

// EndSearch has every later build make do with what has been found.
func (in *Installation) EndSearch() {
	in.search.mu.Lock()
	defer in.search.mu.Unlock()
	in.search.isOver = true
}

// A Reach is how far a search may go.
type Reach bool

// The reaches.
const (
	LikelyCharts Reach = false // and those at hand
	AllCharts    Reach = true
)

// Widen goes on until more is found, and reports whether that has happened.
func (in *Installation) Widen(ctx context.Context, reach Reach) bool {
	s := &in.search
	s.mu.Lock()
	defer s.mu.Unlock()
	known := len(s.found)
	for !s.isOver && len(s.found) == known {
		wanted := in.wanted(ctx)
		wave, isLast := in.nextWave(wanted)
		if len(wave) == 0 || isLast && reach == LikelyCharts {
			break
		}
		in.consult(ctx, wave, wanted)
	}
	return len(s.found) > known
}

// Seek goes on until no further answer could change the chart's output, and returns what has been found.
func (in *Installation) Seek(ctx context.Context) []string {
	s := &in.search
	s.mu.Lock()
	defer s.mu.Unlock()
	isNews := !s.hasBegun
	s.hasBegun = true
	for ; !s.isOver; isNews = true {
		wanted := in.wanted(ctx)
		wave, isLast := in.nextWave(wanted)
		if len(wave) > 0 {
			s.doubt = nil
		}
		switch {
		case len(wave) == 0:
			if isNews {
				in.noteUnread(ctx, wanted)
			}
			return s.found
		case isLast && in.Runner.mayProbe(len(wave), len(probesFor(wanted))) && !in.matters(ctx, wanted):
			s.isOver = true
		default:
			in.consult(ctx, wave, wanted)
		}
	}
	return s.found
}

// SeekAgain returns what a chart that has been built did not get, and charts that have been enlisted since then define.
func (in *Installation) SeekAgain(ctx context.Context) []string {
	in.search.mu.Lock()
	hasBegun := in.search.hasBegun
	in.search.mu.Unlock()
	if !hasBegun {
		return nil
	}
	known := in.found()
	return Without(in.Seek(ctx), known)
}

// mayProbe reports whether some runs of helm are to be spent in the hope of sparing some pulls.
// A run that has often done so is building most charts, and will pull those anyway.
func (r *Runner) mayProbe(pulls, runs int) bool {
	const pullsForProbe = 8
	return runs <= pulls && (int(r.probes.Add(int32(runs)))-runs)*pullsForProbe < pulls
}

// probesFor returns the answers to try for sorted APIs. One may mask another,
// as where a chart prefers v1 to v1beta1 and also falls back on v1.
func probesFor(apis []string) [][]string {
	versions := ByVersion(apis)
	if len(versions) < 2 {
		return versions
	}
	return append([][]string{apis}, versions...)
}

// sought returns those of Unanswered that are worth a search.
func (in *Installation) sought(ctx context.Context) []string {
	unanswered, _ := in.Unanswered(ctx) // The build reports it.
	return slices.DeleteFunc(unanswered, func(api string) bool { return !ChartsMayDefine(api) })
}

// wanted returns the APIs that are still sought. The methods from here on are called under the search's lock.
func (in *Installation) wanted(ctx context.Context) []string {
	return Without(in.sought(ctx), in.search.found)
}

// nextWave returns the charts to consult, and whether those are all the rest, of which none is likely.
func (in *Installation) nextWave(wanted []string) (wave []*Installation, isLast bool) {
	if len(wanted) == 0 {
		return nil, true
	}
	words := namesOfProviders(wanted)
	var near, far []*Installation
	for _, other := range in.Cluster.Installations(in.Destination) {
		isInName := func(word string) bool { return strings.Contains(other.Name, word) }
		switch {
		case in.search.consulted[other], in.Except != "" && other.Except == in.Except:
		case other.atHand.Load() || slices.ContainsFunc(words, isInName):
			near = append(near, other)
		default:
			far = append(far, other)
		}
	}
	if len(near) > 0 {
		return near, false
	}
	return far, true
}

// namesOfProviders returns words that a chart which defines one of some APIs is likely to have in its name.
// They decide only the order of the search.
func namesOfProviders(apis []string) []string {
	var words []string
	for _, api := range apis {
		group := groupOf(api)
		labels := strings.Split(group, ".")
		words = append(words, labels[:len(labels)-1]...)
		switch group { // These are not named after their projects.
		case "monitoring.coreos.com":
			words = append(words, "prometheus")
		case "autoscaling.k8s.io":
			words = append(words, "vpa", "vertical-pod-autoscaler")
		}
	}
	return slices.DeleteFunc(Union(words), func(word string) bool { return word == "k8s" })
}

func (in *Installation) consult(ctx context.Context, wave []*Installation, wanted []string) {
	c, err := in.read(ctx)
	if err != nil {
		return
	}
	isWanted := func(group string) bool {
		return slices.ContainsFunc(wanted, func(api string) bool { return groupOf(api) == group })
	}
	provided := make([][]string, len(wave))
	errs := make([]error, len(wave))
	par.EachOn(in.Runner.Parallel(), len(wave), func(i int) { provided[i], errs[i] = wave[i].Provides(ctx, isWanted) })
	s := &in.search
	if s.consulted == nil {
		s.consulted = map[*Installation]bool{}
	}
	for _, other := range wave {
		s.consulted[other] = true
	}
	answers := slices.DeleteFunc(Union(provided...), func(api string) bool { return !isWanted(groupOf(api)) })
	s.found = Union(s.found, c.questions.Select(answers))
	s.unread = diag.Join(s.unread, diag.Join(errs...))
}

// noteUnread ends a search that has consulted every chart.
func (in *Installation) noteUnread(ctx context.Context, wanted []string) {
	s := &in.search
	c, err := in.read(ctx)
	if err != nil || s.unread == nil || len(wanted) == 0 || !in.matters(ctx, wanted) {
		return
	}
	// The order of the waves depends on scheduling, and the notice must not.
	first := slices.MinFunc(diag.All(s.unread), func(a, b *diag.Diagnostic) int {
		return strings.Compare(a.Error(), b.Error())
	})
	const message = "the chart is rendered without %s, which a chart that cannot be rendered may define"
	s.doubt = diag.Noticef(c.request.At, "", message, strings.Join(wanted, ", ")).
		WithHelp(HowToGiveAPI).
		WithNoteAt(first.Pos, "the other chart is at")
}

// matters reports whether the chart would print something else with some of the further APIs.
func (in *Installation) matters(ctx context.Context, apis []string) bool {
	c, err := in.read(ctx)
	if err != nil {
		return false
	}
	found := in.search.found
	plain, err := in.try(ctx, c.request, found)
	if err != nil {
		return true // It may need some of them, and refuse others.
	}
	at := c.request.At
	before := tree.NewList(at, plain...)
	renderAgain := sync.OnceValues(func() ([]*tree.Node, error) { return in.renderQuietly(ctx, c.request, found) })
	return slices.ContainsFunc(probesFor(apis), func(more []string) bool {
		probed, err := in.try(ctx, c.request, Union(found, more))
		if err != nil || len(plain) != len(probed) {
			return true
		}
		after := tree.NewList(at, probed...)
		if tree.Equal(before, after) {
			return false
		}
		again, err := renderAgain()
		return err != nil || !differsAtRandom(before, tree.NewList(at, again...), after)
	})
}

// differsAtRandom reports whether other differs from first only where again, a second rendering of first, does too.
func differsAtRandom(first, again, other *tree.Node) bool {
	switch {
	case tree.Equal(first, other):
		return true
	case first.IsScalar():
		return !tree.Equal(first, again)
	case !hasSameKeys(first, again) || !hasSameKeys(first, other):
		return false
	}
	for i := range first.Len() {
		if !differsAtRandom(first.Child(i), again.Child(i), other.Child(i)) {
			return false
		}
	}
	return true
}

func hasSameKeys(a, b *tree.Node) bool {
	isSame := func(x, y tree.Field) bool { return x.Key == y.Key }
	return a.Kind == b.Kind && a.Len() == b.Len() && slices.EqualFunc(a.Entries(), b.Entries(), isSame)
}
