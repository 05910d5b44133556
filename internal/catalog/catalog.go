// Package catalog finds the schemas of custom resources outside a build: in the
// sources that the user names, and anywhere in the checkout.
//
// Nothing is read, parsed or fetched until a kind is asked for.
package catalog

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/par"
	"github.com/knit/knit/internal/remote"
	"github.com/knit/knit/internal/schema"
	"github.com/knit/knit/internal/validate"
	"github.com/knit/knit/internal/yaml"
)

// A Source is a place that the user names for schemas.
type Source struct {
	// Location is a file or a folder of definitions, a folder laid out as
	// GROUP/kind_version.json, or the URL of either.
	Location string
	Dir      load.Dir // that a relative path starts from
	At       diag.Pos // nowhere for a flag
}

// A Catalog serves one run, from any goroutine.
type Catalog struct {
	ctx      context.Context
	fetcher  *remote.Fetcher
	sources  []*source
	files    func() folder // of the checkout
	checkout func() index  // of those
	named    *par.Memo[schema.GVK, *Definition]
}

// A source has definitions, JSON schemas or both.
type source struct {
	definitions func() (index, error)
	// schemaFile returns the file of a relative path, or nil if there is none.
	schemaFile func(path string) (*diag.File, error)
}

// New returns the catalog of a checkout. It fails if a source on disk does not exist.
func New(ctx context.Context, top load.Dir, sources []Source, fetcher *remote.Fetcher) (*Catalog, error) {
	c := &Catalog{ctx: ctx, fetcher: fetcher, named: &par.Memo[schema.GVK, *Definition]{}}
	c.setCheckout(func() folder { return readFolder(ctx, top, yamlExtensions) })
	for _, s := range sources {
		opened, err := c.open(s)
		if err != nil {
			return nil, err
		}
		c.sources = append(c.sources, opened)
	}
	return c, nil
}

var yamlExtensions = []string{".yaml", ".yml"}

func (c *Catalog) setCheckout(read func() folder) {
	c.files = sync.OnceValue(read)
	c.checkout = sync.OnceValue(func() index { return c.files().index() })
}

// At returns the catalog of another revision of the checkout, in which some absolute paths differ.
// It has the same sources, and parses nothing that c has.
func (c *Catalog) At(top load.Dir, changed []string) *Catalog {
	other := *c
	other.setCheckout(func() folder {
		paths := slices.DeleteFunc(slices.Clone(changed), func(path string) bool {
			names := strings.Split(strings.TrimPrefix(path, top.Path), string(filepath.Separator))
			return !slices.Contains(yamlExtensions, filepath.Ext(path)) || slices.ContainsFunc(names, isPassedOver)
		})
		return maps.Clone(c.files()).read(c.ctx, top, paths)
	})
	return &other
}

func (c *Catalog) open(s Source) (*source, error) {
	if strings.HasPrefix(s.Location, "https://") || strings.HasPrefix(s.Location, "http://") {
		return c.openURL(s), nil
	}
	entry, err := s.Dir.Find("the source of schemas", s.Location, s.At)
	if err != nil {
		return nil, err
	}
	if !entry.Mode.IsDir() {
		return c.fileSource(func() (*diag.File, error) { return yaml.ReadFile(entry, s.At) }), nil
	}
	definitions := func() (index, error) {
		return readFolder(c.ctx, entry.Dir(), append([]string{".json"}, yamlExtensions...)).index(), nil
	}
	schemaFile := func(path string) (*diag.File, error) {
		file, err := entry.Dir().Lookup(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
		if err != nil {
			return nil, load.Unreadable("the schema", path, s.At, err)
		}
		return yaml.ReadFile(file, s.At)
	}
	return &source{definitions: sync.OnceValues(definitions), schemaFile: schemaFile}, nil
}

// fileSource returns the source of one file of definitions. read may return nil for no file.
func (c *Catalog) fileSource(read func() (*diag.File, error)) *source {
	return &source{definitions: sync.OnceValues(func() (index, error) {
		file, err := read()
		x := index{}
		if file != nil {
			x.add(documentsOf(c.ctx, file))
		}
		return x, err
	})}
}

// Named returns what the first of the user's sources that knows a type says of it, or nil.
// Only if none has the version is it a definition that does not serve it.
func (c *Catalog) Named(t schema.GVK) (*Definition, error) {
	return c.named.Get(t, func() (*Definition, error) {
		var other *Definition
		for _, s := range c.sources {
			for d, err := range c.findIn(s, t) {
				if err != nil || d.Serves(t.Version) {
					return d, err
				}
				other = d
			}
		}
		return other, nil
	})
}

func (c *Catalog) findIn(s *source, t schema.GVK) iter.Seq2[*Definition, error] {
	return func(yield func(*Definition, error) bool) {
		if d, err := c.jsonSchema(s, t); (d != nil || err != nil) && !yield(d, err) {
			return
		}
		if s.definitions == nil {
			return
		}
		x, err := s.definitions()
		if err != nil {
			yield(nil, err)
			return
		}
		x.find(Kind{Group: t.Group, Kind: t.Kind})(yield)
	}
}

func (c *Catalog) jsonSchema(s *source, t schema.GVK) (*Definition, error) {
	name := strings.ToLower(t.Kind)
	// An object's own words go into a path or a URL, so they must be mere names.
	if s.schemaFile == nil || !validate.IsSubdomain(name+"."+t.Version+"."+t.Group) {
		return nil, nil
	}
	file, err := s.schemaFile(t.Group + "/" + name + "_" + t.Version + ".json")
	if file == nil {
		return nil, err
	}
	roots, err := yaml.ParseContext(c.ctx, file)
	if err != nil {
		return nil, err
	}
	at := diag.Pos{File: file, Line: 1}
	if len(roots) != 1 || len(roots[0].Fields) == 0 {
		return nil, diag.Errorf(at, "this is not a JSON schema")
	}
	return &Definition{
		Kind:         Kind{Group: t.Group, Kind: t.Kind},
		At:           at,
		Served:       []string{t.Version},
		IsJSONSchema: true,
		shapes:       map[string]*validate.Shape{t.Version: validate.FromJSONSchema(roots[0])},
	}, nil
}

// InCheckout yields the definitions of a kind in the checkout's YAML files. Each is parsed as it is reached.
func (c *Catalog) InCheckout(kind Kind) iter.Seq[*Definition] {
	return func(yield func(*Definition) bool) {
		// A file that cannot be parsed, such as a chart's template, is nobody's fault.
		for d, err := range c.checkout().find(kind) {
			if err == nil && !yield(d) {
				return
			}
		}
	}
}
