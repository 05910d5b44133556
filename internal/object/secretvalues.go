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

// SecretRoots returns every root that the Secrets among a layer's objects have had, and
// those that it has deleted, since a step may have copied from any.
func (l *Layer) SecretRoots(objects []*Object) (roots []*tree.Node) {
	add := func(o *Object, _ *Step) {
		if o.IsSecret() {
			for rev := range o.History() {
				roots = append(roots, rev.Root)
			}
		}
	}
	for _, o := range objects {
		add(o, nil)
	}
	l.EachDeleted(add)
	return roots
}

// SecretValues returns what to look for in other objects: the values of Secrets,
// as written and decoded, longest first. The result is never nil.
func SecretValues(roots []*tree.Node) []string {
	values, seen := []string{}, map[*tree.Node]bool{}
	for _, root := range roots {
		for _, f := range slices.Concat(root.Get("data").Entries(), root.Get("stringData").Entries()) {
			if !seen[f.Value] {
				text := f.Value.Str()
				decoded, _ := base64.StdEncoding.DecodeString(text) // Not all are base64.
				seen[f.Value], values = true, append(values, text, strings.TrimSpace(text), string(decoded), strings.TrimSpace(string(decoded)))
			}
		}
	}
	slices.SortFunc(values, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.DeleteFunc(slices.Compact(values), func(value string) bool { return len(value) < minCopied })
}
