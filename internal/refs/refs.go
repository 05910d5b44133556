// Package refs finds the fields that name other objects, and points each at the
// final name of the object that its author meant.
//
// The promise: a reference that binds when its folder is built alone binds to
// the same object in every build that includes that folder, unless a later layer
// rewrites the field, or deletes or moves the object.
//
// References are still resolved once, at the root, because patches and
// replacements must see the names that authors wrote. What keeps the promise is
// that objects remember their way up. A reference is settled in four moves:
//
//  1. Find it (find.go): by a rule, or by its shape.
//  2. Gather candidates (pool.go): objects of the right kind and namespace that
//     have, or ever had, the name. Nearly always there is one, and that is all.
//  3. Choose (choose.go). Start at the layer that wrote the reference and ask
//     what a build of that layer alone would do, with each object as it stood
//     when the layer ended. If that settles nothing, ask the same of its parent.
//     The first layer to give an answer is the innermost in which the reference
//     binds, and nothing that an outer layer adds can reach that answer.
//  4. With no candidate in the referrer's namespace, try those where one side
//     states none (open.go), since they meet once a namespace is supplied.
package refs

import (
	"slices"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/schema"
	"github.com/knit/knit/internal/tree"
)

// A Reference is one field that names an object.
type Reference struct {
	Referrer *object.Object // as it stood before references were rewritten
	Route    tree.Route     // to Name, in Referrer.Root
	Name     *tree.Node
	Holder   *tree.Node // the map that has the field
	Basis    Basis

	Outcome Outcome
	// Target is the object that it is bound to; for OtherNamespace and Sibling, the one that it nearly is.
	Target *object.Object
	Rivals []*object.Object // for Ambiguous

	wants []want
	onMap bool // the winner's namespace is written beside the name
}

// Basis is why a field counts as a reference.
type Basis uint8

// The bases, surest first.
const (
	ByRule  Basis = iota // kustomize's table, or `configurations`
	ByField              // a field of a built-in kind that the table lacks
	ByShape              // its spelling alone; it is rewritten only if it would dangle
)

// Outcome is what became of a reference.
type Outcome uint8

// The outcomes. Only the first two rewrite the field.
const (
	Bound          Outcome = iota
	BoundOpen              // one of the two sides states no namespace
	Dangling               // nothing in the build has or had the name
	Ambiguous              // several objects had it
	OtherNamespace         // the object that has it is in another namespace
	Sibling                // it is in an open namespace, but in a mere sibling
)

// IsBound reports whether the reference has a target.
func (ref *Reference) IsBound() bool { return ref.Outcome <= BoundOpen }

// Kinds returns the kinds of object that the field can name.
func (ref *Reference) Kinds() []string {
	var kinds []string
	for _, w := range ref.wants {
		if !slices.Contains(kinds, w.target.Kind) {
			kinds = append(kinds, w.target.Kind)
		}
	}
	return kinds
}

// A Resolution is the references of one build, in build order. It is for one goroutine.
type Resolution struct {
	References []*Reference
	Warnings   diag.List

	buckets map[string]*bucket
	pools   map[want]*pool
	scopes
}

// Resolve binds the references of a finished root layer and rewrites them in the set.
func Resolve(s *object.Set, root *object.Layer, rules []schema.ReferenceRule) (*Resolution, error) {
	r := &Resolution{pools: map[want]*pool{}, scopes: newScopes(root)}
	bySlot, err := find(s, rules)
	if err != nil {
		return nil, err
	}
	r.References = slices.Concat(bySlot...)
	r.index(s)
	var errs []error
	for _, ref := range r.References {
		errs = append(errs, r.resolve(ref, nil))
	}
	if err := diag.Join(errs...); err != nil {
		return nil, err
	}
	s.Begin(object.OpReference, diag.Pos{File: root.File})
	adopted, err := r.adoptNamespaces(s)
	if err != nil {
		return nil, err
	}
	r.warn(adopted)
	return r, s.Update(nil, func(slot int, o *object.Object, _ schema.Finder) (object.Change, error) {
		stale := slices.DeleteFunc(bySlot[slot], func(ref *Reference) bool { return !ref.IsBound() || ref.Target.Past == nil })
		if len(stale) == 0 {
			return object.Change{Root: o.Root}, nil
		}
		return object.Change{Root: rewrite(o.Root, stale, 0)}, nil
	})
}

// resolve sets the outcome of a reference. log, if not nil, is told why.
func (r *Resolution) resolve(ref *Reference, log *Explanation) error {
	ref.Outcome = Dangling
	if r.buckets[ref.Name.Text].isEmpty() {
		return nil
	}
	if own := r.inOwnNamespace(ref); len(own.all) > 0 {
		return r.choose(ref, own, Bound, log)
	}
	return r.resolveOpen(ref, log)
}

// inOwnNamespace returns the candidates that are not across an open namespace.
func (r *Resolution) inOwnNamespace(ref *Reference) *pool {
	if own := r.gather(ref.wants); len(own.all) > 0 {
		return own
	}
	return r.gather(ref.inOtherSubjectsNamespaces())
}

// takeWhile cuts the references that pass a test off the front of refs.
func takeWhile(refs *[]*Reference, test func(*Reference) bool) (taken []*Reference) {
	n := 0
	for n < len(*refs) && test((*refs)[n]) {
		n++
	}
	taken, *refs = (*refs)[:n], (*refs)[n:]
	return taken
}

// rewrite returns n, which the routes of refs reach at a depth, with their
// targets' names put in. They are in the order of the tree, so each node is copied once.
func rewrite(n *tree.Node, refs []*Reference, depth int) *tree.Node {
	var subject *Reference
	place := -1
	n = n.Rewrite(func(_ string, child *tree.Node) *tree.Node {
		place++
		switch here := takeWhile(&refs, func(ref *Reference) bool { return ref.Route[depth] == place }); {
		case len(here) == 0:
			return child
		case len(here[0].Route) > depth+1:
			return rewrite(child, here, depth+1)
		case here[0].onMap && here[0].Outcome == Bound && here[0].Target.Namespace != "":
			subject = here[0]
			fallthrough
		default:
			return child.WithText(here[0].Target.Name, child.Pos)
		}
	})
	if subject == nil {
		return n
	}
	written := subject.Target.Root.Get("metadata", "namespace")
	return n.With("namespace", n.Get("namespace").WithString(written.Text, written.Pos))
}
