package diff

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/testkit"
	"github.com/knit/knit/internal/tree"
)

func compareTexts(name, before, after string) *Target {
	var outputs [2]*Output
	for i, text := range [...]string{before, after} {
		var err error
		if outputs[i], err = Parse("output", []byte(text)); err != nil {
			panic(err)
		}
	}
	return Compare(name, outputs[0], outputs[1], false)
}

func thing(spec string) string {
	return "{apiVersion: v1, kind: Thing, metadata: {name: a}, spec: " + spec + "}"
}

func TestFields(t *testing.T) {
	for _, c := range []struct{ name, before, after, want string }{
		{"type", `{a: 1}`, `{a: "1"}`, `    spec.a: 1 → "1"`},
		{"null", `{a: null}`, `{b: {}}`, "-   spec.a: null\n+   spec.b: {}"},
		{"last line end", `"a\nb\n"`, `"a\nb"`, "    spec:\n      a\n-     b\n+     b\n      (no line end)"},
		{"other key", `[{port: 1, a: x}, {port: 2}]`, `[{port: 1, a: z}, {port: 2}]`, "    spec.[port=1].a: x → z"},
		{"no key", `[{a: 1}, {a: 2}]`, `[{a: 1}, {a: 3}]`, "    spec.1.a: 2 → 3"},
		{"repeated key", `[{name: a, v: 1}, {name: a, v: 2}]`, `[{name: a, v: 3}, {name: a, v: 2}]`, "    spec.0.v: 1 → 3"},
		{"shifted", `[{a: 1}, {a: 2}]`, `[{a: 2}, {a: 3}]`, "    spec:\n-     - a: 1\n      - a: 2\n+     - a: 3"},
		{"order", `[{name: a}, {name: b}, {name: c}]`, `[{name: c}, {name: a}, {name: b}]`, "    spec, in another order:\n+     - c\n      - a\n      - b\n-     - c"},
		{"escape", `"a\n\e[2J\n"`, `"a\n"`, "    spec:\n      a\n-     \ufffd[2J"},
	} {
		r := Report{Targets: []*Target{compareTexts("t", thing(c.before), thing(c.after))}}
		if got, want := r.Changes(diag.Palette{}), "t\n~ Thing/a\n"+c.want+"\n\n"; got != want {
			t.Errorf("%s: got\n%swant\n%s", c.name, got, want)
		}
	}
}

func TestHashIsFoldedOnlyWhereItIsFollowed(t *testing.T) {
	output := func(hash, other string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: s-%s}, data: {a: of-%[1]s}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: d}, spec: {template: {spec: {imagePullSecrets: [{name: s-%[1]s}]}}}}
---
{apiVersion: batch/v1, kind: CronJob, metadata: {name: c}, spec: {secretName: s-%[1]s, other: %s}}`, hash, other)
	}
	r := Report{Targets: []*Target{compareTexts("t", output("bbbbbbbbbb", "s-bbbbbbbbbb"), output("cccccccccc", "s"))}}
	want := `t
~ Secret/s
    data.a: (hidden 1) → (hidden 2)
    the hash in its name changes
!   this restarts Deployment/d
    the new name also goes into CronJob/c
~ CronJob/c
    spec.other: s-bbbbbbbbbb → s

`
	if got := r.Changes(diag.Palette{}); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

// Another program's output does not tell which of its objects a step has copied a value into.
func TestCopiesAreHiddenInAnotherProgramsOutput(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: swordfish, b: swordfishes}}\n---\n"
	r := Report{Targets: []*Target{compareTexts("t", secret+thing("x"), secret+thing("swordfishes and swordfish"))}}
	if got, want := r.Changes(diag.Palette{}), "t\n~ Thing/a\n    spec: x → (hidden 1) and (hidden 2)\n\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func drawValue(t *rapid.T, depth int) string {
	var parts []string
	switch rapid.IntRange(0, min(depth, 2)).Draw(t, "kind") {
	case 1:
		for _, key := range rapid.SliceOfDistinct(rapid.SampledFrom([]string{"name", "port", "x"}), rapid.ID).Draw(t, "keys") {
			parts = append(parts, key+": "+drawValue(t, depth-1))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case 2:
		for range rapid.IntRange(0, 3).Draw(t, "items") {
			parts = append(parts, drawValue(t, depth-1))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return rapid.SampledFrom([]string{`swordfish`, `swordfish2`, `"swordfish\n"`, `1`, `"1"`, `null`, `""`}).Draw(t, "scalar")
}

// Every difference shows, and no Secret's value does, wherever it is.
func TestNoChangeIsLostAndNoSecretShown(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom([]string{"ConfigMap", "Secret"}).Draw(t, "kind")
		head := "{apiVersion: v1, kind: " + kind + ", metadata: {name: a}, " + rapid.SampledFrom([]string{"data", "stringData"}).Draw(t, "field") + ": "
		before, after := head+drawValue(t, 4)+"}", head+drawValue(t, 4)+"}"
		a, _ := Parse("before", []byte(before))
		b, _ := Parse("after", []byte(after))
		r := Report{Targets: []*Target{Compare("t", a, b, false)}}
		text := r.Changes(diag.Palette{})
		shown := strings.Contains(text, "→") || strings.Contains(text, "\n+ ") || strings.Contains(text, "\n- ")
		if shown == tree.Equal(a.items[0].root, b.items[0].root) {
			t.Fatalf("from %s\nto %s:\n%s", before, after, text)
		}
		data, err := r.JSON()
		if err != nil || !json.Valid([]byte(data)) {
			t.Fatalf("%v: %s", err, data)
		}
		if all := text + data + r.Markdown() + r.Unified(diag.Palette{}); kind == "Secret" && strings.Contains(all, "swordfish") {
			t.Fatalf("a value is shown:\n%s", all)
		}
	})
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	r := Report{Total: 1, Targets: []*Target{compareTexts("a`<b>\n@all", thing(`"x\n"`), thing("\"x\\n```\\n# title\\n\""))}}
	want := "### 1 of 1 target changed: 1 object changed\n\n**`` a`<b>\ufffd@all ``**\n\n" +
		"````diff\n~ Thing/a\n    spec:\n      x\n+     ```\n+     # title\n````\n\n"
	if got := r.Markdown(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	for _, c := range []struct {
		targets, lines, width int
		want                  string
	}{
		{1, 50_000, 5, "more lines"}, {3, 1, 100_000, "…"}, {40, 500, 40, "`t39`"}, {3000, 1, 1, "The rest does not fit"},
	} {
		var r Report
		for i := range c.targets {
			text := strings.Repeat(fmt.Sprint(i, strings.Repeat("é", c.width), `\n`), c.lines)
			r.Targets = append(r.Targets, compareTexts(fmt.Sprint("t", i), thing(`"a\n"`), thing(`"`+text+`"`)))
		}
		got := r.Markdown()
		if len(got) > MaxComment || !utf8.ValidString(got) || strings.Count(got, "```")%2 != 0 || !strings.Contains(got, c.want) {
			t.Errorf("%+v: %d bytes that end in %q", c, len(got), got[max(len(got)-200, 0):])
		}
	}
}
