package diff

import (
	"slices"

	"github.com/knit/knit/internal/helm"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/workspace"
)

// A trial is what a change does to a pair in a supposed cluster. Its values may be secret, and reach no report.
type trial struct {
	*review
	pair *workspace.Pair
	apis []string

	renderings []helm.Pair
	failed     [2]bool // on each side
	edits      []edit
	random     []edit // that have been dropped from those
	// isSettled is set once edits has nothing that is random. isRepeated is set if another trial has shown that.
	isSettled, isRepeated bool
}

// An edit is a field that changes, or with the path "" an object that comes or goes.
type edit struct {
	id object.ID
	Field
}

func (e edit) isAt(other edit) bool { return e.id == other.id && e.Path == other.Path }

// isLike reports whether two edits are the same, but for their objects.
func (e edit) isLike(other edit) bool {
	return e.Path == other.Path && tree.Equal(e.Before, other.Before) && tree.Equal(e.After, other.After)
}

func (v *review) newTrial(p *workspace.Pair, apis []string) *trial {
	t := &trial{review: v, pair: p, apis: apis}
	first, errs := v.renderSupposing(p, &helm.Supposition{APIs: apis})
	t.renderings = []helm.Pair{first}
	t.failed = [2]bool{errs[0] != nil, errs[1] != nil}
	if !t.fails() {
		t.edits = editsBetween(first.Old, first.New)
	}
	return t
}

func editsBetween(before, after []*tree.Node) []edit {
	items := func(roots []*tree.Node) []*item {
		var numbering object.Numbering
		all := make([]*item, len(roots))
		for i, root := range roots {
			all[i] = &item{ID: numbering.Name(object.IDOf(root), root), root: root}
		}
		return all
	}
	var edits []edit
	for _, both := range match(items(before), items(after)) {
		o := both.object()
		o.Version = "" // Many charts choose that by the cluster.
		if tree.Equal(o.before, o.after) {
			continue
		}
		for _, field := range fields(nil, "", o.before, o.after) {
			edits = append(edits, edit{id: o.ID, Field: field})
		}
	}
	return edits
}

func (t *trial) fails() bool { return t.failed[0] || t.failed[1] }

// settle drops the edits that are only random.
func (t *trial) settle() {
	if t.isSettled || len(t.edits) == 0 {
		return
	}
	t.isSettled = true
	again := func() (helm.Pair, error) {
		next, err := t.renderAgain(t.pair, &helm.Supposition{APIs: t.apis, Anew: true})
		if err == nil {
			t.renderings = append(t.renderings, next)
		}
		return next, err
	}
	first := t.renderings[0]
	isSecret := func(int, *tree.Node) bool { return false }
	if settled, _, err := helm.SettleRandom(t.After.Context(), first, again, isSecret); err == nil {
		steady := editsBetween(settled, first.New)
		t.random = slices.DeleteFunc(t.edits, func(e edit) bool { return slices.ContainsFunc(steady, e.isAt) })
		t.edits = steady
	}
}

// spare returns what may stand for the later renderings of the pair.
func (t *trial) spare() []helm.Pair {
	if t.isRepeated && len(t.renderings) == 1 {
		return t.renderings // All that differs has come out the same in a second run.
	}
	return t.renderings[1:]
}

// isEmpty reports whether nothing changes.
func (t *trial) isEmpty() bool {
	t.settle()
	return len(t.edits) == 0
}

// knowsAsRandom reports whether an edit of another trial is to a text that is
// random in this one, and to which the other's APIs have added nothing.
func (t *trial) knowsAsRandom(e edit) bool {
	return slices.ContainsFunc(t.random, func(own edit) bool {
		return own.isAt(e) && len(own.Before.Str()) == len(e.Before.Str()) && len(own.After.Str()) == len(e.After.Str())
	})
}

// editsMoreObjectsThan reports whether the trial edits an object that another leaves alone or lacks.
func (t *trial) editsMoreObjectsThan(other *trial) bool {
	return slices.ContainsFunc(t.edits, func(e edit) bool {
		isOfObject := func(known edit) bool { return known.id == e.id }
		return !slices.ContainsFunc(other.edits, isOfObject) && !slices.ContainsFunc(other.random, isOfObject)
	})
}

// agreesWith reports whether two trials build, and make the same edits.
func (t *trial) agreesWith(other *trial) bool {
	if t.fails() || other.fails() {
		return false
	}
	isSame := func(a, b edit) bool { return a.isAt(b) && a.isLike(b) }
	if !t.isSettled && slices.EqualFunc(t.edits, other.edits, isSame) {
		t.isSettled = true
		t.isRepeated = true
		return true
	}
	t.settle()
	other.edits = slices.DeleteFunc(other.edits, t.knowsAsRandom)
	if !slices.EqualFunc(t.edits, other.edits, isSame) {
		other.settle()
	}
	return slices.EqualFunc(t.edits, other.edits, isSame)
}

// exceeds reports whether the trial has an edit that is neither at a place where another has one, nor like one
// of those, as a new label on every object is. To break or to repair the chart is such an edit.
func (t *trial) exceeds(shown *trial) bool {
	if t.fails() {
		return t.failed[0] != t.failed[1]
	}
	shown.settle()
	isHidden := func(e edit) bool {
		return !slices.ContainsFunc(shown.edits, e.isAt) && !slices.ContainsFunc(shown.edits, e.isLike)
	}
	if slices.ContainsFunc(t.edits, isHidden) {
		t.settle()
	}
	return slices.ContainsFunc(t.edits, isHidden)
}
