package yaml

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	lib "go.yaml.in/yaml/v4"
	"pgregory.net/rapid"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/testkit"
	"github.com/knit/knit/internal/tree"
)

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func parseOne(t failer, text string) *tree.Node {
	t.Helper()
	docs, err := Parse(&diag.File{Path: "in.yaml", Text: []byte(text)})
	if err != nil || len(docs) != 1 {
		t.Fatalf("%d documents and the error %v from:\n%s", len(docs), err, text)
	}
	return docs[0]
}

func printed(t failer, n *tree.Node) string {
	t.Helper()
	out, err := Marshal(n)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(out)
}

func entry(key, value string) *tree.Node {
	return tree.NewMap(diag.Pos{}, tree.Field{Key: key, Value: tree.NewString(value, diag.Pos{})})
}

func TestScalars(t *testing.T) {
	for in, want := range map[string]string{
		"": "null", "~": "null", "NULL": "null", "True": "true", "FALSE": "false",
		"yes": `"yes"`, "on": `"on"`, "N": `"N"`, "_1": "_1",
		"0o17": "15", "017": "15", "08": "8", "0x1F": "31", "0b-1": "-1", "1_000": "1000", "+1": "1", "-0.0": "0",
		"1.0": "1", "1.": "1", "1.50": "1.5", ".5": "0.5", "1e3": "1000", "1e6": "1000000",
		"1e19": "10000000000000000000", "1e20": "1e+20", "123456.5": "123456.5", "1000000.5": "1.0000005e+06",
		"0.0001": "0.0001", "0.00001": "1e-05",
		"18446744073709551615": "18446744073709551615", "18446744073709551616": "1.8446744073709552e+19",
		"1e999": "1e999", "1.2.3": "1.2.3", "=": "=", "12:30": `"12:30"`, "12:60": "12:60",
		"2001-01-02T03:04:05": "2001-01-02T03:04:05",
		"!!str 5":             `"5"`, `!!int "5"`: "5", "!!binary aGk=": "hi", "!other 5": `"5"`,
		// kustomize would add a time to the first and a blank line to the second.
		"2001-1-2": `"2001-1-2"`, ">-\n  x\n    y\n  z": "|-\n  x\n    y\n  z",
	} {
		if got := printed(t, parseOne(t, "a: "+in)); got != "a: "+want+"\n" {
			t.Errorf("%q is printed as %q, want %q", in, got, want)
		}
	}
}

func TestStyles(t *testing.T) {
	for text, want := range map[string]string{
		"plain text": "plain text", "é": "é", "a:b": "a:b", "a#b": "a#b", "-a": "-a", "it's": "it's", "0o-7": "0o-7", "<<": "<<",
		"": `""`, "true": `"true"`, "1e3": `"1e3"`, ".inf": `".inf"`, "Off": `"Off"`, "1_0:3.5": `"1_0:3.5"`, "2001-01-02": `"2001-01-02"`,
		"a\tb": `"a\tb"`, "a\n\tb": `"a\n\tb"`, "😀": `"\U0001F600"`, "a\r\n": `"a\r\n"`, "\x00\x1b\x7f": `"\0\e\x7F"`, "a \nb": `"a \nb"`, "a\nb ": `"a\nb "`,
		"\uFEFFa b\u00A0": `"\uFEFF\x61\x20\x62\_"`, "a\u2028 b": `"a\L b"`,
		" a": "' a'", "a ": "'a '", "---x": "'---x'", "...": "'...'", "*a": "'*a'", "'a'": "'''a'''", "-": "'-'", "? a": "'? a'",
		"a: b": "'a: b'", "a #b": "'a #b'", "a:": "'a:'", "a\u2028b": "'a\u2028  b'",
		"a\nb": "|-\n  a\n  b", "a\n": "|\n  a", "a\n\n": "|+\n  a\n", "\n": "|2+\n", " a\n\nb": "|2-\n   a\n\n  b",
	} {
		if got := printed(t, entry("a", text)); got != "a: "+want+"\n" {
			t.Errorf("%q is printed as %q, want %q", text, got, want)
		}
	}
}

