package builtin

import (
	"regexp"
	"strings"
	"testing"

	"github.com/knit/knit/internal/diag"
)

// envFiles gives the entries of each file, or the line that is refused.
var envFiles = map[string]string{
	"A=1\r\n\r\n  # note\n\tB=x=y":  "A=1;B=x=y;",
	`A= "x" # kept `:                `A= "x" # kept ;`,
	"BARE\n=skipped\n":              "BARE=;",
	"A=1\nexport B=2\n":             "app.env:2",
	"A=1\nB = 2\n":                  "app.env:2",
	"A=1\n# caf\xe9\n":              "app.env:2",
	"A=1\rB=2\r":                    "app.env:1",
	"KEY=\"first\nsecond line\"\n":  "app.env:2",
	strings.Repeat("K", 254) + "=1": "app.env:1",
}

func readEnv(text string) string {
	fields, err := ParseEnv(&diag.File{Path: "app.env", Text: []byte(text)})
	if err != nil {
		return diag.All(err)[0].Pos.Short()
	}
	var all strings.Builder
	for _, f := range fields {
		all.WriteString(f.Key + "=" + f.Value.Text + ";")
	}
	return all.String()
}

func TestParseEnv(t *testing.T) {
	for text, want := range envFiles {
		if got := readEnv(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	if long := "A=" + strings.Repeat("x", 1<<16); readEnv(long+"\nB=2") != long+";B=2;" {
		t.Error("a line of 64 KiB ends the file")
	}
}

// FuzzParseEnv checks that each entry has a key that Kubernetes takes, and is verbatim on the line that it points at.
func FuzzParseEnv(f *testing.F) {
	for text := range envFiles {
		f.Add([]byte(text))
	}
	key := regexp.MustCompile(`^[-._a-zA-Z0-9]{1,253}$`)
	f.Fuzz(func(t *testing.T, text []byte) {
		fields, err := ParseEnv(&diag.File{Path: "app.env", Text: text})
		if err != nil && diag.All(err)[0].Pos.Line == 0 {
			t.Errorf("no line: %v", err)
		}
		lines := strings.Split(string(text), "\n")
		for _, f := range fields {
			line := strings.TrimRight(lines[f.Value.Pos.Line-1], "\r")
			if !key.MatchString(f.Key) || !strings.HasSuffix(line, f.Key+"="+f.Value.Text) && strings.TrimSpace(line) != f.Key {
				t.Errorf("%q gives %q=%q", line, f.Key, f.Value.Text)
			}
		}
	})
}
