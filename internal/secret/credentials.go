package secret

// A chart's values have no place that is set aside for secrets, and most charts put a password that they are
// given in a Secret. Unless the chart is rendered (sealed.go), only the key's name can tell.
// So it is with a program's settings. The password of a URL is one wherever it is written.

import (
	"cmp"
	"iter"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/tree"
)

// isCredential reports whether what is written for a credential is one, and not a switch, a variable or a path.
func isCredential(text string) bool {
	return !isTrivial(text) && !variable().MatchString(text) && !filePath().MatchString(text)
}

// isTrivial reports whether a value is a switch or one character. Such a text is everywhere, and tells nothing.
func isTrivial(text string) bool {
	_, isSwitch := tree.OldBool(text)
	return len(text) <= 1 || isSwitch || text == "null" || tree.KindOf(text) == tree.Bool
}

var (
	// variable matches one of Flux, of a container or of a template, with no default.
	variable = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\$\{\w+\}|\$\(\w+\)|\{\{[^"{}]*\}\})$`)
	})
	// computed matches what a script or a program's own file gets from elsewhere.
	computed = sync.OnceValue(func() *regexp.Regexp {
		const (
			variables = `\$\{\w+\}|\$[A-Z_]{2,}\b|\$__\w+\{|\$[a-z]+[.-][a-z]|\{\w+\}$|\{\{[^"]*$`
			code      = `\$\(|![a-z_]+ |[a-z_.]+\(|=` // a command, a tag, a call, or the rest of an operator
		)
		return regexp.MustCompile("^(" + variables + "|" + code + ")")
	})
	// leadingValue matches a quoted text, or else the rest of a line.
	leadingValue = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:"((?:[^"\\]|\\.)*)"|'((?:[^']|'')*)'|([^\r\n]*))`)
	})
	// urlPassword also matches an image's tag, and then its digest.
	urlPassword = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`://[^\s/:@]*:([^\s/]+)@(sha256:)?`)
	})
	// filePath matches an absolute one. Base64 may start with a slash too, but has capitals.
	filePath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(/[a-z0-9_.-]+){2,}$`) })
)

// A sourceLine is a line of a file.
type sourceLine struct {
	path   string
	number int32
}

// markCredentials marks a scalar that is or holds passwords.
func (f *Finder) markCredentials(n *tree.Node, m mark) {
	if !m.isSet() {
		return
	}
	f.markScalar(n, m)
	if n.Pos.File != nil {
		line := sourceLine{path: n.Pos.File.Path, number: n.Pos.Line}
		f.credentials[line] = append(f.credentials[line], n.Text)
	}
}

// credentialsIn returns a mark for those in a string. Among settings or a chart's values it may be a whole file.
// It goes by the text, since that is often a template, which does not parse.
func credentialsIn(text string, p place) mark {
	if p == inDefinition {
		return mark{}
	}
	found := urlPasswordsIn(text)
	isOption := p == arguments && !strings.ContainsAny(text, " \n") // and not a script
	if p == chartValues || p == settings || isOption {
		found = append(found, assignedIn(text)...)
	}
	var pieces []string
	for _, password := range found {
		switch {
		case !isCredential(password.text), p != chartValues && computed().MatchString(password.text):
		case p != chartValues && len(password.text) < minPiece && strings.Contains(text, "\n"):
			// One short word must not cost a reviewer a whole file.
			pieces = append(pieces, password.phrase)
		default:
			pieces = append(pieces, password.text)
		}
	}
	return markIn(text, pieces...)
}

// A password is a part of a text, and the phrase that it ends.
type password struct{ text, phrase string }

func urlPasswordsIn(text string) (found []password) {
	if !strings.Contains(text, "://") || !strings.Contains(text, "@") {
		return nil
	}
	for _, match := range urlPassword().FindAllStringSubmatch(text, -1) {
		if isImage := match[2] != ""; !isImage {
			found = append(found, password{text: match[1], phrase: match[0]})
		}
	}
	return found
}

// assignedIn returns what a text gives to the keys whose names tell of a password.
func assignedIn(text string) (found []password) {
	isNamed := false // the last `name` or `path` is that of a credential, as in a parameter or a JSON patch
	for a := range assignments(text) {
		key := a.key
		isName := key == "name" || key == "path"
		if !isName && !diag.NamesCredential(key) && (key != "value" || !isNamed) {
			continue
		}
		leading := leadingValue().FindStringSubmatch(text[a.valueStart:])
		value := strings.TrimSpace(strings.Join(leading[1:], ""))
		end := a.valueStart + len(leading[0])
		switch {
		case isName:
			name, _, _ := strings.Cut(value, ",")
			isNamed = diag.NamesCredential(name)
		case value == "":
			isNamed = true // It may be a map with a `value`.
		case value[0] == '|' || value[0] == '>':
			column := a.start - strings.LastIndexByte(text[:a.start], '\n') - 1
			block := blockBelow(text[end:], column)
			value = cmp.Or(strings.TrimSpace(block), value)
			found = append(found, password{text: value, phrase: text[a.start:end] + block})
		case value != "{}" && value != "[]":
			found = append(found, password{text: value, phrase: text[a.start:end]})
		}
	}
	return found
}

// An assignment is a key of YAML, JSON, an env file or `--set`, with where it and its value start in a text.
type assignment struct {
	key               string
	start, valueStart int
}

// assignments yields those of a text. A regular expression takes too long over a large dashboard.
func assignments(text string) iter.Seq[assignment] {
	isInKey := func(r rune) bool {
		return r < utf8.RuneSelf && isAlphanumeric(byte(r)) || strings.ContainsRune("_./-", r)
	}
	return func(yield func(assignment) bool) {
		for i := range len(text) {
			if text[i] != ':' && text[i] != '=' {
				continue
			}
			head := strings.TrimRight(strings.TrimRight(text[:i], " \t"), `"'`)
			start := len(strings.TrimRightFunc(head, isInKey))
			valueStart := len(text) - len(strings.TrimLeft(text[i+1:], " \t"))
			if start < len(head) && !yield(assignment{key: head[start:], start: start, valueStart: valueStart}) {
				return
			}
		}
	}
}

// blockBelow returns the lines at the start of a text that are blank, or are indented past a column.
func blockBelow(text string, column int) string {
	size := 0
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" && len(line)-len(strings.TrimLeft(line, " \t")) < column+1 {
			break
		}
		size += len(line)
	}
	return text[:size]
}
