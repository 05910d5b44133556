package secret

import (
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/yaml"
)

// heldIn applies the rule for trees to the YAML or JSON that a string holds, if it holds any.
// It returns the scalars that are passwords, and a mark for the passwords within other scalars.
func heldIn(text string, p place) (found []password, within mark) {
	if p == credential {
		p = settings
	}
	// That name makes the parser try JSON, and then YAML.
	file := &diag.File{Path: "held.json", Text: []byte(text)}
	docs, _ := yaml.Parse(file) // What does not parse has been scanned.
	f := New(nil, nil, nil)
	for _, doc := range docs {
		if doc.Is(tree.Map) || doc.Is(tree.List) {
			change{Finder: f}.follow(nil, doc, p)
		}
	}
	lineEnds := []int{0}
	for line := range strings.Lines(text) {
		lineEnds = append(lineEnds, lineEnds[len(lineEnds)-1]+len(line))
	}
	for scalar, m := range f.scalars {
		line := min(max(int(scalar.at.Line), 1), len(lineEnds)-1)
		start := strings.LastIndex(text[:lineEnds[line]], scalar.at.Rest())
		written, ok := writtenAt(text, max(start, 0), scalar.text)
		if !ok {
			return nil, mark{whole: true}
		}
		if m.whole {
			found = append(found, written)
			continue
		}
		spelt := text[written.start:written.end]
		inner := m.asWritten(spelt)
		if inner.whole {
			inner = markIn(text, spelt)
		}
		within = within.plus(inner)
	}
	return found, within
}

// writtenAt returns where a scalar that starts at an offset is spelt out. Without quotes, it has the same words.
func writtenAt(text string, offset int, scalar string) (written password, ok bool) {
	if inside, ok := quotedAt(text, offset); ok {
		return inside, true
	}
	written = password{start: offset, end: offset}
	if header, below, _ := strings.Cut(text[offset:], "\n"); blockHeader().MatchString(strings.TrimSpace(header)) {
		first := len(text) - len(strings.TrimLeft(below, " \t\r\n"))
		written = password{start: first, end: first, isLiteral: true}
	}
	for word := range strings.FieldsSeq(scalar) {
		i := strings.Index(text[written.end:], word)
		if i < 0 {
			return password{}, false
		}
		written.end += i + len(word)
	}
	return written, true
}

// asWritten returns the mark of a scalar's pieces for how it is spelt, which may indent its lines or escape them.
func (m mark) asWritten(written string) mark {
	if !markIn(written, m.pieces...).whole {
		return m
	}
	var lines []string
	for line := range strings.Lines(strings.Join(m.pieces, "\n")) {
		lines = append(lines, strings.TrimSpace(line))
	}
	spelt := markIn(written, lines...)
	spelt.leads = m.leads
	return spelt
}
