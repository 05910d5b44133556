package yaml

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/tree"
)

func parseSaved(t *testing.T, name, raw string) ([]*tree.Node, error) {
	t.Helper()
	file, err := NewFile(name, []byte(raw))
	if err != nil {
		t.Fatal(err)
	}
	return Parse(file)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "a: é\nb: |\n  c\n  d\n---\ne: 1\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf)
		return text
	}
	for name, raw := range map[string]string{
		"clean.yaml":     clean,
		"windows.yaml":   "\uFEFF" + crlf,
		"twice.yaml":     strings.ReplaceAll(crlf, "\n", "\r\n"),
		"old-mac.yaml":   strings.ReplaceAll(clean, "\n", "\r"),
		"utf16le.yaml":   utf16(unicode.LittleEndian),
		"utf16be.yaml":   utf16(unicode.BigEndian),
		"directive.yaml": "%YAML 1.2\n---\n" + clean,
		"ended.yaml":     strings.ReplaceAll(clean, "---", "..."),
		"in-a-row.json":  `{"a": "\u00e9", "b": "c\nd\n"} {"e": 1.0}`,
		"comments.json":  "# Not JSON at all.\n" + clean,
	} {
		docs, err := parseSaved(t, name, raw)
		var out []string
		for _, doc := range docs {
			out = append(out, printed(t, doc))
		}
		if got := strings.Join(out, "---\n"); err != nil || got != clean {
			t.Errorf("%s gives %q, %v", name, got, err)
		}
	}
}

func TestEncodeLikeUndoesNewFile(t *testing.T) {
	for _, raw := range []string{"a: 1\n", "\uFEFFa: 1\r\n", "a: 1\r\r\nb: 2\r\r\n", "\xFF\xFEa\x00\r\x00\n\x00"} {
		file, err := NewFile("in.yaml", []byte(raw))
		if err != nil {
			t.Fatal(err)
		}
		if back, err := EncodeLike([]byte(raw), file.Text); err != nil || string(back) != raw {
			t.Errorf("%q comes back as %q, %v", raw, back, err)
		}
	}
}

// The values are those that kustomize prints.
func TestIndentationAtTheEndOfAFile(t *testing.T) {
	for text, want := range map[string]string{
		"|\n  a\n  ": "a\n", "|\n  a\n    ": "a\n  ", "|+\n  a\n  ": "a\n", "|+\n  a\n\n ": "a\n\n", ">\n  a\n    ": "a\n  ", "|+\n  ": "",
	} {
		if got := parseOne(t, "k: "+text).Get("k").Text; got != want {
			t.Errorf("%q is %q, want %q", text, got, want)
		}
	}
}

func TestAColonAtTheEndOfAnItem(t *testing.T) {
	if got, want := string(AppendJSON(nil, parseOne(t, "[é:, b: , c:\n, d:]"))), `["é:",{"b":null},{"c":null},"d:"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMergeKeys(t *testing.T) {
	root := parseOne(t, "a: &a {k: a, l: a}\nb: &b {l: b, m: b}\nc: {k: own, <<: [*a, *b]}")
	if got, want := printed(t, root.Get("c")), "k: own\nl: a\nm: b\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRefusals(t *testing.T) {
	laughs := "a0: &a0 [x]\n"
	for i := range 9 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 10))
	}
	for _, c := range []struct{ text, at, message string }{
		{"a: 1\n---\nb: 1\n c: 2\n", "in.yaml:4", "invalid YAML"},
		{"a: 1\nb: caf\xe9\n", "in.yaml:2", "UTF-8"},
		{"a: &a\n  b: *a\n", "in.yaml:2", "alias"},
		{"a: 1\n<<: 2\n", "in.yaml:2", "takes a map"},
		{"a: " + strings.Repeat("[", MaxDepth+1) + strings.Repeat("]", MaxDepth+1), "in.yaml:1", "nest"},
		{laughs, "in.yaml:7", "alias"},
	} {
		_, err := parseSaved(t, "in.yaml", c.text)
		if all := diag.All(err); len(all) != 1 || all[0].Pos.Short() != c.at || !strings.Contains(all[0].Message, c.message) {
			t.Errorf("%.30q: got %v, want %s: ...%s...", c.text, err, c.at, c.message)
		}
	}
}

// A large file is cut up and parsed in parallel, which must not show.
func TestLargeFileKeepsOrderAndLines(t *testing.T) {
	var text strings.Builder
	const count = chunkSize / 4
	for i := range count {
		fmt.Fprintf(&text, "---\nindex: %d\n", i)
	}
	docs, err := parseSaved(t, "in.yaml", text.String())
	if err != nil || len(docs) != count {
		t.Fatalf("%d documents, %v", len(docs), err)
	}
	for i, doc := range docs {
		if n := doc.Get("index"); n.Text != fmt.Sprint(i) || int(n.Pos.Line) != 2*i+2 {
			t.Fatalf("document %d has %s at %s", i, n.Text, n.Pos)
		}
	}
}
