package edit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/yaml"
)

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func parse(t failer, text string) (*diag.File, *tree.Node) {
	t.Helper()
	file := &diag.File{Path: "kustomization.yaml", Text: []byte(text)}
	root, err := config.ParseTree(file)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return file, root
}

// rewrite returns text edited to mean want, and checks that it does.
func rewrite(t failer, text string, want *tree.Node) string {
	t.Helper()
	edited, err := splicedText(&diag.File{Text: []byte(text)}, want)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	if got, err := config.ParseTree(&diag.File{Text: edited}); err != nil || !tree.Equal(got, want) {
		t.Fatalf("\n%s\nbecame\n%s\nwhich is not %s (%v)", text, edited, yaml.AppendJSON(nil, want), err)
	}
	return string(edited)
}

func TestRewrite(t *testing.T) {
	image := func(args ...string) func(*File) error {
		return func(f *File) error { return f.SetImages(args) }
	}
	add := func(paths ...string) func(*File) error {
		return func(f *File) error { f.AddVerbatim("resources", paths); return nil }
	}
	remove := func(patterns ...string) func(*File) error {
		return func(f *File) error { return f.RemovePaths("resources", patterns) }
	}
	namespace := func(value string) func(*File) error {
		return func(f *File) error { f.SetString("namespace", value); return nil }
	}
	for _, c := range []struct {
		name, old string
		change    func(*File) error
		want      string
	}{
		{"single quotes stay", "namespace: 'a' # c\n", namespace("it's"), "namespace: 'it''s' # c\n"},
		{"a typed word is quoted", "namespace: a\n", namespace("no"), "namespace: \"no\"\n"},
		{"a number becomes a string", "images:\n- {name: a, newTag: 1.10}\n", image("a:1.10"), "images:\n- {name: a, newTag: \"1.10\"}\n"},
		{"a key in another case", "NameSpace: a\n", namespace("b"), "NameSpace: b\n"},
		{"a blank value", "namespace: # c\n", namespace("b"), "namespace: b # c\n"},
		{"only comments", "# c", namespace("b"), "# c\nnamespace: b\n"},
		{"an empty document", "---\n...\n", namespace("b"), "---\nnamespace: b\n...\n"},
		{"old Mac line ends", "kind: K\rnamePrefix: a\r", namespace("b"), "kind: K\rnamePrefix: a\rnamespace: b\r"},
		{"no last line end, in a block", "namePrefix: |\n  a", namespace("b"), "namePrefix: |-\n  a\nnamespace: b\n"},
		{"no last line end stays so", "namespace: a\nkind: K", namespace("b"), "namespace: b\nkind: K"},
		{"kept blank lines", "namePrefix: |+\n  a\n\n", namespace("b"), "namePrefix: |+\n  a\n\nnamespace: b\n"},
		{"one blank line is left", "kind: K\n\nnamespace: a\n\nnamePrefix: p\n", namespace(""), "kind: K\n\nnamePrefix: p\n"},
		{"an explicit key", "? namespace\n: a\n", namespace("b"), "? namespace\n: b\n"},
		{"an anchor's other use", "namespace: &n a\nnamePrefix: *n # c\n", namespace("b"), "namespace: &n b\nnamePrefix: a # c\n"},
		{"an alias", "namePrefix: &n a\nnamespace: *n\n", namespace("b"), "namePrefix: &n a\nnamespace: b\n"},
		{"a merge key is overridden", "images:\n- &i {name: a, newTag: v1}\n- <<: *i\n  name: b\n", image("b:v2"),
			"images:\n- &i {name: a, newTag: v1}\n- <<: *i\n  name: b\n  newTag: v2\n"},
		{"a merge key's anchor", "images:\n- &i {name: a, newTag: v1}\n- <<: *i\n  name: b\n", image("a:v2"),
			"images:\n- &i {name: a, newTag: v2}\n- name: b\n  newTag: v1\n"},
		{"the field beside the dash", "images:\n- digest: d\n  name: a\n", image("a:v2"), "images:\n- name: a\n  newTag: v2\n"},
		{"one name twice", "images:\n- name: b\n- name: a\n- name: b\n- name: a\n", image("a=x:v1", "c:v1", "a=*:v2", "c:v2"),
			"images:\n- name: b\n- name: a\n  newName: x\n  newTag: v2\n- name: b\n- name: c\n  newTag: v2\n"},
		{"the file's indentation", "resources:\n    -   a\n", image("a:v2"), "resources:\n    -   a\nimages:\n    -   name: a\n        newTag: v2\n"},
		{"the neighbour's quotes", "resources:\n- \"a\"\n", add("b"), "resources:\n- \"a\"\n- \"b\"\n"},
		{"an empty list", "resources: [] # c\n", add("a"), "resources: # c\n- a\n"},
		{"a flow list", "resources: [ a ] # c\n", add("b", "c,d"), "resources: [ a, b, \"c,d\" ] # c\n"},
		{"a flow list in lines", "resources: [\n  a # c\n]\n", add("b"), "resources: [\n  a, # c\n  b\n]\n"},
		{"both ends of a flow list", "resources: [a, b, c]\n", remove("a", "c"), "resources: [b]\n"},
		{"JSON", "{\n  \"resources\": [\"a\"]\n}\n", namespace("b"), "{\n  \"resources\": [\"a\"],\n  \"namespace\": \"b\"\n}\n"},
		{"JSON in one line", `{"images":[{"name":"a","newTag":"1"},{"name":"b"}]}`, image("a:2"), `{"images":[{"name":"a","newTag":"2"},{"name":"b"}]}`},
		{"the last item", "resources:\n  # - off\n  - a # c\nkind: K\n", remove("a"), "# - off\nkind: K\n"},
		{"after bases, which come last", "bases:\n- a\nresources:\n- b\n", add("c"), "bases:\n- a\n- c\nresources:\n- b\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, root := parse(t, c.old)
			f := &File{root: root}
			if err := c.change(f); err != nil {
				t.Fatal(err)
			}
			if got := rewrite(t, c.old, f.root); got != c.want {
				t.Errorf("got\n%s\nwant\n%s", got, c.want)
			}
		})
	}
}

