package secret

// A message quotes a line of a file, which may have a password that is not in a Secret.

import (
	"slices"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/tree"
)

// markCredentials marks a scalar that is or holds passwords.
func (f *Finder) markCredentials(n *tree.Node, m mark) {
	if m.isSet() {
		f.markScalar(n, m)
		f.credentials[writing{at: n.Pos, text: n.Text}] = m
	}
}

// hasCredentialOn reports whether a message would quote a line with such a password.
func (f *Finder) hasCredentialOn(at diag.Pos) bool {
	if at.File == nil || !mayHaveCredential(at) || at.Hidden() {
		return false
	}
	line := strings.TrimSpace(at.File.Line(int(at.Line)))
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, o := range f.objects {
		f.read(o)
	}
	for scalar, m := range f.credentials {
		if scalar.startsOn(at) || m.touches(scalar.text, line) {
			return true
		}
	}
	return false
}

// startsOn reports whether the scalar's text starts on a line. That of a block starts on the next.
func (w writing) startsOn(at diag.Pos) bool {
	isThere := w.at.File != nil && w.at.File.Path == at.File.Path && w.at.Line == at.Line
	return isThere && !blockHeader().MatchString(w.at.Rest())
}

// touches reports whether a line is part of a text, and is not there as it was once the text is masked.
func (m mark) touches(text, line string) bool {
	masked := m.apply(text, func(string) string { return Hidden })
	return line != "" && strings.Count(masked, line) < strings.Count(text, line)
}

// mayHaveCredential goes by a line and by those that may name its value: the one above, and those that it is
// indented under. That spares most messages a reading of all the objects.
func mayHaveCredential(at diag.Pos) bool {
	number := int(at.Line)
	line := at.File.Line(number)
	if strings.Contains(line, "://") && strings.Contains(line, "@") || mentionsCredential(line) {
		return true
	}
	hasOwnKey := strings.Contains(line, ": ") // It is then named from above only if it is part of a block.
	if !hasOwnKey && mentionsCredential(at.File.Line(number-1)) {
		return true
	}
	for depth := indentOf(line); number > 1 && depth > 0; number-- {
		above := at.File.Line(number - 1)
		if indentOf(above) >= depth || strings.TrimSpace(above) == "" {
			continue
		}
		if (!hasOwnKey || strings.ContainsAny(above, "|>")) && mentionsCredential(above) {
			return true
		}
		depth = indentOf(above)
	}
	return false
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func mentionsCredential(line string) bool {
	words := strings.FieldsFunc(line, func(r rune) bool { return !isInKey(r) })
	return slices.Contains(words, "value") || slices.ContainsFunc(words, diag.NamesCredential)
}