func TestFolding(t *testing.T) {
	x := func(n int) string { return strings.Repeat("x", n) }
	for _, c := range []struct{ name, key, text, want string }{
		{"a space in column 80 stays", "a", x(77) + " b", "a: " + x(77) + " b"},
		{"the next column folds", "a", x(78) + " b", "a: " + x(78) + "\n  b"},
		{"later lines count their indent", "a", x(78) + " " + x(78) + " b c", "a: " + x(78) + "\n  " + x(78) + " b\n  c"},
		{"columns are characters", "a", strings.Repeat("é", 77) + " b c", "a: " + strings.Repeat("é", 77) + " b\n  c"},
		{"a word is not split", "a", x(200), "a: " + x(200)},
		{"two spaces stay", "a", x(90) + "  b", "a: " + x(90) + "  b"},
		{"a quote takes a column", "a", "*" + x(76) + " b", "a: '*" + x(76) + "\n  b'"},
		{"double quotes fold at two spaces", "a", "\t" + x(90) + "  b", `a: "\t` + x(90) + "\n  \\ b\""},
		{"a block is not folded", "a", x(90) + " b\n", "a: |\n  " + x(90) + " b"},
		{"a key is not folded", x(90) + " b", "c", x(90) + " b: c"},
		{"a key of 128 bytes is simple", x(128), "c", x(128) + ": c"},
		{"a longer one is explicit, and folded", x(127) + " b", "c", "? " + x(127) + "\n  b\n: c"},
	} {
		if got := printed(t, entry(c.key, c.text)); got != c.want+"\n" {
			t.Errorf("%s: got\n%swant\n%s", c.name, got, c.want)
		}
	}
}

func TestLayout(t *testing.T) {
	const want = "\"<<\": {}\na:\n- b: 1\n  c: {}\n- - d\n  - []\ne:\n  f: null\n"
	if got := printed(t, parseOne(t, "{'<<': {}, e: {f: ~}, a: [{c: {}, b: 1}, [d, []]]} # comment")); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestUnprintable(t *testing.T) {
	for _, in := range []string{"a: .inf", "a: [.NaN]", "{a: 1, b: 2, a: 3}"} {
		if out, err := Marshal(parseOne(t, in)); err == nil {
			t.Errorf("%s is printed as %s", in, out)
		}
	}
}

func TestKeyOrder(t *testing.T) {
	sorted := strings.Fields("-a .a _a 1 01 001 2 10 A B Z a a-b a.b a/b a_b a0 a00 a1 a01 a2 a10 a11 a100 aB ab b é")
	for i, a := range sorted {
		for _, b := range sorted[i+1:] {
			if CompareKeys(a, b) >= 0 || CompareKeys(b, a) <= 0 {
				t.Errorf("%s does not come before %s", a, b)
			}
		}
	}
}

// The comparison has cycles, such as a2 < a10 < a1b < a2, so this does not follow from sorting.
func TestKeyOrderIgnoresInputOrder(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		var fields []tree.Field
		for _, key := range rapid.SliceOfDistinct(rapid.StringMatching(`a[012b]{1,3}`), rapid.ID).Draw(t, "keys") {
			fields = append(fields, entry(key, "").Fields...)
		}
		shuffled := rapid.Permutation(fields).Draw(t, "shuffled")
		if a, b := printed(t, tree.NewMap(diag.Pos{}, fields...)), printed(t, tree.NewMap(diag.Pos{}, shuffled...)); a != b {
			t.Fatalf("one map is printed as\n%sand as\n%s", a, b)
		}
	})
}

