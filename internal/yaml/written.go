package yaml

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	lib "go.yaml.in/yaml/v4"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/par"
)

// A Written is a document as the library sees it, with its comments, anchors and quoting.
type Written struct {
	*lib.Node // of kind DocumentNode
	placer
}

// Pos returns the position of a node of the document.
func (w Written) Pos(n *lib.Node) diag.Pos { return w.at(n.Line, n.Column) }

// ParseWritten returns the documents of a file that are not empty. The text between
// two `---` lines is parsed by itself, so no comment passes to a neighbour.
func ParseWritten(file *diag.File) ([]Written, error) {
	docs, errs := par.Map(sections(file), section.parse)
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return slices.Concat(docs...), nil
}

// A section is the text between two `---` lines.
type section struct {
	text   []byte
	opened bool // it started with a `---` of its own
	placer
}

func sections(file *diag.File) (all []section) {
	s, number := section{placer: placer{base: diag.Pos{File: file}}}, int32(0)
	for line := range bytes.Lines(bytes.ReplaceAll(file.Text, []byte("\r\n"), []byte("\n"))) {
		number++
		rest, marker := bytes.CutPrefix(line, []byte("---"))
		switch rest = bytes.TrimSpace(rest); {
		case len(s.text) == 0 && (len(rest) == 0 || bytes.HasPrefix(line, []byte("%YAML "))):
			// After these lines the library would take a comment for the foot of the first key.
			s.opened, s.base.Line = s.opened || marker, number
		case !marker || len(rest) > 0 && rest[0] != '#':
			s.text = append(s.text, line...)
		case len(s.text) == 0:
			s.text, s.opened = append(append(s.text, rest...), '\n'), true
		default:
			all = append(all, s)
			s.text, s.opened, s.base.Line = nil, false, number
		}
	}
	return append(all, s)
}

func (s section) parse() (docs []Written, _ error) {
	loader, err := lib.NewLoader(bytes.NewReader(s.text))
	for err == nil {
		doc := new(lib.Node)
		if err = loader.Load(doc); err == nil && doc.Content[0].ShortTag() != "!!null" {
			if docs = append(docs, Written{doc, s.placer}); s.opened {
				lowerHeadComment(doc)
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return docs, nil
	}
	return nil, syntaxError(err, s.text, s.placer)
}

// lowerHeadComment gives the comments at the top of a document to its first key, as kustomize does after an opening `---`.
func lowerHeadComment(doc *lib.Node) {
	if root := doc.Content[0]; root.Kind == lib.MappingNode && len(root.Content) > 0 && root.Style&lib.FlowStyle == 0 {
		key := root.Content[0]
		key.HeadComment, doc.HeadComment = strings.Trim(doc.HeadComment+"\n\n"+key.HeadComment, "\n"), ""
	}
}

// MarshalWritten prints one of the library's nodes, with its comments, as kustomize does.
func MarshalWritten(n *lib.Node) ([]byte, error) {
	mark := "mark" + strconv.FormatUint(rand.Uint64(), 36)
	out, err := lib.Dump(oldFashioned(n, mark), lib.WithV3Defaults(), lib.WithIndent(2), lib.WithCompactSeqIndent(), lib.WithLineWidth(-1))
	parts := bytes.Split(out, []byte(mark+"<"))
	for i, part := range parts {
		parts[i] = bytes.TrimRight(part, " ")
	}
	return bytes.ReplaceAll(bytes.Join(parts, nil), []byte(mark+">"), []byte("\n")), err
}

// oldFashioned returns a copy of n that the library prints as its version 3 did, which
// kustomize uses. Where no style brings that about, it puts a mark in a block's text:
// one that is taken out again with its indentation, or one that becomes a line break.
func oldFashioned(n *lib.Node, mark string) *lib.Node {
	old := *n
	old.Content = make([]*lib.Node, len(n.Content))
	for i, child := range n.Content {
		old.Content[i] = oldFashioned(child, mark)
	}
	if n.Tag == "!!merge" {
		old.Style |= lib.TaggedStyle
	}
	if n.Style&(lib.LiteralStyle|lib.FoldedStyle) == 0 {
		return &old
	}
	body, ended := strings.CutSuffix(n.Value, "\n")
	lastLine := body[strings.LastIndexByte(body, '\n')+1:]
	flush := func(line string) bool { return line != "" && line[0] != ' ' && line[0] != '\t' }
	tabless := strings.ReplaceAll(body, "\t", "_") + "\n" // A block may hold tabs, though a build prints none.
	switch {
	case strings.HasSuffix(n.Value, " ") || styleOf(tabless, classify(tabless)) != literal:
		old.Style = n.Style&lib.TaggedStyle | lib.DoubleQuotedStyle
	case n.Style&lib.LiteralStyle != 0 && strings.HasPrefix(body, "\n"): // The header says how deep the text is indented.
		old.Value = " " + mark + "<" + n.Value
	case n.Style&lib.FoldedStyle != 0 && ended && flush(lastLine) && flush(strings.TrimLeft(body, "\n")): // A blank line follows.
		old.Value = body + mark + ">\n"
	}
	return &old
}
