package secret

import (
	"fmt"
	"slices"
	"strings"

	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/yaml"
)

// markIn returns the mark for a text that holds pieces. If one is short, or is not there as it was, all is hidden.
func markIn(text string, pieces ...string) mark {
	for _, piece := range pieces {
		if len(piece) < minPiece || !strings.Contains(text, piece) {
			return mark{whole: true}
		}
	}
	return mark{pieces: pieces}
}

func (m mark) plus(more mark) mark {
	switch {
	case m.whole || more.whole:
		return mark{whole: true}
	case len(more.pieces) == 0:
		return m
	}
	pieces := slices.Concat(m.pieces, more.pieces)
	slices.Sort(pieces)
	leads := map[string]int{}
	for _, from := range [...]mark{m, more} {
		for _, piece := range from.pieces {
			// What leads up to one secret may be part of another.
			if lead, has := leads[piece]; !has || from.leads[piece] < lead {
				leads[piece] = from.leads[piece]
			}
		}
	}
	return mark{pieces: slices.Compact(pieces), leads: leads}
}

// apply returns text with a token in place of each secret part.
func (m mark) apply(text string, token func(string) string) string {
	if m.whole {
		return token(text)
	}
	return replaceSpans(text, token, func(add func(start, end int)) {
		for _, piece := range m.pieces {
			for from := 0; ; from++ {
				i := strings.Index(text[from:], piece)
				if i < 0 {
					break
				}
				from += i
				add(from+m.leads[piece], from+len(piece))
			}
		}
	})
}

// replaceSpans puts a token in place of each span of text that spans adds. Spans that overlap count as one.
func replaceSpans(text string, token func(string) string, spans func(add func(start, end int))) string {
	type span struct{ start, end int }
	var all []span
	spans(func(start, end int) { all = append(all, span{start: start, end: end}) })
	if len(all) == 0 {
		return text
	}
	slices.SortFunc(all, func(a, b span) int { return a.start - b.start })
	var b strings.Builder
	done := 0
	for len(all) > 0 {
		joined := all[0]
		for len(all) > 0 && all[0].start < joined.end {
			joined.end = max(joined.end, all[0].end)
			all = all[1:]
		}
		b.WriteString(text[done:joined.start] + token(text[joined.start:joined.end]))
		done = joined.end
	}
	return b.String() + text[done:]
}

// IsMasked reports whether a scalar of a masked tree has a hidden part.
func IsMasked(n *tree.Node) bool {
	_, rest, _ := strings.Cut(n.Str(), "(hidden ")
	return rest != "" && '1' <= rest[0] && rest[0] <= '9'
}

// numbers gives each secret value a number as it meets it, so a changed one shows as changed, and nothing else of it.
type numbers map[string]int

func (n numbers) token(value string) string {
	if n[value] == 0 {
		n[value] = len(n) + 1
	}
	return fmt.Sprintf("(hidden %d)", n[value])
}

func (n numbers) replace(value *tree.Node) *tree.Node {
	return tree.NewString(n.token(string(yaml.AppendJSON(nil, value))), value.Pos)
}

// withKeys returns a map without what is secret in its keys.
func (f *Finder) withKeys(n *tree.Node, tokens numbers) *tree.Node {
	isSecret := func(entry tree.Field) bool { return f.keys[entry.Key].isSet() }
	if len(f.keys) == 0 || !slices.ContainsFunc(n.Fields, isSecret) {
		return n
	}
	fields := slices.Clone(n.Fields)
	for i := range fields {
		fields[i].Key = f.keys[fields[i].Key].apply(fields[i].Key, tokens.token)
	}
	return n.WithFields(fields)
}

// Masker returns a function that gives any tree of o, such as a revision's, with a numbered token in place
// of each value that has a secret part. What two trees share, their masked forms share too.
func (f *Finder) Masker(o *object.Object) func(*tree.Node) *tree.Node {
	done := map[*tree.Node]*tree.Node{}
	var mask func(string, *tree.Node) *tree.Node
	mask = func(_ string, n *tree.Node) *tree.Node {
		if done[n] == nil && f.markOf(n).isSet() {
			done[n] = f.tokens.replace(n)
		} else if done[n] == nil {
			done[n] = f.withKeys(n.Rewrite(mask), f.tokens)
		}
		return done[n]
	}
	return func(root *tree.Node) *tree.Node {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.read(o)
		if len(done) == 0 {
			f.readSealed(o)
		}
		if len(f.scalars)+len(f.keys) == 0 {
			return root
		}
		return mask("", root)
	}
}

