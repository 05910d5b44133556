package secret

// These tell a password by what stands beside it: the option before it, or the path of a JSON patch.

import (
	"slices"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/tree"
)

// An optionList is the place of a list with an option such as `--password`, whose value is the next item.
type optionList struct {
	role role
	list *tree.Node
}

func (l optionList) below(string) place { return l }

func (l optionList) of(item *tree.Node) place {
	i := slices.Index(l.list.Items, item)
	if i > 0 && isPasswordOption(l.list.Items[i-1].Str()) && isOptionValue(item.Str()) {
		return credential
	}
	return l.role.below("").of(item)
}

func hasPasswordOption(list *tree.Node) bool {
	return slices.ContainsFunc(list.Elements(), func(item *tree.Node) bool { return isPasswordOption(item.Str()) })
}

func isPasswordOption(word string) bool {
	return strings.HasPrefix(word, "-") && !strings.ContainsAny(word, "= ") && diag.NamesCredential(word)
}

// isOptionValue reports whether an argument is not the next option, as it is after a switch such as `--use-token`.
func isOptionValue(word string) bool { return word != "" && !option().MatchString(word) }

// optionValuesIn returns the word after each such option in a text. It is empty unless a space leads up to it.
func optionValuesIn(text string) (found []password) {
	for start := range len(text) {
		if text[start] != '-' || start > 0 && strings.IndexByte(" \t\n\"'[,", text[start-1]) < 0 {
			continue
		}
		rest := strings.TrimLeftFunc(text[start:], isInKey)
		if !isPasswordOption(text[start : len(text)-len(rest)]) {
			continue
		}
		end := len(text) - len(rest)
		value := password{start: end, end: end}
		if match := nextWord().FindStringSubmatchIndex(rest); match != nil && isOptionValue(rest[match[2]:match[3]]) {
			value = password{start: end + match[2], end: end + match[3]}
			if inside, ok := quotedAt(text, value.start); ok {
				value = inside
			}
		}
		found = append(found, value)
	}
	return found
}

var (
	option       = lazily(`^(--[a-zA-Z][\w.-]*|-[a-z][a-z.-]*|-[A-Z]|-[DX][\w.:+-]+)([=;]|$)`)
	nextWord     = lazily(`^ +(\{\{.*?\}\}|[^\s#]\S*)`)
	itemValue    = lazily(`/\d+/value$`)
	argumentPath = lazily(`([aA]rgs|/command)/(\d+|-)$`)
)

// mayPatchCredential reports whether a map is an operation of a JSON patch whose value may be a password.
// A path that gives an item by its index does not show the name of the variable or of the option. The diff of the
// patched object does, and has the value if it is no secret.
func mayPatchCredential(n *tree.Node) bool {
	if n.Get("op") == nil {
		return false
	}
	path := n.Get("path").Str()
	return mayLeadToCredential(path) || isArgumentPath(path) && isOptionValue(n.Get("value").Str())
}

func mayLeadToCredential(path string) bool {
	return diag.NamesCredential(strings.TrimSuffix(path, "/value")) || itemValue().MatchString(path)
}

func isArgumentPath(path string) bool { return argumentPath().MatchString(path) }
