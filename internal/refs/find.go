package refs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/par"
	"github.com/knit/knit/internal/schema"
	"github.com/knit/knit/internal/tree"
)

// A finder walks objects for their references.
type finder struct {
	types []schema.GVK // of all objects
	found []*Reference
	err   error

	o       *object.Object
	builtin bool
	route   tree.Route
}

// A site is where the walk stands.
type site struct {
	rules  *trie
	holder *tree.Node // the nearest map above
	key    string     // in holder
	parent string     // the key whose value holder is, or is an item of
	shapes bool       // whether spelling counts here
}

// find returns the references of the object in each slot.
func find(s *object.Set, rules []schema.ReferenceRule) ([][]*Reference, error) {
	var types []schema.GVK
	tries := map[schema.GVK]*trie{}
	for _, o := range s.All() {
		if t := o.OriginalType(); tries[t] == nil {
			tries[t], types = newTrie(t, rules), append(types, t)
		}
	}
	found, errs := make([][]*Reference, s.Slots()), make([]error, s.Slots())
	par.Batches(s.Slots(), func(from, to int) {
		f := finder{types: types}
		for slot := from; slot < to; slot++ {
			if o := s.At(slot); o != nil {
				found[slot], errs[slot] = f.references(o, tries[o.OriginalType()])
			}
		}
	})
	return found, cmp.Or(errs...)
}

func (f *finder) references(o *object.Object, rules *trie) ([]*Reference, error) {
	f.o, f.builtin, f.found = o, schema.IsBuiltin(o.Group), nil
	data := f.builtin && (o.Kind == "ConfigMap" || o.Kind == "Secret" || o.Kind == "CustomResourceDefinition")
	if f.visit(o.Root, site{rules: rules, shapes: !data}); f.err != nil {
		return nil, diag.Note(f.err, "in %s", o.ID)
	}
	return f.found, nil
}

func (f *finder) visit(n *tree.Node, at site) {
	switch n.Kind {
	case tree.Null:
	case tree.List:
		for i, item := range n.Items {
			if item.Kind == tree.List && at.rules != nil && len(at.rules.rules) > 0 && f.builtin && f.err == nil {
				f.err = diag.Errorf(item.Pos, "this is a list, where the name of an object is needed")
			}
			f.route = append(f.route, i)
			f.visit(item, at)
			f.route = f.route[:len(f.route)-1]
		}
	case tree.Map:
		f.visitMap(n, at)
	default:
		if at.rules != nil && len(at.rules.rules) == 0 && f.builtin && f.err == nil {
			f.err = schema.Obstacle(n, at.rules.path)
		}
		f.consider(n, at, nil)
	}
}

func (f *finder) visitMap(n *tree.Node, at site) {
	// A rule that ends on a map means its name and namespace.
	var onMap []rule
	if at.rules != nil && len(at.rules.rules) > 0 {
		if onMap = at.rules.rules; n.Get("name") == nil && f.builtin && f.err == nil {
			f.err = diag.Errorf(n.Pos, "this names an object, and has no `name`")
		}
	}
	for i, field := range n.Fields {
		inner := site{at.rules.child(field.Key), n, field.Key, at.key, at.shapes && !isFreeText(field.Key)}
		f.route = append(f.route, i)
		switch {
		case field.Key == "name" && field.Value.IsScalar():
			f.consider(field.Value, inner, onMap)
		case inner.rules != nil || inner.shapes:
			f.visit(field.Value, inner)
		}
		f.route = f.route[:len(f.route)-1]
	}
}

// consider records a scalar if it is a reference.
func (f *finder) consider(name *tree.Node, at site, onMap []rule) {
	if name.Str() == "" {
		return
	}
	wants, basis := f.byRules(name.Text, at, onMap)
	if len(wants) == 0 && at.shapes {
		wants, basis = f.byShape(name.Text, at)
	}
	if len(wants) > 0 {
		f.found = append(f.found, &Reference{
			Referrer: f.o, Route: slices.Clone(f.route), Name: name, Holder: at.holder, Basis: basis, wants: wants,
		})
	}
}

