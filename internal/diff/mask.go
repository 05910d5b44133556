package diff

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/yaml"
)

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// A mask hides the secret values of one object, on both sides. It numbers them as it
// meets them, so a changed value shows as changed, and nothing else about it shows.
type mask struct {
	numbers map[string]int
	copied  *finder // of the values to look for outside Secrets, if any
}

func (m *mask) token(value string) string {
	if m.numbers[value] == 0 {
		m.numbers[value] = len(m.numbers) + 1
	}
	return fmt.Sprintf("(hidden %d)", m.numbers[value])
}

// hide returns n without secret values. A Secret may be nested, as in a Template or a policy.
func (m *mask) hide(n *tree.Node, secret bool) *tree.Node {
	if n.Is(tree.String) {
		return m.hideCopies(n)
	}
	secret = secret || n.Get("kind").Str() == "Secret"
	if applied := n.Get("metadata", "annotations", lastApplied); secret && applied != nil {
		n = n.WithIn(m.hideValue("", applied), "metadata", "annotations", lastApplied)
	}
	// Of a whole Secret, a field that is unknown may be a value that is misspelt or misindented.
	whole := secret && n.Get("metadata") != nil
	return n.Rewrite(func(key string, child *tree.Node) *tree.Node {
		switch {
		case whole && key == "metadata":
			return child.Rewrite(m.hideMetadata)
		case !secret || !holdsValues(key, whole):
			return m.hide(child, false)
		case child.Is(tree.Map):
			return child.Rewrite(m.hideValue)
		}
		return m.hideValue(key, child)
	})
}

// holdsValues reports whether a field of a Secret, or of what may only name one, does.
func holdsValues(key string, whole bool) bool {
	return whole && !slices.Contains([]string{"apiVersion", "kind", "type", "immutable"}, key) || strings.Contains(strings.ToLower(key), "data")
}

func (m *mask) hideMetadata(key string, n *tree.Node) *tree.Node {
	if object.IsMetadataKey(key) {
		return m.hide(n, false)
	}
	return m.hideValue(key, n)
}

func (m *mask) hideValue(_ string, n *tree.Node) *tree.Node {
	if n.IsEmpty() {
		return n
	}
	return tree.NewString(m.token(string(yaml.AppendJSON(nil, n))), n.Pos)
}

func (m *mask) hideCopies(n *tree.Node) *tree.Node {
	if m.copied == nil {
		return n
	}
	parts := m.copied.split(n.Text)
	for i := 1; i < len(parts); i += 2 {
		parts[i] = m.token(parts[i])
	}
	return n.WithString(strings.Join(parts, ""), n.Pos)
}

// A finder looks for any number of values in one pass over a text.
type finder struct {
	mark   string // that no text holds
	marker *strings.Replacer
}

// newFinder takes values in the order of preference.
func newFinder(values []string) *finder {
	mark, pairs := rand.Text(), []string{}
	for _, value := range values {
		pairs = append(pairs, value, mark+value+mark)
	}
	return &finder{mark, strings.NewReplacer(pairs...)}
}

// split cuts text into parts, of which every second is a value.
func (f *finder) split(text string) []string { return strings.Split(f.marker.Replace(text), f.mark) }
