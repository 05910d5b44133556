package yaml

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"unicode/utf8"

	older "go.yaml.in/yaml/v3"
	lib "go.yaml.in/yaml/v4"

	"github.com/knit/knit/internal/tree"
)

// kustomize and kubectl read with older versions of the YAML library, which let
// through some slips that version 4 refuses, and trees have them: `[apply, -f, -]`,
// or a comment that touches a quote. This file reads those as they do.

// readAsOlder returns the root of each document as version 3 reads it, or none if it cannot.
func readAsOlder(text []byte) (roots []*lib.Node) {
	decoder := older.NewDecoder(bytes.NewReader(text))
	for {
		var doc older.Node
		if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
			return roots
		} else if err != nil {
			return nil
		}
		root := upgrade(doc.Content[0], map[*older.Node]*lib.Node{})
		if root == nil {
			return nil
		}
		roots = append(roots, root)
	}
}

// endsInIndentation reports whether the last line is blanks with no line end, as editors
// leave it. In a block scalar, version 4 gives that line an end, and the older ones do not.
func endsInIndentation(text []byte) bool {
	rest := bytes.TrimRight(text, " \t")
	return len(rest) < len(text) && (bytes.HasSuffix(rest, []byte("\n")) || bytes.HasSuffix(rest, []byte("\r")))
}

// upgrade returns nil if n has an alias to an earlier document. Version 3 takes
// one, but kustomize parses each document alone.
func upgrade(n *older.Node, anchors map[*older.Node]*lib.Node) *lib.Node {
	// The two versions number kinds and styles alike.
	out := &lib.Node{
		Kind: lib.Kind(n.Kind), Style: lib.Style(n.Style), Tag: n.Tag, Value: n.Value, Anchor: n.Anchor, Alias: anchors[n.Alias],
		HeadComment: n.HeadComment, LineComment: n.LineComment, Line: n.Line, Column: n.Column,
	}
	if n.Anchor != "" {
		anchors[n] = out
	}
	for _, child := range n.Content {
		out.Content = append(out.Content, upgrade(child, anchors))
	}
	if n.Alias != nil && out.Alias == nil || slices.Contains(out.Content, nil) {
		return nil
	}
	return out
}

// wordWithColon returns the item `Note:` of `[echo, Note:]` as the string that
// it is for the older versions. Version 4 takes it for a map with an empty value.
func (p placer) wordWithColon(item *lib.Node, converted *tree.Node) *tree.Node {
	if item.Kind != lib.MappingNode || item.Style != lib.FlowStyle || len(converted.Fields) != 1 {
		return converted
	}
	key, field := item.Content[0], converted.Fields[0]
	if key.Line != item.Line || key.Column != item.Column || key.Style != 0 || !field.Value.IsBlank() {
		return converted
	}
	// `[Note: ]` is a map for all versions, and only the text shows the space.
	if at := converted.Pos; !p.fixed && at.File != nil {
		line, after := []rune(at.File.Line(int(at.Line))), int(at.Col)+utf8.RuneCountInString(field.Key)
		if after >= len(line) || line[after] != ',' && line[after] != ']' {
			return converted
		}
	}
	return tree.NewString(field.Key+":", converted.Pos)
}
