package secret

import (
	"cmp"
	"slices"
	"strings"

	"github.com/knit/knit/internal/fieldpath"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
)

// A reading is a revision, as part of an object that at some time is a Secret or never is.
type reading struct {
	revision *object.Object
	isSecret bool
}

// read marks the secret values in all the revisions of o.
func (f *Finder) read(o *object.Object) {
	isSecret := o.IsSecret()
	var unread []*object.Object
	for rev := range o.History() {
		if f.seen[reading{revision: rev, isSecret: isSecret}] {
			break
		}
		unread = append(unread, rev)
	}
	for _, rev := range slices.Backward(unread) {
		f.seen[reading{revision: rev, isSecret: isSecret}] = true
		var before *tree.Node
		if rev.Prev != nil {
			before = rev.Prev.Root
		}
		if before != rev.Root {
			f.changeBy(rev).follow(before, rev.Root, placeOfRoot(rev.Kind, isSecret))
		}
	}
}

// mayHoldCopies reports whether a secret value may have come into o from another place.
func (f *Finder) mayHoldCopies(o *object.Object) bool {
	for rev := range o.History() {
		if len(rev.Step.Sources) > 0 || rev.Step.Op == object.OpTransformer || rev.Step.JSONPatch != nil {
			return true
		}
	}
	return !f.appValues().isEmpty()
}

// A source is a secret value that a step copies.
type source struct {
	variable string   // that has the value, if any
	texts    []string // the scalars in it; none if it cannot be traced
	pieces   []string // what is secret in those
}

// secretSources returns those of a step's sources that are secret.
func (f *Finder) secretSources(step *object.Step) []source {
	found, known := f.sources[step]
	if known || len(step.Sources) == 0 {
		return found
	}
	for _, s := range step.Sources {
		if s.Object == nil {
			continue
		}
		root := s.Object.Annotated()
		route, traced := fieldpath.Find(root, s.Path)
		if !traced {
			found = append(found, source{variable: s.Var})
			continue
		}
		f.read(s.Object)
		copied := source{variable: s.Var}
		route.Follow(root).RewriteScalars(func(n *tree.Node) *tree.Node {
			copied.add(n, f.markOf(n), s.Cut)
			return n
		})
		if len(copied.texts) > 0 {
			found = append(found, copied)
		}
		for _, piece := range copied.pieces {
			f.copied[piece] = true
		}
	}
	f.sources[step] = found
	return found
}

func (s *source) add(n *tree.Node, m mark, cut object.Cut) {
	switch {
	case !m.isSet():
	case cut != object.Cut{}:
		s.texts = append(s.texts, cut.Piece)
		s.pieces = append(s.pieces, cut.Piece)
	case m.whole:
		s.texts = append(s.texts, n.Text)
		s.pieces = append(s.pieces, n.Text)
	default:
		s.texts = append(s.texts, n.Text)
		s.pieces = append(s.pieces, m.pieces...)
	}
}

// A change is one step's work on one object.
type change struct {
	*Finder
	sources []source
	search  []*valueSet // what may be in the step's output without a source to say so
	decoy   *decoy      // if the step is a chart that is given secret values
	key     string      // the nearest above the node that is followed
}

func (f *Finder) changeBy(rev *object.Object) change {
	c := change{Finder: f, sources: f.secretSources(rev.Step), decoy: f.decoyFor(rev.Step)}
	if rev.Step.Op == object.OpTransformer {
		c.search = append(c.search, f.ownValues(), f.copiedValues())
	}
	// What a manifest in the repository spells out is no copy of anything.
	isManifest := rev.Prev == nil && rev.Step.Op == object.OpResource
	if f.target != nil && (!isManifest || f.target.Kind == target.Release) {
		c.search = append(c.search, f.appValues())
	}
	return c
}

// follow marks what is secret in after, which has taken the place of before, if that is not nil.
func (c change) follow(before, after *tree.Node, given place) {
	if before == after || after.IsEmpty() {
		return
	}
	p := given.of(after)
	switch {
	case p == secretValue:
		c.markAll(after)
	case p == credential && after.IsScalar() && isCredential(after.Text):
		c.markCredentials(after, mark{whole: true})
	case after.IsScalar():
		c.markScalar(after, c.scalar(before, after, p))
		c.markCredentials(after, credentialsIn(after.Text, p))
	case c.markOf(before).isSet(), before.IsScalar() && c.substitutes(before.Text):
		c.markAll(after) // A variable's value has been read as a map or a list.
	default:
		if before != nil && given.of(before) != p { // What it shares with before may have become secret.
			change{Finder: c.Finder}.follow(nil, after, given)
		}
		eachPair(before, after, func(key string, old, child *tree.Node) {
			if old == nil && key != "" {
				c.markKey(key)
			}
			below := c
			below.key = cmp.Or(key, c.key)
			below.follow(old, child, p.below(key))
		})
	}
}

