package explain

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/tree"
)

// path spells the field as `replacements` do.
func (x *explainer) path(f *field) string {
	var segments []string
	for ; f.parent != nil; f = f.parent {
		if f.item && f.segment == "" {
			x.nameItems(f.parent)
		}
		segments = append(segments, cmp.Or(f.segment, tree.PathKey(f.key)))
	}
	slices.Reverse(segments)
	return strings.Join(segments, ".")
}

// nameItems gives each item its segment: its name, unless that is hidden or another has it too, and else its index.
func (x *explainer) nameItems(list *field) {
	items, holders := slices.DeleteFunc(slices.Clone(list.children), func(f *field) bool { return !f.item }), map[string]int{}
	for _, item := range items {
		v := item.last()
		if i := v.node.Index("name"); i >= 0 && v.node.Child(i).Str() != "" && !x.masks(v.children[i].at(v.age)) {
			if item.segment = "[name=" + v.node.Child(i).Text + "]"; v == item.now {
				holders[item.segment]++
			}
		}
	}
	for _, item := range items {
		if item.segment == "" || holders[item.segment] > 1 {
			item.segment = strconv.Itoa(item.index)
		}
	}
}

// splitField cuts a user's path into segments. It also takes kubectl's `containers[0]`, and the path of a JSON patch.
func splitField(path string) []string {
	if pointer, ok := strings.CutPrefix(path, "/"); ok {
		segments := strings.Split(pointer, "/")
		for i, segment := range segments {
			segments[i] = strings.NewReplacer("~1", "/", "~0", "~").Replace(segment)
		}
		return segments
	}
	segments := slices.DeleteFunc(tree.SplitPath(strings.ReplaceAll(path, "[", ".[")), func(s string) bool { return s == "" })
	for i, segment := range segments {
		if _, _, filter := tree.CutFilter(segment); !filter && strings.HasPrefix(segment, "[") {
			segments[i] = strings.Trim(segment, "[]")
		}
	}
	return segments
}

// picks reports whether a segment of a path chooses the i-th of the size items of a list.
func picks(segment string, item *tree.Node, i, size int) bool {
	if key, value, filter := tree.CutFilter(segment); filter {
		if key != "" {
			item = item.Get(key)
		}
		return item.IsScalar() && item.Text == value
	}
	return segment == strconv.Itoa(i) || segment == "-" && i == size-1
}

// findFields returns the fields that a whole path leads to, or failing that, those whose path ends so.
func (h *history) findFields(segments []string) (found []*field) {
	for _, whole := range [...]bool{true, false} {
		if len(found) == 0 {
			h.root.walk(func(f *field) bool {
				matches := f.endsWith(segments, whole)
				if matches {
					found = append(found, f)
				}
				return !matches
			})
		}
	}
	return found
}

// endsWith matches a path from its end. The item of a list may be left out or
// given by its bare name, and a key with dots needs no brackets.
func (f *field) endsWith(segments []string, whole bool) bool {
	if len(segments) == 0 || f.parent == nil {
		return len(segments) == 0 && (!whole || f.parent == nil)
	}
	rest, last := segments[:len(segments)-1], segments[len(segments)-1]
	above := func(rest []string) bool {
		for p := f.parent; ; p = p.parent {
			if found := p.endsWith(rest, whole); found || !p.item {
				return found
			}
		}
	}
	if !f.item {
		for len(last) < len(f.key) && len(rest) > 0 && strings.HasSuffix(f.key, "."+last) {
			rest, last = rest[:len(rest)-1], rest[len(rest)-1]+"."+last
		}
		return (last == f.key || last == "*") && above(rest)
	}
	for v := range f.versions() {
		if last == "*" || last == v.node.Get("name").Str() || picks(last, v.node, f.index, f.parent.last().node.Len()) {
			return above(rest)
		}
	}
	return false
}

// noField lists the paths that differ least from one that an object never had.
func (x *explainer) noField(h *history, segments []string) error {
	keys, last := map[string]bool{}, strings.ToLower(segments[len(segments)-1])
	var alike []*field
	h.root.walk(func(f *field) bool {
		if keys[f.key] = true; strings.Contains(strings.ToLower(f.key), last) {
			alike = append(alike, f)
		}
		return true
	})
	for i, segment := range segments {
		if !keys[segment] {
			segments[i] = cmp.Or(diag.Nearest(segment, slices.Sorted(maps.Keys(keys))), segment)
		}
	}
	// Best is the path with its spelling mended, and next what is at the longest part of it.
	near := h.findFields(segments)
	for end := len(segments) - 1; end > 0 && len(near) == 0; end-- {
		for _, f := range h.findFields(segments[:end]) {
			if near = append(near, f.children...); len(f.children) == 0 {
				near = append(near, f)
			}
		}
	}
	if len(near) == 0 {
		near = alike
	}
	err := diag.Errorf(diag.Pos{}, "%s never had a field %s", h.object.ID, x.query.Field).WithHelp("leave the field out to see the whole object")
	return withList(err, "the nearest are:", near, x.path)
}
