package yaml

import (
	"regexp"
	"strings"
	"testing"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/tree"
)

// The results are kustomize's.
func TestSlipsThatKustomizeReads(t *testing.T) {
	for text, want := range map[string]string{
		"a: [apply, -f, -]":                 `[{"a":["apply","-f","-"]}]`,
		"a: \"b\"# note\nc: |# note\n  d":   `[{"a":"b","c":"d"}]`,
		`a: "it\'s"`:                        `[{"a":"it's"}]`,
		"a: [echo, Note:, {b: }, c: d]":     `[{"a":["echo","Note:",{"b":null},{"c":"d"}]}]`,
		"a: 1\n---\nb: &x [-]\n<<: {c: *x}": `[{"a":1},{"b":["-"],"c":["-"]}]`,
	} {
		docs, err := Parse(&diag.File{Text: []byte(text)})
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := string(AppendJSON(nil, tree.NewList(diag.Pos{}, docs...))); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestLimitsHoldForBothVersions(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := '1'; i < '9'; i++ {
		bomb += "a" + string(i) + ": &a" + string(i) + " [" + strings.Repeat("*a"+string(i-1)+", ", 10) + "]\n"
	}
	for _, slip := range []string{"", "s: [-]\n"} {
		for text, want := range map[string]string{
			"a: " + strings.Repeat("[", MaxDepth+1) + strings.Repeat("]", MaxDepth+1): "levels deep",
			"a: " + strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000):         "",
			"a: &a 1\n---\nb: *a": "invalid YAML",
			bomb:                  "aliases add more than",
			"a: &a\n  b: *a":      "inside its own anchor",
		} {
			if _, err := Parse(&diag.File{Text: []byte(slip + text)}); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%.30q: got %v, want %q", slip+text, err, want)
			}
		}
	}
}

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
