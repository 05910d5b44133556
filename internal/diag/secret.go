package diag

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// withheld stands in a message for text that may be a Secret's value.
const withheld = "(hidden: it may be secret)"

// maxInline is how many lines below its position Quote looks for a text. All that
// is read from a folded or quoted inline patch has the position of the patch.
const maxInline = 50

// secrecy is what messages may show of a file. outline.go has the rule.
type secrecy struct {
	mu        sync.Mutex
	concealed map[int32]bool // lines; 0 stands for all
	wary      bool
	cuts      map[int32]int // the outline, made on first use
	adrift    bool          // the parser counts line breaks that editors do not, so a position may be on another line
}

// Conceal keeps the whole file out of every message, as for a Secret's env file.
func (f *File) Conceal() { Pos{File: f}.Conceal() }

// Conceal keeps the line at p out of every message, as for a URL with a password in it.
func (p Pos) Conceal() {
	if f := p.File; f != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.concealed == nil {
			f.concealed = map[int32]bool{}
		}
		f.concealed[p.Line] = true
	}
}

// Suspect says that the file of p may be for a Secret whatever kind it gives, as a patch with a target may.
func (p Pos) Suspect() {
	if f := p.File; f != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		if !f.wary {
			f.wary, f.cuts = true, nil
		}
	}
}

// login finds a web URL with a user in it, who may be a token.
var login = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)https?://[^/\s]*@`) })

// visible returns the start of line n that a message may show, and whether more than a comment is hidden.
func (f *File) visible(n int32) (text string, hidden bool) {
	line := f.Line(int(n))
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.concealed[0] || f.concealed[n] || strings.Contains(line, "@") && login().MatchString(line) {
		return "", true
	}
	if f.cuts == nil {
		f.cuts, f.adrift = outline(f, f.wary), bytes.ContainsAny(f.Text, "\u0085\u2028\u2029")
	}
	if size, cut := f.cuts[n]; cut {
		return line[:size], !strings.HasPrefix(strings.TrimLeft(line[size:], `"' `), "#")
	}
	return line, false
}

// Hidden reports whether the line at p may hold a Secret's value.
func (p Pos) Hidden() bool {
	if p.File == nil {
		return false
	}
	_, hidden := p.File.visible(p.Line)
	return hidden
}

// Quote spells text that was read at p for a message, unless it may be secret.
func (p Pos) Quote(text string) string {
	if p.File != nil && !p.shows(text) {
		return withheld
	}
	return strconv.Quote(text)
}

// shows reports whether text may be shown. It may have run on into the lines below,
// so if any of those is hidden, each of its words must be found in what is not.
func (p Pos) shows(text string) bool {
	words := strings.Fields(text)
	line, hidden := p.File.visible(p.Line)
	hidden = hidden || p.File.isAdrift()
	if len(words) < 2 && !hidden && !strings.ContainsAny(line, `>|"'`) {
		return true
	}
	for n := p.Line; n < p.Line+maxInline && len(words) > 0; n++ {
		line, cut := p.File.visible(n)
		words = slices.DeleteFunc(words, func(word string) bool { return strings.Contains(line, word) })
		hidden = hidden || cut
	}
	return len(words) == 0 || !hidden
}

func (f *File) isAdrift() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.adrift
}
