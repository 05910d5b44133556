package catalog

// Definitions are the largest files of most repositories, and few of them are needed.
// So a file is cut into its documents, each is filed under the groups that its text
// seems to name, and one is parsed only when a kind that it mentions is asked for.

import (
	"bytes"
	"context"
	"iter"
	"maps"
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

// A folder is the documents of some files, by absolute path. A file that cannot be read has none.
type folder map[string][]*document

func (f folder) index() index {
	x := index{}
	for _, path := range slices.Sorted(maps.Keys(f)) {
		x.add(f[path])
	}
	return x
}

// read adds files of a volume. It follows no link.
func (f folder) read(ctx context.Context, dir load.Dir, paths []string) folder {
	documents, _ := par.Map(paths, func(path string) ([]*document, error) {
		name, _ := filepath.Rel(dir.Path, path) // Both are absolute.
		e, err := dir.Lookup(name)
		if err != nil || len(e.Links) > 0 || !e.Mode.IsRegular() || ctx.Err() != nil {
			return nil, err
		}
		file, err := yaml.ReadFile(e, diag.Pos{})
		if err != nil {
			return nil, err
		}
		return documentsOf(ctx, file), nil
	})
	for i, path := range paths {
		f[path] = documents[i]
	}
	return f
}

// readFolder reads the files below a folder that have one of the extensions.
func readFolder(ctx context.Context, dir load.Dir, extensions []string) folder {
	return folder{}.read(ctx, dir, filesBelow(ctx, dir, extensions))
}

// filesBelow follows no link.
func filesBelow(ctx context.Context, dir load.Dir, extensions []string) []string {
	var paths []string
	entries, _ := dir.Volume.ReadDir(dir.Path)
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case ctx.Err() != nil || isPassedOver(name):
		case entry.IsDir():
			below := load.Dir{Volume: dir.Volume, Path: load.Join(dir.Path, name)}
			paths = append(paths, filesBelow(ctx, below, extensions)...)
		case slices.Contains(extensions, filepath.Ext(name)):
			paths = append(paths, load.Join(dir.Path, name))
		}
	}
	return paths
}

func isPassedOver(name string) bool { return strings.HasPrefix(name, ".") || name == "node_modules" }