// pieces are what strings are made of: each bears on quoting, escaping or folding.
var pieces = []string{
	"a", "word", " ", " ", " ", "  ", "\n", "\n", "\t", "\r", ":", "#", "-", "?", "'", `"`, `\`, "*", "[", "{", ",", "|", "%", "---", "...",
	"0", "1", "59", ".", "e", "_", "+", "0x", "true", "null", "~", "yes", "n", "2001-01-02", "=", "<<",
	"é", "日本", "\u00A0", "\x00", "\x7f", "\u0085", "\u2028", "\u2029", "\uFEFF", "😀",
	strings.Repeat("long", 9), strings.Repeat("some words ", 7),
}

var texts = rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12), func(parts []string) string { return strings.Join(parts, "") })

func drawTree(t *rapid.T, text *rapid.Generator[string], kind tree.Kind, depth int) *tree.Node {
	child := func() *tree.Node {
		kinds := []tree.Kind{tree.String, tree.String, tree.String, tree.Int, tree.Map, tree.List}
		return drawTree(t, text, rapid.SampledFrom(kinds[:len(kinds)-depth/3*2]).Draw(t, "kind"), depth+1)
	}
	n := &tree.Node{Kind: kind}
	switch kind {
	case tree.Map:
		// After a digit the library now puts letters first, which kustomize does not; so keys differ before any digit.
		stem := func(key string) string { return key[:strings.IndexAny(key+"0", "0123456789")] }
		for _, key := range rapid.SliceOfNDistinct(text, 0, 3, stem).Draw(t, "keys") {
			n.Fields = append(n.Fields, tree.Field{Key: key, Value: child()})
		}
	case tree.List:
		for range rapid.IntRange(0, 3).Draw(t, "items") {
			n.Items = append(n.Items, child())
		}
	case tree.String:
		n.Text = text.Draw(t, "text")
	default:
		n = tree.NewPlain(rapid.SampledFrom([]string{"null", "true", "0", "-12", "1.5"}).Draw(t, "scalar"), diag.Pos{})
	}
	return n
}

// toData returns a tree as the library takes it.
func toData(n *tree.Node) any {
	switch n.Kind {
	case tree.Map:
		m := map[string]any{}
		for _, f := range n.Fields {
			m[f.Key] = toData(f.Value)
		}
		return m
	case tree.List:
		list := []any{}
		for _, item := range n.Items {
			list = append(list, toData(item))
		}
		return list
	case tree.String:
		return n.Text
	case tree.Null:
		return nil
	case tree.Bool:
		return n.Text == "true"
	}
	number, _ := strconv.ParseFloat(n.Text, 64)
	return number
}

// sameInLibrary is false for the strings that this release of the library prints
// otherwise than the one in kustomize, which knit follows. TestStyles has those.
func sameInLibrary(s string) bool {
	if !strings.Contains(s, "\n") {
		return s != "<<" // The library quotes it even as a value.
	}
	first, _ := utf8.DecodeRuneInString(s)
	spaceEndsLine := strings.Contains(s+"\n", " \n") || strings.Contains(s, " \u2028") || strings.Contains(s, " \u2029")
	// It puts tabs and spaces at line ends in a block, quotes a string that is
	// all white space, and gives no indentation hint before a first, empty line.
	return !strings.Contains(s, "\t") && !spaceEndsLine && strings.TrimSpace(s) != "" && !isBreak(first)
}

func TestAgainstLibrary(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		n := drawTree(t, texts.Filter(sameInLibrary), tree.Map, 0)
		want, err := lib.Dump(toData(n), lib.WithV2Defaults(), lib.WithCompactSeqIndent(), lib.WithLineWidth(80))
		if got := printed(t, n); err != nil || got != string(want) {
			t.Fatalf("got\n%q\nthe library prints\n%q %v", got, want, err)
		}
	})
}

func checkRoundTrip(t failer, n *tree.Node) {
	t.Helper()
	out := printed(t, n)
	if back := parseOne(t, out); !tree.Equal(n, back) {
		t.Fatalf("%q is read back as %q", out, printed(t, back))
	}
}

func TestRoundTrip(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) { checkRoundTrip(t, drawTree(t, texts, tree.Map, 0)) })
}

func FuzzRoundTrip(f *testing.F) {
	for _, piece := range pieces {
		f.Add(piece+"k", piece)
	}
	f.Fuzz(func(t *testing.T, key, value string) {
		if utf8.ValidString(key) && utf8.ValidString(value) {
			inner := entry(key, value)
			checkRoundTrip(t, inner.With(key+"s", tree.NewList(diag.Pos{}, inner, inner.Child(0))))
		}
	})
}

// FuzzParse checks that any text is refused with a position, or printed in a form that printing again leaves alone.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a: &x {b: [1, 0x2]}\nc: {<<: *x}\n---\nd: >\n  e\n", `{"a": "\/"}{"b": 1.0}`, "%YAML 1.2\n---\na: !!binary aGk=\n...\n? b\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		docs, err := Parse(&diag.File{Path: "in.yaml", Text: text})
		for _, d := range diag.All(err) {
			if d.Pos.File == nil {
				t.Errorf("no position: %v", d)
			}
		}
		for _, doc := range docs {
			if out, err := Marshal(doc); err == nil && doc.Is(tree.Map) {
				if again := printed(t, parseOne(t, string(out))); !bytes.Equal(out, []byte(again)) {
					t.Errorf("%q is printed again as %q", out, again)
				}
			}
		}
	})
}

func TestJSONStringsAreTheLibrarys(t *testing.T) {
	letters := rapid.SampledFrom([]string{"a", " ", "~", "\x7f", "\n", `"`, `\`, "<", ">", "&", "é", "\u2028", "\xff"})
	testkit.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(letters, 0, 3).Draw(t, "letters"), "")
		want, err := json.Marshal(text)
		if got := AppendJSON(nil, tree.NewString(text, diag.Pos{})); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("got %s, want %s (%v)", got, want, err)
		}
	})
}
