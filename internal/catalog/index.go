package catalog

// Definitions are the largest files of most repositories, and few of them are needed.
// So a file is cut into its documents, each is filed under the groups that its text
// seems to name, and one is parsed only when a kind that it mentions is asked for.

import (
	"bytes"
	"context"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/par"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/yaml"
)

const definitionKind = "CustomResourceDefinition"

// An index has the documents that may hold definitions, by group.
type index map[string][]*document

// A document is one of a YAML file's, or a whole JSON file. It may be a List.
type document struct {
	groups, kinds []string // all that its text has after those keys
	definitions   func() ([]*Definition, error)
}

func (x index) add(documents []*document) {
	for _, d := range documents {
		for _, group := range d.groups {
			x[group] = append(x[group], d)
		}
	}
}

// find yields the definitions of a kind, and the error of each document that mentions it and cannot be parsed.
func (x index) find(kind Kind) iter.Seq2[*Definition, error] {
	return func(yield func(*Definition, error) bool) {
		for _, d := range x[kind.Group] {
			if !slices.Contains(d.kinds, kind.Kind) {
				continue
			}
			definitions, err := d.definitions()
			if err != nil && !yield(nil, err) {
				return
			}
			for _, definition := range definitions {
				if definition.Kind == kind && !yield(definition, nil) {
					return
				}
			}
		}
	}
}

// documentsOf returns the documents of a file that may hold definitions.
func documentsOf(ctx context.Context, file *diag.File) []*document {
	if !bytes.Contains(file.Text, []byte(definitionKind)) {
		return nil
	}
	var documents []*document
	linesAbove := 0
	for rest := file.Text; len(rest) > 0; {
		text := rest
		if end := bytes.Index(rest, []byte("\n---")); end >= 0 {
			text = rest[:end+1]
		}
		rest = rest[len(text):]
		if bytes.Contains(text, []byte(definitionKind)) {
			documents = append(documents, newDocument(ctx, file.Path, text, linesAbove))
		}
		linesAbove += bytes.Count(text, []byte("\n"))
	}
	return documents
}

func newDocument(ctx context.Context, path string, text []byte, linesAbove int) *document {
	parse := func() ([]*Definition, error) {
		padded := append(bytes.Repeat([]byte("\n"), linesAbove), text...) // so that positions are the file's
		roots, err := yaml.ParseContext(ctx, &diag.File{Path: path, Text: padded})
		return definitionsIn(roots), err
	}
	return &document{groups: wordsAfter(text, "group"),
		kinds: wordsAfter(text, "kind"), definitions: sync.OnceValues(parse)}
}

func definitionsIn(roots []*tree.Node) []*Definition {
	var definitions []*Definition
	for _, root := range roots {
		if d := Define(root); d != nil {
			definitions = append(definitions, d)
		}
		definitions = append(definitions, definitionsIn(root.Get("items").Elements())...)
	}
	return definitions
}

// wordsAfter returns the distinct names that follow a key and its colon on a line of YAML or JSON.
func wordsAfter(text []byte, key string) []string {
	var words []string
	for {
		_, after, found := bytes.Cut(text, []byte(key))
		if !found {
			slices.Sort(words)
			return slices.Compact(words)
		}
		text = after
		value, isKey := bytes.CutPrefix(bytes.TrimLeft(after, `"' `), []byte(":"))
		value = bytes.TrimLeft(value, "\"' \t")
		if end := bytes.IndexAny(value, "\"' \t\r\n,}"); end >= 0 {
			value = value[:end]
		}
		if isKey && len(value) > 0 {
			words = append(words, string(value))
		}
	}
}

// indexFolder indexes the files below a folder that have one of the extensions. One that cannot be read is passed over.
func indexFolder(ctx context.Context, dir load.Dir, extensions ...string) index {
	documents, _ := par.Map(filesBelow(ctx, dir, extensions), func(e load.Entry) ([]*document, error) {
		file, err := yaml.ReadFile(e, diag.Pos{})
		if err != nil {
			return nil, err
		}
		return documentsOf(ctx, file), ctx.Err()
	})
	x := index{}
	x.add(slices.Concat(documents...))
	return x
}

// filesBelow lists regular files. It follows no link, and enters no hidden folder.
func filesBelow(ctx context.Context, dir load.Dir, extensions []string) []load.Entry {
	var files []load.Entry
	entries, _ := dir.Volume.ReadDir(dir.Path)
	for _, entry := range entries {
		name := entry.Name()
		path := filepath.Join(dir.Path, name)
		switch {
		case ctx.Err() != nil || strings.HasPrefix(name, ".") || name == "node_modules":
		case entry.IsDir():
			files = append(files, filesBelow(ctx, load.Dir{Volume: dir.Volume, Path: path}, extensions)...)
		case entry.Type().IsRegular() && slices.Contains(extensions, filepath.Ext(name)):
			if found, err := dir.Lookup(name); err == nil {
				files = append(files, found)
			}
		}
	}
	return files
}
