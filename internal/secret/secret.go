// Package secret has the one rule of which values in a build are secret. Every command asks it, and
// docs/secrets.md tells it to users. (A file that does not parse has no values; diag judges it by its text.)
//
// A value is secret for its place or for its past. The places are in place.go: a Secret's data, wherever that
// Secret is, a string that holds such a thing, and the passwords among settings, such as a chart's values
// or a container's `env` (credentials.go, options.go, sealed.go).
// The past is in copies.go: an object's revisions are read from the first on, and what a step copies from a secret
// value is one too, however short it is and whatever the step has made of it. Only where knit cannot see a step at
// work, as with a plugin or a chart, is its output searched for the values themselves (search.go). A chart is also
// rendered without them (decoy.go).
//
// A scalar is known by its position and its text, which it keeps when a patch moves or copies it. Objects are
// read when they are first asked about, and each revision only where it differs from the one before.
package secret

import (
	"strconv"
	"strings"
	"sync"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/engine"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
)

// Hidden stands for a secret value.
const Hidden = "(hidden)"

// A Finder knows what is secret in one build. It is safe for concurrent use, and costs little until it is asked.
type Finder struct {
	layer   *object.Layer
	objects []*object.Object
	target  *target.Target
	charts  func(o *object.Object) []*engine.Result // may be nil
	foreign []*tree.Node                            // in place of all those, what another program printed

	mu          sync.Mutex
	seen        map[reading]bool
	scalars     map[writing]mark
	collections map[*tree.Node]bool // maps and lists of which even the keys are secret
	keys        map[string]mark
	positions   map[diag.Pos]bool // of scalars
	credentials map[writing]mark  // the scalars with passwords among settings
	sources     map[*object.Step][]source
	decoys      map[*object.Step]*decoy
	copied      map[string]bool // all that steps have been seen to copy from secret values
	tokens      numbers         // for Masker

	// These are made on first use.
	own, app    *valueSet
	copiedSet   *valueSet // of copied, when that had copiedCount values
	copiedCount int
	prose       Scrubber
	proseOnce   sync.Once
	copiesRead  bool
}

// A writing is a scalar's text and where it was written.
type writing struct {
	at   diag.Pos
	text string
}

// A mark says what is secret in a text. The zero mark says that nothing is.
type mark struct {
	whole  bool
	pieces []string // each of at least minPiece bytes
	// leads has, for some pieces, how many of the first bytes only tell where the secret is, and may be shown.
	leads map[string]int
}

func (m mark) isSet() bool { return m.whole || len(m.pieces) > 0 }

// Of returns the Finder of a build.
func Of(result *engine.Result) *Finder {
	f := New(result.Layer, result.All, result.Target)
	f.readOriginals()
	return f
}

// readOriginals reads the ConfigMaps whose data may have been copied, as by a ResourceSet's `copyFrom`.
// No step tells of such a copy, but it has the scalars of its original, and so gets their marks.
func (f *Finder) readOriginals() {
	if f.target == nil {
		return
	}
	for _, o := range f.target.Consulted {
		if o.Kind == "ConfigMap" {
			f.read(o)
		}
	}
}

// New returns a Finder for some objects of a layer. t, which may be nil, is the target that they are built for.
func New(layer *object.Layer, objects []*object.Object, t *target.Target) *Finder {
	return &Finder{
		layer:       layer,
		objects:     objects,
		target:      t,
		seen:        map[reading]bool{},
		scalars:     map[writing]mark{},
		collections: map[*tree.Node]bool{},
		keys:        map[string]mark{},
		positions:   map[diag.Pos]bool{},
		credentials: map[writing]mark{},
		sources:     map[*object.Step][]source{},
		decoys:      map[*object.Step]*decoy{},
		copied:      map[string]bool{},
		tokens:      numbers{},
	}
}

// OfOutput returns a Finder for the objects that another program printed, whose past is not known.
func OfOutput(roots []*tree.Node) *Finder {
	f := New(nil, nil, nil)
	f.foreign = roots
	return f
}

// Hides reports whether a node of any revision of o is or holds a secret value.
func (f *Finder) Hides(o *object.Object, n *tree.Node) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.read(o)
	return f.markOf(n).isSet()
}

// Quote spells a scalar of o, or a part of one at the same position, for a message, unless it may be secret.
func (f *Finder) Quote(o *object.Object, n *tree.Node) string {
	if n.Str() == "" {
		return `""`
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.read(o)
	isWritten := strings.HasPrefix(strings.TrimLeft(n.Pos.Rest(), `"'`), n.Text)
	switch {
	case f.markOf(n).isSet() && isWritten:
		return diag.Withheld
	case f.markOf(n).isSet(), f.positions[n.Pos] && (!isWritten || n.Pos.Hidden()):
		return "(hidden: it may be a copy of a secret)"
	case o.IsSecret():
		return n.Pos.Quote(n.Text) // A key in a Secret may be a value that has lost its own.
	}
	return strconv.Quote(n.Text)
}

// ID returns the identity of a revision, without what is secret in its name and namespace.
func (f *Finder) ID(o *object.Object) object.ID {
	f.mu.Lock()
	defer f.mu.Unlock()
	id := o.ID
	if f.mayHoldCopies(o) {
		f.read(o)
		hidden := func(string) string { return Hidden }
		id.Name = f.markOf(o.Root.Get("metadata", "name")).apply(id.Name, hidden)
		id.Namespace = f.markOf(o.Root.Get("metadata", "namespace")).apply(id.Namespace, hidden)
	}
	return id
}

func (f *Finder) markOf(n *tree.Node) mark {
	switch {
	case n.IsEmpty():
		return mark{}
	case n.IsScalar():
		return f.scalars[writing{at: n.Pos, text: n.Text}]
	}
	return mark{whole: f.collections[n]}
}

func (f *Finder) markScalar(n *tree.Node, m mark) {
	if m.isSet() {
		key := writing{at: n.Pos, text: n.Text}
		f.scalars[key] = f.scalars[key].plus(m)
		f.positions[n.Pos] = true
	}
}

// markAll makes n secret, with all that is below it.
func (f *Finder) markAll(n *tree.Node) {
	if n.IsScalar() {
		f.markScalar(n, mark{whole: true})
		return
	}
	f.collections[n] = true
	for i := range n.Len() {
		f.markAll(n.Child(i))
	}
}
