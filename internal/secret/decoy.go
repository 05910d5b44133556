package secret

// A chart may cut a secret value up, or encode it in any way, so no search finds all that it makes of one.
// Instead it is rendered once more, with a decoy in place of each such value. Whatever it then prints as before
// does not depend on them, and the rest is secret. A decoy has other letters and digits, and the same length,
// case and punctuation, so that the chart takes it apart in the same way.

import (
	"encoding/base64"
	"slices"
	"strings"
	"unicode"

	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
)

// A decoy is what a chart prints without the secret values that it is given.
type decoy struct {
	lines map[keyedLine]bool
	keys  map[string]bool // nil if the chart refuses every decoy
	given *valueSet
	// joined is the given values, in small letters.
	joined string
}

// A keyedLine is a line of a scalar, and the nearest key above that.
type keyedLine struct{ key, text string }

// decoyFor returns that of the chart or the template which a step has rendered, or nil if it is given nothing secret.
func (f *Finder) decoyFor(step *object.Step) *decoy {
	if step.Op != object.OpChart && step.Op != object.OpTemplate {
		return nil
	}
	d, known := f.decoys[step]
	if known {
		return d
	}
	if source := f.sourceOf(step); source.Values != nil {
		d = f.newDecoy(source)
	}
	f.decoys[step] = d
	return d
}

// sourceOf returns what a step has rendered. It has no values if that is not known.
func (f *Finder) sourceOf(step *object.Step) target.Source {
	if recipe := step.Recipe; recipe != nil {
		return target.Source{At: step.At, Values: recipe.Values(), MakeWith: recipe.MakeWith}
	}
	if f.target != nil {
		for _, source := range slices.Backward(f.target.Sources) {
			if source.At == step.At && source.MakeWith != nil {
				return source
			}
		}
	}
	return target.Source{}
}

func (f *Finder) newDecoy(source target.Source) *decoy {
	inputs := New(nil, nil, nil)
	if t := f.target; t != nil && t.Object != nil {
		inputs.target = t.Parent
		inputs.read(t.Object)
	}
	change{Finder: inputs, search: []*valueSet{f.appValues()}}.follow(nil, source.Values, chartValues)
	var given []string
	disguised := func(spare func(text string) bool) *tree.Node {
		return source.Values.RewriteScalars(func(n *tree.Node) *tree.Node {
			m := inputs.markOf(n)
			if !m.isSet() || n.IsNil() || n.Kind == tree.Bool || spare(n.Text) {
				return n
			}
			if n.Kind != tree.String {
				given = append(given, n.Text)
				return tree.NewPlain(strings.Map(nextDigit, n.Canonical()), n.Pos)
			}
			return n.WithString(m.apply(n.Text, func(piece string) string {
				given = append(given, piece)
				return disguise(piece)
			}), n.Pos)
		})
	}
	values := disguised(func(string) bool { return false })
	if len(given) == 0 {
		return nil
	}
	d := &decoy{given: newValueSet(given), joined: strings.ToLower(strings.Join(given, "\n"))}
	roots, err := source.MakeWith(values)
	if err != nil {
		// The chart may take only some words for a setting. Those are still searched for.
		isWord := func(text string) bool { return !strings.ContainsFunc(text, isNoLetter) }
		roots, err = source.MakeWith(disguised(isWord))
	}
	if err == nil {
		d.lines = map[keyedLine]bool{}
		d.keys = map[string]bool{}
		d.add("", tree.NewList(source.At, roots...))
	}
	return d
}

func isNoLetter(r rune) bool { return !unicode.IsLetter(r) }

func (d *decoy) add(key string, n *tree.Node) {
	for _, entry := range n.Entries() {
		d.keys[entry.Key] = true
		d.add(entry.Key, entry.Value)
	}
	for _, item := range n.Elements() {
		d.add(key, item)
	}
	for line := range strings.Lines(n.Str()) {
		d.lines[keyedLine{key: key, text: strings.TrimSpace(line)}] = true
	}
}

// find returns a mark for what the chart has printed only with the true values.
func (d *decoy) find(key, text string) mark {
	switch {
	case key == "kind" || key == "apiVersion":
		return d.given.find(text)
	case d.keys == nil && (key == "name" || key == "namespace"):
		return d.findKey(text)
	}
	var m mark
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line == "" || d.lines[keyedLine{key: key, text: line}] {
			continue
		}
		copies := d.given.findWords(line)
		switch {
		case !copies.whole && d.lines[keyedLine{key: key, text: copies.apply(line, disguise)}]:
			m = m.plus(copies)
		case line == text:
			return mark{whole: true}
		default:
			m = m.plus(markIn(text, line))
		}
	}
	return m
}

// findKey is find for a key or a name. Without those a report says nothing at all,
// so where the chart has refused the decoys, only a copy or a piece of a value is hidden.
func (d *decoy) findKey(key string) mark {
	if d.keys != nil {
		return mark{whole: !d.keys[key]}
	}
	const shortest = 4
	lower := strings.ToLower(key)
	for end := shortest; end <= len(lower); end++ {
		if strings.Contains(d.joined, lower[end-shortest:end]) {
			return mark{whole: true}
		}
	}
	return d.given.find(key)
}

// disguise returns the decoy for a text. That of base64 is base64 too, since the chart may decode it.
func disguise(text string) string {
	decoded, ok := decode(text)
	if ok && len(decoded) >= minPiece && base64.StdEncoding.EncodeToString([]byte(decoded)) == text {
		return base64.StdEncoding.EncodeToString([]byte(strings.Map(nextCharacter, decoded)))
	}
	return strings.Map(nextCharacter, text)
}

func nextCharacter(r rune) rune {
	switch {
	case r == 'z' || r == 'Z':
		return r - ('z' - 'a')
	case unicode.IsLetter(r):
		return r + 1
	}
	return nextDigit(r)
}

// nextDigit gives no zero, which would make a number octal.
func nextDigit(r rune) rune {
	if '0' <= r && r <= '9' {
		return '1' + (r-'0')%9
	}
	return r
}
