package yaml

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/tree"
)

// A jsonReader builds trees from the JSON library's tokens, which keeps positions and large integers.
type jsonReader struct {
	ctx context.Context
	placer
	decoder *json.Decoder
	text    []byte
	offset  int      // the start of the latest token
	cursor  diag.Pos // the same, as a line and column of text
}

// parseJSON reads any number of JSON values in a row, as `jq` writes them.
func parseJSON(ctx context.Context, text []byte, p placer) ([]*tree.Node, error) {
	if exceeds(text, MaxFileEntries) {
		return nil, fileTooLarge(p.at(1, 1))
	}
	if !utf8.Valid(text) {
		return nil, encodingError(text, p)
	}
	r := jsonReader{
		ctx:     ctx,
		placer:  p,
		decoder: json.NewDecoder(bytes.NewReader(text)),
		text:    text,
		cursor:  diag.Pos{Line: 1, Col: 1},
	}
	r.decoder.UseNumber()
	var docs []*tree.Node
	for len(bytes.TrimLeft(text[r.decoder.InputOffset():], " \t\r\n")) > 0 {
		doc, err := r.value(0)
		if err != nil {
			return nil, cmp.Or(foreignText(text, p), err)
		}
		docs = append(docs, doc)
	}
	return docs, nil
}

func (r *jsonReader) next() (json.Token, diag.Pos, error) {
	start := len(r.text) - len(bytes.TrimLeft(r.text[r.decoder.InputOffset():], " \t\r\n,:"))
	r.cursor = r.cursor.After(r.text[r.offset:start])
	r.offset = start
	pos := r.at(int(r.cursor.Line), int(r.cursor.Col))
	token, err := r.decoder.Token()
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		err = diag.Errorf(pos, "invalid JSON: the text ends before every bracket and quote is closed")
	case err != nil && bytes.ContainsAny(r.text, "\x00\x1a"):
		err = encodingError(r.text, r.placer)
	case err != nil && (pos.Hidden() || strings.ContainsFunc(err.Error(), isWide)):
		// The library names the byte at fault, which is not even a character outside ASCII.
		err = diag.Errorf(pos, "invalid JSON").WithHelp("check the commas, quotes and escapes here")
	case err != nil:
		err = diag.Errorf(pos, "invalid JSON: %w", err)
	}
	return token, pos, err
}

func isWide(r rune) bool { return r >= utf8.RuneSelf }

func (r *jsonReader) value(depth int) (*tree.Node, error) {
	token, pos, err := r.next()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case string:
		return &tree.Node{Kind: tree.String, Quoted: true, Text: token, Pos: pos}, nil
	case json.Number:
		return tree.NewPlain(token.String(), pos), nil
	case bool:
		return tree.NewPlain(strconv.FormatBool(token), pos), nil
	case json.Delim:
		if depth > MaxDepth {
			return nil, tooDeep(pos)
		}
		if token == '[' {
			return r.collection(tree.NewList(pos), depth)
		}
		return r.collection(tree.NewMap(pos), depth)
	}
	return tree.NewPlain("null", pos), nil
}

func (r *jsonReader) collection(n *tree.Node, depth int) (*tree.Node, error) {
	for r.decoder.More() {
		if r.ctx.Err() != nil {
			return nil, context.Cause(r.ctx)
		}
		child, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		if n.Kind == tree.List {
			n.Items = append(n.Items, child)
			continue
		}
		value, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		n.Fields = append(n.Fields, tree.Field{Key: child.Text, Value: value, Line: child.Pos.Line, Col: child.Pos.Col})
	}
	_, _, err := r.next()
	return n, err
}

// AppendJSON appends n as encoding/json would write it: compact, with keys in
// byte order and HTML characters escaped. Content hashes are taken of this form.
func AppendJSON(out []byte, n *tree.Node) []byte {
	switch n.Kind {
	case tree.String:
		return appendJSONString(out, n.Text)
	case tree.Map:
		out = append(out, '{')
		var room [16]tree.Field
		fields := append(room[:0], n.Fields...)
		slices.SortStableFunc(fields, byBytes)
		for i, f := range fields {
			if i > 0 {
				out = append(out, ',')
			}
			out = AppendJSON(append(appendJSONString(out, f.Key), ':'), f.Value)
		}
		return append(out, '}')
	case tree.List:
		out = append(out, '[')
		for i, item := range n.Items {
			if i > 0 {
				out = append(out, ',')
			}
			out = AppendJSON(out, item)
		}
		return append(out, ']')
	default:
		text := n.Canonical()
		if n.Kind == tree.Float && text == "0" && n.Text[0] == '-' {
			return append(out, "-0"...) // It is printed as 0, but encoding/json keeps the sign.
		}
		if n.Kind == tree.Float {
			if f, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, "e") {
				number, _ := json.Marshal(f) // A finite number cannot fail.
				return append(out, number...)
			}
		}
		return append(out, text...)
	}
}

func appendJSONString(out []byte, text string) []byte {
	// An app's settings are written this way to compare them, and few of their strings need the library.
	if !strings.ContainsFunc(text, needsEscape) {
		return append(append(append(out, '"'), text...), '"')
	}
	quoted, _ := json.Marshal(text) // A string cannot fail.
	return append(out, quoted...)
}

func needsEscape(r rune) bool {
	return r < ' ' || r > '~' || r == '"' || r == '\\' || r == '<' || r == '>' || r == '&'
}
