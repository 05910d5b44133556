// Package yaml turns text into trees with the YAML and JSON libraries, and
// prints trees in exactly the bytes that kustomize prints.
package yaml

import (
	"bytes"
	"errors"
	"io"
	"path"
	"strings"

	lib "go.yaml.in/yaml/v4"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/par"
	"github.com/knit/knit/internal/tree"
)

// Limits on one file.
const (
	MaxDepth      = 1000      // levels of nesting
	MaxAliasNodes = 1_000_000 // nodes that aliases add
)

// chunkSize is the least text that is worth a parser of its own.
const chunkSize = 16 << 10

// cutAtOnce is how many chunks share their blocks. The library's nodes for all of them are in memory together.
const cutAtOnce = 64

// Parse returns the root of each document in a file, with aliases expanded.
// An empty document is a null.
func Parse(file *diag.File) ([]*tree.Node, error) {
	if !strings.EqualFold(path.Ext(file.Path), ".json") {
		return parseChunks(converter{placer: placer{base: diag.Pos{File: file}}}, file.Text)
	}
	docs, err := parseJSON(file.Text, placer{base: diag.Pos{File: file}})
	if err != nil {
		// kustomize reads every file as YAML, so trees hold .json files with comments.
		if docs, yamlErr := parseChunks(converter{placer: placer{base: diag.Pos{File: file}}}, file.Text); yamlErr == nil {
			return docs, nil
		}
	}
	return docs, err
}

// ParseKustomization is Parse with one oddity of kustomize's: in a kustomization,
// a merge key overrides the keys that are written before it.
func ParseKustomization(file *diag.File) ([]*tree.Node, error) {
	return parseChunks(converter{placer: placer{base: diag.Pos{File: file}}, mergeOverrides: true}, file.Text)
}

// ParseInline parses a string that was itself read from a file, as an inline
// patch is. Positions point into that file: line by line for a `|` block, and
// otherwise at the string.
func ParseInline(text string, at diag.Pos) ([]*tree.Node, error) {
	return parseChunks(converter{placer: inlinePlacer(text, at)}, []byte(text))
}

// ParseInlineJSON is ParseInline for a string of strict JSON.
func ParseInlineJSON(text string, at diag.Pos) ([]*tree.Node, error) {
	return parseJSON([]byte(text), inlinePlacer(text, at))
}

// A placer turns a parser's line and column into a position in a file.
type placer struct {
	base  diag.Pos // added to each line and column
	fixed bool     // everything is at base
}

func (p placer) at(line, col int) diag.Pos {
	if p.fixed {
		return p.base
	}
	return diag.Pos{File: p.base.File, Line: p.base.Line + int32(line), Col: p.base.Col + int32(col)}
}

func inlinePlacer(text string, at diag.Pos) placer {
	if at.File == nil || at.Col == 0 {
		return placer{base: at, fixed: true}
	}
	header := []rune(at.File.Line(int(at.Line)))
	if int(at.Col) > len(header) || header[at.Col-1] != '|' {
		return placer{base: at, fixed: true}
	}
	body := strings.TrimLeft(text, "\n")
	first, _, _ := strings.Cut(body, "\n")
	indent := len(at.File.Line(int(at.Line)+1+len(text)-len(body))) - len(first)
	return placer{base: diag.Pos{File: at.File, Line: at.Line, Col: int32(max(indent, 0))}}
}

// parseChunks parses runs of whole documents side by side.
func parseChunks(template converter, text []byte) ([]*tree.Node, error) {
	chunks := split(text)
	converters := make([]converter, len(chunks))
	for i, chunk := range chunks {
		converters[i] = template
		if i+1 < len(chunks) && !template.fixed {
			template.base.Line += int32(bytes.Count(chunk, []byte("\n")))
		}
	}
	results, errs := make([][]*tree.Node, len(chunks)), make([]error, len(chunks))
	for from := 0; from < len(chunks); from += cutAtOnce {
		blocks := cutChunks(chunks[from:min(from+cutAtOnce, len(chunks))], blockSize)
		par.Each(len(blocks), func(i int) { results[from+i], errs[from+i] = converters[from+i].parse(chunks[from+i], blocks[i]) })
	}
	var docs []*tree.Node
	added := 0
	for i := range chunks {
		if errs[i] != nil {
			return nil, errs[i]
		}
		if added += converters[i].aliased; added > MaxAliasNodes {
			return nil, tooManyAliases(converters[i].at(1, 1))
		}
		docs = append(docs, results[i]...)
	}
	return docs, nil
}

