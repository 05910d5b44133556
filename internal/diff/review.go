package diff

import (
	"slices"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/workspace"
)

// Options say what to compare.
type Options struct {
	// From is the git revision before the change. The default is HEAD.
	From string
	// To is the one after it. The default is the working tree.
	To string
	// ShowSecrets puts the values of Secrets in the report.
	ShowSecrets bool
	Filter      Filter
	// Summary leaves out the objects of every target.
	Summary bool
	// Abridge keeps only what Text and Markdown show, which takes far less memory. JSON and Unified must not be used then.
	Abridge bool
}

// A review is a change, and what building both sides of it has shown.
type review struct {
	*workspace.Change
	Options
	outcomes []*outcome // of the affected pairs, and then of the folders that those include
	// departed has the objects that apps stop printing, once the targets that were there before are compared.
	departed map[place]bool
	// inherited has the encrypted variables that change, and that a pair gets from another app.
	inherited map[*workspace.Pair][]string
	inquiries map[*workspace.Pair]*inquiry
	untouched map[*target.Target]bool
	removals  *removals
}

// An outcome is what comparing one pair came to. If nothing below Pair is set, the output is the same.
type outcome struct {
	*workspace.Pair
	target      *Target
	errors      diag.List
	unknown     string // why it may have changed unseen
	whyUnlisted string // why the objects of a target that is gone are not known
	broken      string // why it fails on both sides
	warnings    diag.List
	random      []RandomValue
	differences []Difference
	reinstalled []Deletion
	relocated   *Relocation
	stale       []string // the objects whose change the controller does not apply
	unfollowed  int      // how many apps a release now prints

	// An app's outputs are kept if it gains or loses objects, since those may have moved.
	before, after *Output
}

func (o *outcome) matters() bool {
	return o.target != nil || o.errors != nil || o.unknown != "" || o.differences != nil || o.reinstalled != nil ||
		o.relocated != nil
}

// Review returns what a change does to the output of the targets that words stand for.
func Review(s *workspace.Snapshot, words []string, options Options) (*Report, error) {
	if err := options.Filter.Check(); err != nil {
		return nil, err
	}
	v, err := newReview(s, words, options)
	if err != nil {
		return nil, err
	}
	return v.report(), s.Context().Err()
}

// Affected returns the targets that a change may have changed, and that still exist. A folder counts if any of
// its inputs differs. An app counts if its output does, if that cannot be known, or if it loses what it needs.
func Affected(s *workspace.Snapshot, words []string, revision string) (*workspace.Change, []*target.Target, error) {
	v, err := newReview(s, words, Options{From: revision, Abridge: true})
	if err != nil {
		return nil, nil, err
	}
	var affected []*target.Target
	for _, o := range v.outcomes {
		if o.After != nil && (o.matters() || o.After.Kind == target.Folder && (o.Affected || o.Plugin)) {
			affected = append(affected, o.After)
		}
	}
	needy := map[string]bool{}
	for _, need := range v.unmetNeeds() {
		needy[need.Target] = true
	}
	unread := v.findUnread()
	for _, p := range v.Pairs {
		if p.After != nil && needy[p.After.Name] || v.mayReach(p, unread) != "" {
			affected = append(affected, p.After)
		}
	}
	if len(v.Git.Blind) > 0 && len(affected) == 0 {
		return nil, nil, diag.Errorf(diag.Pos{}, "%s", v.Git.Blind[0].Why)
	}
	return v.Change, workspace.Distinct(affected), s.Context().Err()
}

func newReview(s *workspace.Snapshot, words []string, options Options) (*review, error) {
	change, err := s.Compare(words, options.From, options.To)
	if err != nil {
		return nil, err
	}
	v := &review{Change: change, Options: options}
	v.inherited = v.findInherited()
	v.inquiries = v.inquire()
	v.untouched = v.findUntouched()
	var pairs []*workspace.Pair
	for _, p := range change.Pairs {
		if p.Affected || v.mayHide(p) || v.unknownAPIs(p) != "" {
			pairs = append(pairs, p)
		}
	}
	v.outcomes = v.compareInTurn(pairs)
	v.showOverridden()
	v.removals = newRemovals(change, v.outcomes)
	return v, nil
}

// mayHide reports whether a target that is untouched, as far as can be seen, has to be mentioned all the same.
func (v *review) mayHide(p *workspace.Pair) bool {
	if len(v.Git.Paths) == 0 || p.After.Kind != target.Folder {
		return false
	}
	return p.Plugin || v.After.LoadError(p.After) != nil
}

// compareInTurn leaves new apps to the last, since an object of theirs may be abridged only if it has not moved there.
func (v *review) compareInTurn(pairs []*workspace.Pair) []*outcome {
	isNewApp := func(p *workspace.Pair) bool { return p.Before == nil && p.After.Kind != target.Folder }
	earlier := v.compareAll(slices.DeleteFunc(slices.Clone(pairs), isNewApp))
	v.departed = removedPlaces(earlier)
	later := v.compareAll(slices.DeleteFunc(slices.Clone(pairs), func(p *workspace.Pair) bool { return !isNewApp(p) }))
	outcomes := make([]*outcome, len(pairs))
	for i, p := range pairs {
		from := &earlier
		if isNewApp(p) {
			from = &later
		}
		outcomes[i] = (*from)[0]
		*from = (*from)[1:]
	}
	return outcomes
}

// abridger returns what says whether an object that a pair adds may be only counted, or nil if none may.
func (v *review) abridger(p *workspace.Pair) func(*item) bool {
	t := p.Target()
	if len(v.Orphaned)+len(v.Adopted) > 0 {
		return nil // Their objects are looked for among the others.
	}
	if !v.Abridge || !v.Filter.isEmpty() || t.Kind != target.Folder && v.departed == nil {
		return nil
	}
	return func(it *item) bool { return !v.departed[v.laterPlace(t, it.ID)] }
}

// compareAll builds the two sides of each pair one after the other, so that they share their parsed files.
func (v *review) compareAll(pairs []*workspace.Pair) []*outcome {
	before := make([]*target.Target, len(pairs))
	after := make([]*target.Target, len(pairs))
	for i, p := range pairs {
		before[i] = p.Before
		after[i] = p.After
	}
	batchBefore := v.Before.NewBatch(before)
	batchAfter := v.After.NewBatch(after)
	outcomes := make([]*outcome, len(pairs))
	v.After.Each("comparing", len(pairs), func(i int) {
		outcomes[i] = v.compare(pairs[i])
		batchBefore.Done(i)
		batchAfter.Done(i)
	}, before, after)
	return outcomes
}