// A Side is an object as one of two builds printed it. The zero Side is one that the build lacks.
type Side struct {
	Finder *Finder
	Object *object.Object // nil if the Finder is OfOutput
	Root   *tree.Node
}

// MaskBoth returns the two sides of an object with "(hidden 1)", "(hidden 2)" and so on in place of secret
// values. Equal values get one number. A field that is secret on one side is hidden on both.
// The Finder of a side is needed even if that build lacks the object.
func MaskBoth(before, after Side) (maskedBefore, maskedAfter *tree.Node) {
	p := pairing{marks: map[*tree.Node]mark{}, tokens: numbers{}}
	before.collect(p.marks)
	after.collect(p.marks)
	p.searchOutput(before, after)
	p.searchOutput(after, before)
	if len(p.marks) > 0 {
		p.share(before.Root, after.Root)
	}
	return p.mask(before), p.mask(after)
}

// collect adds the marks of the side's nodes.
func (s Side) collect(marks map[*tree.Node]mark) {
	if s.Root == nil {
		return
	}
	f := s.Finder
	f.mu.Lock()
	defer f.mu.Unlock()
	if s.Object != nil {
		f.read(s.Object)
		f.readSealed(s.Object)
	} else {
		kind := s.Root.Get("kind").Str()
		change{Finder: f}.follow(nil, s.Root, placeOfRoot(kind, kind == "Secret"))
	}
	var visit func(n *tree.Node)
	visit = func(n *tree.Node) {
		if m := f.markOf(n); m.isSet() {
			marks[n] = marks[n].plus(m)
			return
		}
		for i := range n.Len() {
			visit(n.Child(i))
		}
	}
	if len(f.scalars) > 0 {
		visit(s.Root)
	}
}

// A pairing is the secret nodes of both sides of an object.
type pairing struct {
	marks  map[*tree.Node]mark
	tokens numbers
}

// searchOutput looks for the secret values of both builds in what only another program has printed.
func (p pairing) searchOutput(s, other Side) {
	if s.Root == nil || s.Object != nil {
		return
	}
	sets := append(s.Finder.allValues(), other.Finder.allValues()...)
	var visit func(key string, theirs, n *tree.Node)
	visit = func(_ string, theirs, n *tree.Node) {
		switch {
		case p.marks[n].whole || n.IsEmpty():
		case !n.IsScalar():
			eachPair(theirs, n, visit)
		case other.Object == nil || !tree.Equal(theirs, n):
			for _, values := range sets {
				if m := values.find(n.Text); m.isSet() {
					p.marks[n] = p.marks[n].plus(m)
				}
			}
		}
	}
	visit("", other.Root, s.Root)
}

// share gives the two values of each field one mark.
func (p pairing) share(before, after *tree.Node) {
	if before == nil || after == nil || before == after {
		return
	}
	m := p.marks[before].plus(p.marks[after])
	if !m.isSet() {
		eachPair(before, after, func(_ string, old, child *tree.Node) { p.share(old, child) })
		return
	}
	for _, n := range [...]*tree.Node{before, after} {
		if n.IsScalar() || m.whole {
			p.marks[n] = m
		}
	}
}

func (p pairing) mask(s Side) *tree.Node {
	if s.Root == nil {
		return nil
	}
	s.Finder.mu.Lock()
	defer s.Finder.mu.Unlock()
	if len(p.marks)+len(s.Finder.keys) == 0 {
		return s.Root
	}
	var visit func(string, *tree.Node) *tree.Node
	visit = func(_ string, n *tree.Node) *tree.Node {
		switch m := p.marks[n]; {
		case n.IsEmpty():
			return n
		case m.whole:
			return p.tokens.replace(n)
		case m.isSet():
			if text := m.apply(n.Text, p.tokens.token); text != n.Text {
				return n.WithString(text, n.Pos)
			}
		}
		return s.Finder.withKeys(n.Rewrite(visit), p.tokens)
	}
	return visit("", s.Root)
}
