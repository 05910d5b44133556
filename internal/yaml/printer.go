package yaml

// Printing what is shared once.
//
// Overlays of one base, and builds of one target before and after an edit, share most of their nodes. A node never
// changes, and a collection under a key starts on a line of its own, so its text depends on nothing but the node and
// its column. A Printer therefore remembers that text by the node's address, for as long as the node lives.
//
// It does so at one depth, that of `spec.template` and `spec.versions`: a patch seldom leaves `spec` as it was, and
// further down there would be more to look up than to gain.

import (
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/knit/knit/internal/tree"
)

// leastPart is how many nodes a value must have for a lookup to cost less than printing it.
const leastPart = 48

// A Printer prints documents that share values. The zero value is ready to use, and nil remembers nothing.
// The nodes that it has printed keep it alive, so it must not be a field of something that holds them.
type Printer struct {
	parts sync.Map // the part of each partKey
}

type partKey struct {
	node   weak.Pointer[tree.Node]
	column int
}

// A part is the text of a value.
type part struct {
	text     []byte
	lastLine int // its length so far, with indentation
}

// scratch holds buffers that have already grown to the size of a document.
var scratch = sync.Pool{New: func() any { return new([]byte) }}

// Marshal is Append to a new slice of just the right size.
func Marshal(n *tree.Node) ([]byte, error) { return (*Printer)(nil).Marshal(n) }

// Marshal is the function of that name, and takes less time over values that p has printed before.
func (p *Printer) Marshal(n *tree.Node) ([]byte, error) {
	buffer, _ := scratch.Get().(*[]byte)
	defer scratch.Put(buffer)
	var err error
	*buffer, err = p.Append((*buffer)[:0], n)
	return slices.Clone(*buffer), err
}

// Append is likewise the function of that name.
func (p *Printer) Append(out []byte, n *tree.Node) ([]byte, error) {
	e := emitter{out: out, lineStart: len(out), printer: p}
	return e.document(n)
}

// isPart reports whether the value of a key in a map at this column is worth remembering.
func (e *emitter) isPart(n *tree.Node, mapColumn, column int) bool {
	atDepth := mapColumn == 2 || mapColumn == 0 && n.Kind == tree.List
	startsLine := len(e.out)-e.lineStart == column
	return atDepth && startsLine && uncounted(n, leastPart) <= 0
}

// uncounted takes the nodes of n from a number, and stops at zero.
func uncounted(n *tree.Node, left int) int {
	left--
	for i := 0; i < len(n.Fields) && left > 0; i++ {
		left = uncounted(n.Fields[i].Value, left)
	}
	for i := 0; i < len(n.Items) && left > 0; i++ {
		left = uncounted(n.Items[i], left)
	}
	return left
}

// part is value, by way of what is remembered.
func (e *emitter) part(n *tree.Node, column int) {
	p := e.printer
	key := partKey{node: weak.Make(n), column: column}
	entry, _ := p.parts.Load(key)
	if known, ok := entry.(part); ok {
		e.out = append(e.out, known.text...)
		e.lineStart = len(e.out) - known.lastLine
		return
	}
	start := len(e.out)
	e.printer = nil
	e.value(n, column)
	e.printer = p
	if e.err == nil {
		p.parts.Store(key, part{text: slices.Clone(e.out[start:]), lastLine: len(e.out) - e.lineStart})
		runtime.AddCleanup(n, func(key partKey) { p.parts.Delete(key) }, key)
	}
}
