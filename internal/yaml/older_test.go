package yaml

import (
	"regexp"
	"testing"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/tree"
)

// Where both versions of the library read a text, knit must find the values that the older one does, as kustomize would.
func FuzzAsOlder(f *testing.F) {
	for text := range oddTexts {
		f.Add(text)
	}
	f.Add("a: [b:, c: d, 'e':f, http://g:1, -i, {j, k: }]\nl: >-\n  m\n\n   n\n  o\np: \"q\\\n  r \\x41\"\n? s\n: t u\n  v # w\n")
	f.Add("- a: &x {b: 1}\n  c: *x\n- !!str 1\n- ! 2\n- |+\n  d\n\n...\n---\n'e\n\n  f'\n")
	// The older one misreads these: `{a:}`, `[?a]` and `&a:b`.
	misread := regexp.MustCompile(`(?s)\{.*:[,}]|[\[{].*\?\S|[&*][\w-]+[^\w\s-]`)
	f.Fuzz(func(t *testing.T, text string) {
		file := &diag.File{Text: []byte(text)}
		got, err := Parse(file)
		roots := readAsOlder(file.Text)
		if err != nil || len(roots) != 1 || misread.MatchString(text) {
			return
		}
		want, err := (&converter{placer: placer{base: diag.Pos{File: file}}}).document(roots[0])
		if err != nil || !want.Is(tree.Map) || tree.CheckKeys(want) != nil {
			return
		}
		if len(got) != 1 || !tree.Equal(got[0], want) {
			t.Errorf("%q is %s, and for version 3 %s", text, AppendJSON(nil, tree.NewList(diag.Pos{}, got...)), AppendJSON(nil, want))
		}
	})
}