// split cuts text before `---` lines, which start a document wherever they stand.
func split(text []byte) [][]byte {
	if bytes.HasPrefix(text, []byte("%")) || bytes.Contains(text, []byte("\n%")) {
		// A directive belongs to the `---` after it. The library reads YAML 1.2
		// but accepts only a directive that says 1.1.
		text = bytes.ReplaceAll(append([]byte("\n"), text...), []byte("\n%YAML 1.2"), []byte("\n%YAML 1.1"))
		return [][]byte{text[1:]}
	}
	var chunks [][]byte
	for from := chunkSize; from < len(text); {
		i := bytes.Index(text[from:], []byte("\n---"))
		if i < 0 {
			break
		}
		cut := from + i + 1
		if from = cut + 3; from < len(text) && strings.IndexByte(" \r\n", text[from]) >= 0 {
			chunks, text, from = append(chunks, text[:cut]), text[cut:], chunkSize
		}
	}
	return append(chunks, text)
}

// parse converts the documents of a chunk, which has been parsed already if it could be cut.
func (c *converter) parse(text []byte, cut *block) ([]*tree.Node, error) {
	if cut == nil || cut.docs == nil {
		return readDocuments(text, c.placer, c.document)
	}
	return appendConverted(nil, c.document, cut.docs...)
}

// readDocuments returns what convert makes of the root of each document.
func readDocuments[T any](text []byte, p placer, convert func(*lib.Node) (T, error)) (docs []T, _ error) {
	if root := readFlowMap(text); root != nil {
		return appendConverted(docs, convert, root)
	}
	if endsInIndentation(text) {
		if roots := readAsOlder(text); roots != nil {
			return appendConverted(docs, convert, roots...)
		}
	}
	loader, err := lib.NewLoader(bytes.NewReader(text))
	for err == nil {
		var doc lib.Node
		switch err = loader.Load(&doc); {
		case err == nil:
			docs, err = appendConverted(docs, convert, doc.Content...)
		case errors.Is(err, io.EOF):
			return docs, nil
		default:
			if roots := readAsOlder(text); len(roots) > len(docs) {
				return appendConverted(docs, convert, roots[len(docs):]...)
			}
			return nil, syntaxError(err, text, p)
		}
	}
	return nil, err
}

func appendConverted[T any](docs []T, convert func(*lib.Node) (T, error), roots ...*lib.Node) ([]T, error) {
	for _, root := range roots {
		converted, err := convert(root)
		if err != nil {
			return nil, err
		}
		docs = append(docs, converted)
	}
	return docs, nil
}

// readFlowMap returns the root of a text that is one map in braces, or else nil. The library reads
// such a text twice as fast after a `---`, since it need not hold back all of it as a possible key.
func readFlowMap(text []byte) *lib.Node {
	const opening = "--- "
	if !bytes.HasPrefix(text, []byte("{")) {
		return nil
	}
	var doc lib.Node
	loader, err := lib.NewLoader(io.MultiReader(strings.NewReader(opening), bytes.NewReader(text)))
	if err != nil || loader.Load(&doc) != nil || !errors.Is(loader.Load(new(lib.Node)), io.EOF) {
		return nil
	}
	var moveBack func(n *lib.Node)
	moveBack = func(n *lib.Node) {
		if n.Line == 1 {
			n.Column -= len(opening)
			for _, child := range n.Content {
				moveBack(child)
			}
		}
	}
	moveBack(doc.Content[0])
	return doc.Content[0]
}
