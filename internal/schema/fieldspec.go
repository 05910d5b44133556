// Package schema holds what knit knows about kinds: which fields each step acts
// on, which lists merge by key, which kinds have no namespace, and field types.
package schema

import (
	"slices"
	"strconv"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/fieldpath"
	"github.com/knit/knit/internal/tree"
)

// GVK is the type of an object. As a pattern, its empty parts match anything.
type GVK struct{ Group, Version, Kind string }

// NewGVK returns the type that an apiVersion and a kind name.
func NewGVK(apiVersion, kind string) GVK {
	if group, version, ok := strings.Cut(apiVersion, "/"); ok {
		return GVK{Group: group, Version: version, Kind: kind}
	}
	return GVK{Version: apiVersion, Kind: kind}
}

// APIVersion joins the group and the version.
func (t GVK) APIVersion() string {
	if t.Group == "" {
		return t.Version
	}
	return t.Group + "/" + t.Version
}

// Matches reports whether the pattern t takes in the type other.
func (t GVK) Matches(other GVK) bool {
	return (t.Kind == "" || t.Kind == other.Kind) && (t.Group == "" || t.Group == other.Group) &&
		(t.Version == "" || t.Version == other.Version)
}

// A FieldSpec says where in which objects a step acts.
type FieldSpec struct {
	GVK
	Path   string // keys joined by `/`; `\/` is a slash, and `[]` ends the key of a list
	Create bool
	At     diag.Pos // nowhere for a default

	// split is set for the defaults of a step, which each layer asks for.
	split *[]Segment
}

// A Table is the field specs of one step.
type Table []FieldSpec

// A Segment is one key of a field spec's path.
type Segment struct {
	Key  string
	List bool
}

// A Field is a field spec that is ready to walk.
type Field struct {
	FieldSpec
	Segments []Segment
}

// Compile splits the path. The caller must not change the segments.
func (f FieldSpec) Compile() Field {
	if f.split != nil {
		return Field{FieldSpec: f, Segments: *f.split}
	}
	return Field{FieldSpec: f, Segments: splitPath(f.Path)}
}

func splitPath(path string) []Segment {
	pieces := fieldpath.SplitEscaped(strings.TrimPrefix(path, "/"), '/')
	segments := make([]Segment, len(pieces))
	for i, piece := range pieces {
		segments[i].Key, segments[i].List = strings.CutSuffix(strings.TrimSpace(piece), "[]")
	}
	return segments
}

// For returns the fields of an object of type t. Each path comes once, however many rows give it.
func (table Table) For(t GVK) []Field {
	var room [16]Field
	fields := room[:0]
	for _, row := range table {
		if !row.Matches(t) {
			continue
		}
		field := row.Compile()
		i := slices.IndexFunc(fields, func(f Field) bool {
			return slices.EqualFunc(f.Segments, field.Segments, func(a, b Segment) bool { return a.Key == b.Key })
		})
		if i < 0 {
			fields = append(fields, field)
		} else if row.Create {
			fields[i].Create = true
		}
	}
	return append([]Field(nil), fields...)
}

// A Finder is For with a memory, for one goroutine's pass over many objects.
type Finder func(GVK) []Field

// Finder returns a new Finder of the table.
func (table Table) Finder() Finder {
	known := map[GVK][]Field{}
	return func(t GVK) []Field {
		fields, ok := known[t]
		if !ok {
			fields = table.For(t)
			known[t] = fields
		}
		return fields
	}
}

// A Walk rewrites the nodes that a field leads to.
type Walk struct {
	// Create lets a field that asks for it add the keys that are missing.
	Create bool
	// Passes says whether to pass over a scalar that stands where the path goes on, at the end of keys.
	// Otherwise, or if it is nil, that is an error.
	Passes func(n *tree.Node, keys []string) bool
	// At is the position of the maps that the walk makes.
	At diag.Pos
	// Change gets each node at the end of the path, or nil if it is to be created.
	Change func(n *tree.Node) (*tree.Node, error)
}

// Apply returns root with the field rewritten.
func (w Walk) Apply(root *tree.Node, f Field) (*tree.Node, error) {
	w.Create = w.Create && f.Create
	return w.descend(root, f.Segments, &f)
}

func (w *Walk) descend(n *tree.Node, path []Segment, f *Field) (*tree.Node, error) {
	switch {
	case len(path) == 0:
		return w.Change(n)
	case n.Kind == tree.Null:
		return n, nil
	case n.IsScalar() && w.Passes != nil && w.Passes(n, f.Keys("")[:len(f.Segments)-len(path)]):
		return n, nil
	case n.IsScalar():
		return nil, Obstacle(n, f.Path)
	case n.Kind == tree.List:
		return n.TryRewrite(func(_ string, item *tree.Node) (*tree.Node, error) { return w.descend(item, path, f) })
	}
	segment := path[0]
	child := n.Get(segment.Key)
	if child == nil && !isKey(segment.Key) {
		return nil, diag.Errorf(f.At, "the path %q has the part %q, which is not a key", f.Path, segment.Key).
			WithHelp("a field spec cannot index or filter a list; it applies to every item")
	}
	switch {
	case !child.IsNil():
	case child == nil && (segment.List || !w.Create):
		return n, nil
	case segment.List:
		child = tree.NewList(child.Pos) // kustomize does this even without `create`.
	case w.Create && len(path) == 1:
		child = nil
	case w.Create:
		child = tree.NewMap(w.At)
	}
	child, err := w.descend(child, path[1:], f)
	if err != nil {
		return nil, err
	}
	return n.With(segment.Key, child), nil
}

func isKey(key string) bool {
	if key == "" || key[0] > '9' && key[0] != '[' {
		return key != ""
	}
	_, err := strconv.Atoi(key)
	return err != nil && key != "-" && key != "*" && (key[0] != '[' || key[len(key)-1] != ']')
}

// Obstacle returns the error for a scalar that stands where a path goes on.
func Obstacle(n *tree.Node, path string) error {
	return diag.Errorf(n.Pos, "this is %s, where the way to %s needs a map or a list", n.Kind, path).
		WithHelp("check the indentation here, and that each key ends in `: `")
}

// Keys returns the keys of the path, and then last unless that is empty.
func (f Field) Keys(last string) []string {
	keys := make([]string, len(f.Segments), len(f.Segments)+1)
	for i, segment := range f.Segments {
		keys[i] = segment.Key
	}
	if last != "" {
		keys = append(keys, last)
	}
	return keys
}