// eachPair visits each child of after, with the child of before that it stands for, or nil.
func eachPair(before, after *tree.Node, visit func(key string, old, child *tree.Node)) {
	find := before.Finder()
	for _, f := range after.Entries() {
		var old *tree.Node
		if i := find(f.Key); i >= 0 {
			old = before.Child(i)
		}
		visit(f.Key, old, f.Value)
	}
	if !after.Is(tree.List) {
		return
	}
	name := func(item *tree.Node) string { return item.Str() + item.Get("name").Str() }
	for i, partner := range tree.PairItems(before.Elements(), after.Items, name) {
		var old *tree.Node
		if partner >= 0 {
			old = before.Child(partner)
		}
		visit("", old, after.Items[i])
	}
}

// scalar returns what is secret in a scalar that is not secret for its place.
func (c change) scalar(before, after *tree.Node, p place) mark {
	// A step may change only a part of a value, so a field that has held a secret stays hidden.
	m := c.markOf(before)
	if before.IsScalar() && before.Text == after.Text {
		return m
	}
	if holdsSecret(after.Text) {
		return mark{whole: true}
	}
	m = markIn(after.Text, c.withoutReplaced(m.pieces, before, after, p)...).plus(mark{whole: m.whole})
	if c.decoy != nil {
		m = m.plus(c.decoy.find(c.key, after.Text))
	}
	for _, values := range c.search {
		m = m.plus(values.find(after.Text))
		if after.Kind != tree.String && values.find(after.Canonical()).isSet() {
			return mark{whole: true} // A number is printed in another spelling.
		}
	}
	// A variable has one source for each form in which it is used, and this text need not use all.
	lost := map[string]bool{}
	for _, s := range c.sources {
		isIn := slices.ContainsFunc(s.texts, func(text string) bool { return strings.Contains(after.Text, text) })
		switch {
		case s.variable != "" && before != nil && !hasWord(before.Str(), s.variable):
		case isIn:
			m = m.plus(markIn(after.Text, s.pieces...))
			lost[s.variable] = false
		case before != nil || len(s.texts) == 0:
			// It was escaped or converted. A new field without it is only on the way to the copy.
			if _, known := lost[s.variable]; !known {
				lost[s.variable] = true
			}
		}
	}
	for _, isLost := range lost {
		m.whole = m.whole || isLost
	}
	return m
}

// withoutReplaced takes the secret pieces of before, and drops the passwords that were only written there and are gone.
// Else a file that an overlay replaces would be hidden whole, for the placeholder in the base's.
func (c change) withoutReplaced(pieces []string, before, after *tree.Node, p place) []string {
	if len(pieces) == 0 {
		return nil
	}
	written := credentialsIn(before.Text, p).pieces
	return slices.DeleteFunc(slices.Clone(pieces), func(piece string) bool {
		return slices.Contains(written, piece) && !c.copied[piece] && !strings.Contains(after.Text, piece)
	})
}

// substitutes reports whether the step puts a secret value into text.
func (c change) substitutes(text string) bool {
	return slices.ContainsFunc(c.sources, func(s source) bool { return s.variable != "" && hasWord(text, s.variable) })
}

// markKey looks at a key that the step has added. Only a variable or a chart can put a value there.
func (c change) markKey(key string) {
	var m mark
	for _, s := range c.sources {
		for _, piece := range s.pieces {
			if s.variable != "" && piece != "" && strings.Contains(key, piece) {
				m = m.plus(markIn(key, piece))
			}
		}
	}
	if c.app != nil && slices.Contains(c.search, c.app) {
		m = m.plus(c.app.findWords(key))
	}
	if c.decoy != nil && !m.isSet() {
		m = c.decoy.findKey(key)
	}
	if m.isSet() {
		c.keys[key] = c.keys[key].plus(m)
	}
}
