package object

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/knit/knit/internal/tree"
)

// minCopied is the length from which text that equals a Secret's value is taken for a copy of it.
const minCopied = 6

// Secrets is where the secret values of a build are.
type Secrets struct {
	Roots []*tree.Node // of Secrets
	cuts  []Cut        // in any object, since the text that is cut may be a copy
}

// Secrets returns every root that the Secrets among a layer's objects have had, and
// those that it has deleted, since a step may have copied from any.
func (l *Layer) Secrets(objects []*Object) (s Secrets) {
	add := func(o *Object, _ *Step) {
		secret := o.IsSecret()
		for rev := range o.History() {
			if secret {
				s.Roots = append(s.Roots, rev.Root)
			}
			if read := rev.Step.Sources; len(read) == 1 && len(read[0].Cut.Piece) >= minCopied {
				s.cuts = append(s.cuts, read[0].Cut)
			}
		}
	}
	for _, o := range objects {
		add(o, nil)
	}
	l.EachDeleted(add)
	return s
}

// Plus returns the secrets of both.
func (s Secrets) Plus(more Secrets) Secrets {
	return Secrets{slices.Concat(s.Roots, more.Roots), slices.Concat(s.cuts, more.cuts)}
}

// Values returns what to look for in other objects: the values of Secrets, as written and
// decoded, and the pieces that were cut out of them, longest first. The result is never nil.
func (s Secrets) Values() []string {
	values, seen := []string{}, map[*tree.Node]bool{}
	for _, root := range s.Roots {
		for _, f := range slices.Concat(root.Get("data").Entries(), root.Get("stringData").Entries()) {
			if !seen[f.Value] {
				text := f.Value.Str()
				decoded, _ := base64.StdEncoding.DecodeString(text) // Not all are base64.
				seen[f.Value], values = true, append(values, text, strings.TrimSpace(text), string(decoded), strings.TrimSpace(string(decoded)))
			}
		}
	}
	values = withPieces(slices.DeleteFunc(values, func(value string) bool { return len(value) < minCopied }), s.cuts)
	slices.SortFunc(values, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.Compact(values)
}

// withPieces adds the piece of each cut whose text holds one of values, or such a piece in its turn.
func withPieces(values []string, cuts []Cut) []string {
	left := map[Cut]bool{}
	for _, c := range cuts {
		left[c] = true
	}
	for i := 0; i < len(values); i++ {
		for c := range left {
			if strings.Contains(c.Whole, values[i]) {
				values = append(values, c.Piece)
				delete(left, c)
			}
		}
	}
	return values
}
