package yaml

import (
	"slices"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/tree"
)

// maxSimpleKey is the longest key, in bytes, that is printed without `? `.
const maxSimpleKey = 128

// roomForLine is more than most lines take.
const roomForLine = 256

// Append prints n as one document in kustomize's layout: block style, keys
// sorted, list dashes level with their key. It fails on a repeated key, and on
// a number that JSON cannot hold.
func Append(out []byte, n *tree.Node) ([]byte, error) { return (*Printer)(nil).Append(out, n) }

// AppendInOrder is Append with keys in the order that the tree has them, no
// folding of long lines, and no checks.
func AppendInOrder(out []byte, n *tree.Node) []byte {
	e := emitter{out: out, lineStart: len(out), asIs: true}
	out, _ = e.document(n)
	return out
}

// A Line says what starts on a line of output.
type Line struct {
	Offset int        // in the output, of the value
	Route  tree.Route // to the scalar or empty collection
}

// Locate is Append that also says where each leaf was printed.
func Locate(n *tree.Node) ([]byte, []Line, error) {
	e := emitter{root: n}
	out, err := e.document(n)
	return out, e.lines, err
}

type emitter struct {
	out       []byte
	lineStart int // the offset in out of the current line
	asIs      bool
	sorted    []tree.Field // a stack of the sorted copies of the maps being printed
	err       error
	printer   *Printer

	// For Locate only.
	root  *tree.Node
	route tree.Route
	lines []Line
}

func (e *emitter) document(n *tree.Node) ([]byte, error) {
	if n.IsScalar() {
		e.value(n, 2)
	} else {
		e.value(n, 0)
	}
	e.indent(0)
	return e.out, e.err
}

// indent starts a new line at a column, unless a block scalar has just ended one.
func (e *emitter) indent(column int) {
	if len(e.out) > e.lineStart {
		e.newline()
	}
	e.pad(column)
}

func (e *emitter) newline() {
	// append grows a large slice by a quarter, and so would take five times the memory of a large document.
	if cap(e.out)-len(e.out) < roomForLine {
		e.out = slices.Grow(e.out, len(e.out)+roomForLine)
	}
	e.out = append(e.out, '\n')
	e.lineStart = len(e.out)
}

func (e *emitter) pad(n int) {
	const spaces = "                                                                "
	for ; n > len(spaces); n -= len(spaces) {
		e.out = append(e.out, spaces...)
	}
	e.out = append(e.out, spaces[:n]...)
}

// value prints n from where the output stands; its further lines start at column.
func (e *emitter) value(n *tree.Node, column int) {
	if e.root != nil && n.Len() == 0 {
		e.lines = append(e.lines, Line{Offset: len(e.out), Route: slices.Clone(e.route)})
	}
	switch n.Kind {
	case tree.String:
		e.text(n.Text, column, !e.asIs)
	case tree.Map:
		e.mapping(n, column)
	case tree.List:
		e.list(n, column)
	default:
		if n.Kind == tree.Float && !tree.IsFinite(n.Text) {
			e.fail(diag.Errorf(n.Pos, "the value is not a finite number, and Kubernetes takes no others").
				WithHelp("put it in quotes if it is meant as text"))
		}
		e.out = append(e.out, n.Canonical()...)
	}
}

func (e *emitter) child(n *tree.Node, place, column int) {
	if e.root == nil {
		e.value(n, column)
		return
	}
	e.route = append(e.route, place)
	e.value(n, column)
	e.route = e.route[:len(e.route)-1]
}

func (e *emitter) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

func (e *emitter) list(n *tree.Node, column int) {
	if len(n.Items) == 0 {
		e.out = append(e.out, "[]"...)
	}
	for i, item := range n.Items {
		if i > 0 {
			e.indent(column)
		}
		e.out = append(e.out, "- "...)
		e.child(item, i, column+2)
	}
}

func (e *emitter) mapping(n *tree.Node, column int) {
	if len(n.Fields) == 0 {
		e.out = append(e.out, "{}"...)
		return
	}
	var find func(string) int
	if e.root != nil {
		find = n.Finder()
	}
	mark := len(e.sorted)
	for i, f := range e.order(n.Fields) {
		if i > 0 {
			e.indent(column)
		}
		place := 0
		if find != nil {
			place = find(f.Key)
		}
		valueColumn := e.key(f, column)
		if e.printer != nil && e.isPart(f.Value, column, valueColumn) {
			e.part(f.Value, valueColumn)
		} else {
			e.child(f.Value, place, valueColumn)
		}
	}
	e.sorted = e.sorted[:mark]
}

// key prints a key and what separates it from its value, and returns the value's column.
func (e *emitter) key(f tree.Field, column int) int {
	switch {
	case isWord(f.Key) && len(f.Key) <= maxSimpleKey:
		e.out = append(e.out, f.Key...)
	case f.Key == "<<":
		e.out = append(e.out, `"<<"`...) // Without quotes it would be read as a merge key.
	case len(f.Key) > maxSimpleKey || strings.ContainsFunc(f.Key, isBreak):
		e.out = append(e.out, "? "...)
		e.text(f.Key, column+2, true)
		e.indent(column)
		e.out = append(e.out, ": "...)
		return column + 2
	default:
		e.text(f.Key, column+2, false)
	}
	if f.Value.Len() == 0 {
		e.out = append(e.out, ": "...)
		return column + 2
	}
	if f.Value.Kind == tree.Map {
		column += 2
	}
	e.out = append(e.out, ':')
	e.indent(column)
	return column
}

// order returns fields in print order, as they are if they already have it.
func (e *emitter) order(fields []tree.Field) []tree.Field {
	ready := true
	for i := 1; ready && i < len(fields); i++ {
		ready = fields[i-1].Key < fields[i].Key && CompareKeys(fields[i-1].Key, fields[i].Key) < 0
	}
	if ready || e.asIs {
		return fields
	}
	e.sorted = append(e.sorted, fields...)
	fields = e.sorted[len(e.sorted)-len(fields):]
	slices.SortFunc(fields, byBytes)
	for i := 1; i < len(fields); i++ {
		if fields[i-1].Key == fields[i].Key {
			e.fail(tree.RepeatedKey(fields[i-1], fields[i]))
		}
	}
	if !slices.IsSortedFunc(fields, byPrintOrder) {
		slices.SortStableFunc(fields, byPrintOrder)
	}
	return fields
}