// newWant looks for a name where the referrer is, which for a cluster-scoped one is everywhere.
func (f *finder) newWant(name string, target schema.GVK) want {
	w := want{name: name, target: target}
	if !f.o.Cluster {
		w.space = f.o.Space()
	}
	return w
}

func (f *finder) byRules(name string, at site, onMap []rule) (wants []want, basis Basis) {
	rules := onMap
	if at.rules != nil {
		rules = append(slices.Clip(rules), at.rules.rules...)
	}
	basis = ByShape
	for i, r := range rules {
		if !at.allows(r.target) {
			continue
		}
		w := f.newWant(name, r.target)
		w.onMap, w.followsLocal = i < len(onMap), r.basis == ByRule
		if stated := at.holder.Get("namespace").Str(); w.onMap && stated != "" {
			w.space, w.stated, w.formerly = stated, true, true
		}
		wants, basis = append(wants, w), min(basis, r.basis)
	}
	return wants, basis
}

// allows reports whether what stands beside the name fits a rule's target: a `kind`, or a role's `resources`.
func (at site) allows(target schema.GVK) bool {
	switch kind, resources := at.holder.Get("kind").Str(), at.holder.Get("resources").Elements(); {
	case target.Kind == "":
	case at.key == "name" && kind != "":
		group := at.holder.Get("apiGroup").Str()
		return strings.EqualFold(kind, target.Kind) && (at.parent != "roleRef" || group == "" || target.Group == "" || group == target.Group)
	case at.key == "resourceNames" && len(resources) > 0:
		return slices.ContainsFunc(resources, func(r *tree.Node) bool { return r.Text == "*" || isPluralOf(r.Text, target.Kind) })
	}
	return true
}

func (f *finder) byShape(name string, at site) (wants []want, basis Basis) {
	if basis = ByShape; at.key == "resourceNames" && f.builtin {
		for _, t := range f.types {
			lists := func(key string, test func(string) bool) bool {
				return slices.ContainsFunc(at.holder.Get(key).Elements(), func(n *tree.Node) bool { return test(n.Text) })
			}
			if lists("resources", func(r string) bool { return isPluralOf(r, t.Kind) }) && lists("apiGroups", func(g string) bool { return g == t.Group || g == "*" }) {
				wants = append(wants, f.newWant(name, t))
			}
		}
		return wants, basis
	}
	target, ok := spelled(at.parent, at.key)
	switch {
	case at.key == "name" && at.holder != f.o.Root && at.holder.Get("kind").Str() != "" && (!f.builtin || namesAnyKind(at.parent)):
		// Some resources put a version after the group in `apiGroup` too.
		group, _, _ := strings.Cut(cmp.Or(at.holder.Get("apiGroup").Str(), at.holder.Get("group").Str()), "/")
		target = schema.GVK{Group: cmp.Or(schema.NewGVK(at.holder.Get("apiVersion").Str(), "").Group, group), Kind: at.holder.Get("kind").Text}
	case !ok, at.key == "serviceAccount" && (at.holder.Get("serviceAccountName") != nil || at.holder.Get("containers") == nil):
		// The old spelling counts only in a pod, and only where the new one is absent.
		return nil, basis
	}
	if f.builtin {
		basis = ByField
	}
	w := f.newWant(name, target)
	if stated := cmp.Or(at.holder.Get("namespace").Str(), at.holder.Get("secretNamespace").Str()); stated != "" {
		w.space, w.stated = stated, true
	}
	return []want{w}, basis
}

// inOtherSubjectsNamespaces returns where kustomize also looks for a subject
// of a RoleBinding that states no namespace: in those of the binding's other accounts.
func (ref *Reference) inOtherSubjectsNamespaces() (wants []want) {
	w := ref.wants[0]
	if ref.Referrer.Kind != "RoleBinding" || w.stated || w.target.Kind != "ServiceAccount" {
		return nil
	}
	for _, subject := range ref.Referrer.Root.Get("subjects").Elements() {
		if w.space = subject.Get("namespace").Str(); w.space != "" && subject.Get("kind").Str() == "ServiceAccount" {
			w.stated = true
			wants = append(wants, w)
		}
	}
	return wants
}
