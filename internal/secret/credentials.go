package secret

// A chart's values have no place that is set aside for secrets, and most charts put a password that they are
// given in a Secret. Unless the chart is rendered (sealed.go), only the key's name can tell.
// So it is with a program's settings. The password of a URL is one wherever it is written (urls.go).
//
// A string among those may be a whole file. If it is YAML or JSON, the rule for trees applies in it (held.go).
// Its text is scanned as well (assignments.go), for comments, templates and the other formats.

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/knit/knit/internal/tree"
)

// isCredential reports whether what is written for a credential is one, and not a switch or where to find one.
func isCredential(text string) bool {
	isMode := slices.Contains([]string{"enabled", "disabled", "required", "optional", "none"}, strings.ToLower(text))
	return !isTrivial(text) && !isMode && !variable().MatchString(text) && !location().MatchString(text) &&
		!namesSecret().MatchString(text)
}

// isTrivial reports whether a value is a switch or one character. Such a text is everywhere, and tells nothing.
func isTrivial(text string) bool {
	_, isSwitch := tree.OldBool(text)
	return len(text) <= 1 || isSwitch || text == "null" || tree.KindOf(text) == tree.Bool
}

// isWord reports whether a text is spelt as the name of a user or a host usually is.
func isWord(text string) bool { return plainWord().MatchString(text) }

// lazily returns a regular expression that is compiled on first use.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	// variable matches one of Flux, of a container, of a shell or of a template, with no default.
	variable = lazily(`^(\$\{\w+\}|\$\(\w+\)|\$[A-Z]+(_[A-Z]+)+|\{\{[^"{}]*\}\})$`)
	// expansion matches what a script or a program's own file gets from elsewhere, in quotes or not.
	expansion = lazily(`^(\$\{\w+\}|\$[A-Z_]{2,}\b|\$__\w+\{|\$[a-z]+[.-][a-z]|\{\w+\}$|\{\{[^"]*$|\$\()`)
	// code matches a tag, a call, or the rest of an operator.
	code = lazily(`^(![a-z_]+ |[a-z_.]+\((.*\)|$)|=+ )`)
	// location matches an absolute path, a file's URL, or the name of a resource in Google Cloud.
	// Base64 may start with a slash too, but has capitals.
	location = lazily(`^((/[a-z0-9_.-]+){2,}|file://(/[\w.-]+)+|projects/[\w-]+(/[a-zA-Z]+/[\w.-]+)+)$`)
	// namesSecret matches a block of settings that says which Secret has the credentials.
	namesSecret = lazily(`^\s*(\{\s*["#]|[\w-]+:\s)(?s:.*)[sS]ecret(Name|Ref)"?:`)
	plainWord   = lazily(`^[A-Za-z][a-z_.-]{0,19}$`)
)

// credentialsIn returns a mark for those in a string.
func credentialsIn(text string, p place) mark {
	if p == inDefinition {
		return mark{}
	}
	var m mark
	found := urlPasswordsIn(text)
	isOption := p == arguments && (strings.HasPrefix(text, "-") || !strings.ContainsAny(text, " \n")) // and not a script
	isFile := p == chartValues || p == settings || p == credential
	if isFile || isOption {
		assigned, hasName := assignedIn(text)
		options := optionValuesIn(text)
		found = slices.Concat(found, assigned, options)
		if isFile && (hasName || len(options) > 0) { // Most files have neither, and are spared the parser.
			held, within := heldIn(text, p)
			found = append(found, held...)
			m = within
		}
	}
	for _, password := range found {
		value := text[password.start:password.end]
		isCode := !password.isLiteral && !isOption && code().MatchString(value)
		isComputed := p != chartValues && (isCode || expansion().MatchString(value))
		if isCredential(value) && !isComputed {
			m = m.plus(password.markIn(text))
		}
	}
	return m
}

// A password is where one may be written in a text.
type password struct {
	start, end int
	isLiteral  bool // it is in quotes or in a URL, and so is no code
}

// markIn returns the mark that hides the password. It is hidden all over the text, unless it is short or a word:
// the gap in `user=postgres` would tell it. Such a one is known by the words that lead up to it.
func (p password) markIn(text string) mark {
	value := text[p.start:p.end]
	if len(value) >= minPiece && !isWord(value) {
		return markIn(text, value)
	}
	const mostWords = 8
	isGap := func(r rune) bool { return !unicode.IsLetter(r) }
	before := text[:p.start]
	for range mostWords {
		before = strings.TrimRightFunc(strings.TrimRightFunc(before, isGap), unicode.IsLetter)
		if phrase := text[len(before):p.end]; len(phrase) >= minPiece && strings.Count(text, phrase) == 1 {
			break
		}
	}
	phrase := text[len(before):p.end]
	m := markIn(text, phrase)
	m.leads = map[string]int{phrase: p.start - len(before)}
	return m
}