func TestRewriteOfSeveralDocuments(t *testing.T) {
	const text = "# top\n---\n---\npath: ./a # c\n...\n%%YAML 1.1\n---\n# nothing\n--- {path: %s}\n---\n\n"
	file := &diag.File{Text: fmt.Appendf(nil, text, "./b")}
	got, err := Rewrite(file, record("path", "./a"), record("path", "b"))
	if want := fmt.Sprintf(text, "b"); string(got) != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}

func TestRewriteRefusesWhatItWouldGetWrong(t *testing.T) {
	// The alias is a key, and its anchor goes.
	file, root := parse(t, "namespace: &n a\ncommonLabels:\n  *n : b\n")
	if edited, err := Rewrite(file, root.With("namespace", nil)); err == nil {
		t.Errorf("got\n%s", edited)
	}
}

// FuzzRewrite checks that no file is changed without need, and that any text can be put into one.
func FuzzRewrite(f *testing.F) {
	f.Add("a: &x {b: [c, 'd'], e: f} # g\nh:\n  <<: *x\n  i: |+\n    j\n\n", "yes")
	f.Add("%YAML 1.2\n---\n? a\n: - - b\n  - !!str \"c\\\n   d\"\n  - [e: f, {g}]\n...\n", "a\n  b\n")
	f.Add("a: [echo, Note:, b: ]\nc: [d:]\n", "e")
	f.Fuzz(func(t *testing.T, text, value string) {
		file := &diag.File{Text: []byte(text)}
		root, err := config.ParseTree(file)
		if err != nil || root.Kind != tree.Map || tree.CheckKeys(root) != nil || strings.ContainsAny(text, "\uFEFF\x00") {
			t.Skip()
		}
		if same, err := Rewrite(file, root); strings.HasSuffix(text, "\n") && string(same) != text {
			t.Fatalf("with nothing to do, it became %q (%v)", same, err)
		}
		leaf := str(strings.ToValidUTF8(value, "?"))
		for _, want := range []*tree.Node{root.With("new", leaf), root.RewriteScalars(func(*tree.Node) *tree.Node { return leaf })} {
			if edited, err := Rewrite(file, want); err == nil {
				if _, got := parse(t, string(edited)); !tree.Equal(got, want) {
					t.Fatalf("it became %q", edited)
				}
			}
		}
	})
}
