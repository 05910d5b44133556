package tree_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/tree"
)

func TestPairItems(t *testing.T) {
	file := &diag.File{}
	at := func(line int32) diag.Pos { return diag.Pos{File: file, Line: line} }
	word := func(text string, line int32) *tree.Node { return tree.NewString(text, at(line)) }
	named := func(name string, line int32) *tree.Node {
		return tree.NewMap(at(line), tree.Field{Key: "name", Value: word(name, line)})
	}
	type list = []*tree.Node
	for about, c := range map[string]struct {
		before, after list
		want          []int
	}{
		"moved":             {list{named("a", 1), named("b", 2)}, list{named("b", 2), named("a", 1)}, []int{1, 0}},
		"replaced":          {list{named("a", 1), named("b", 2)}, list{named("b", 8)}, []int{1}},
		"renamed":           {list{named("a", 1)}, list{named("b", 8), named("c", 1)}, []int{-1, 0}},
		"another name":      {list{named("a", 1)}, list{named("b", 8)}, []int{-1}},
		"a name twice":      {list{named("a", 1), named("a", 2)}, list{named("a", 2)}, []int{1}},
		"no name":           {list{named("", 1), named("", 2)}, list{named("", 1), named("", 8), named("", 9)}, []int{0, 1, -1}},
		"scalars":           {list{word("x", 1), word("y", 2), word("z", 3)}, list{word("z", 7), word("w", 8)}, []int{2, 1}},
		"there was no list": {nil, list{word("x", 1)}, []int{-1}},
	} {
		got := tree.PairItems(c.before, c.after, func(item *tree.Node) string { return cmp.Or(item.Str(), item.Get("name").Str()) })
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", about, got, c.want)
		}
	}
}
