package check

import (
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/tree"
)

// A spot is a node of an object, with what is around it.
type spot struct {
	*tree.Node
	holder      *tree.Node // the nearest map above
	key, parent string     // in holder, and above it
	route       tree.Route // valid only during the visit
}

// walk visits root and, wherever visit returns true, the nodes below.
func walk(root *tree.Node, visit func(spot) bool) {
	spot{Node: root, route: make(tree.Route, 0, 16)}.walk(visit)
}

func (s spot) walk(visit func(spot) bool) {
	if !visit(s) {
		return
	}
	for i, f := range s.Fields {
		spot{f.Value, s.Node, f.Key, s.key, append(s.route, i)}.walk(visit)
	}
	for i, item := range s.Items {
		spot{item, s.holder, s.key, s.parent, append(s.route, i)}.walk(visit)
	}
}

// hasSpec is false for the kinds that are all data, where no key has a meaning.
func hasSpec(o *object.Object) bool {
	return o.Kind != "ConfigMap" && o.Kind != "Secret" && o.Kind != "CustomResourceDefinition"
}

// isPlaceholder reports whether text waits for another tool: Flux, envsubst, a template, SOPS or a vault plugin.
func isPlaceholder(text string) bool {
	return strings.HasPrefix(text, "$") || strings.HasPrefix(text, "ENC[") || strings.HasPrefix(text, "<") && strings.HasSuffix(text, ">") ||
		slices.ContainsFunc([]string{"${", "$(", "{{"}, func(mark string) bool { return strings.Contains(text, mark) })
}

// misspelt returns the choice that word is most likely a slip for, or "". It is
// stricter than diag.Nearest, since its answer is taken as evidence of a fault.
func misspelt(word string, choices []string) string {
	near := diag.Nearest(word, choices)
	if near == "" {
		return ""
	}
	// Names in a series, such as db-1 and db-2 or zone-a and zone-b, are different things.
	stem := func(name string) (parts []string) {
		for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
			if len(part) > 2 {
				parts = append(parts, part)
			}
		}
		return parts
	}
	switch {
	case bare(word) == bare(near):
		return near
	case slices.Equal(stem(word), stem(near)) || levenshtein.ComputeDistance(word, near) > 1+min(len(word)/6, 1) && !swapsLetters(word, near):
		return ""
	}
	return near
}

// bare returns a name in lower case, without what separates its words.
func bare(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || r == '.' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// swapsLetters reports whether a is b with two neighbouring letters in each other's place.
func swapsLetters(a, b string) bool {
	for i := range min(len(a), len(b)) - 1 {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}
