package explain

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/object"
)

// maxListed is how many objects, near misses or rivals are worth reading.
const maxListed = 10

// names returns every name that an object has had, newest first.
func names(o *object.Object) []string {
	all := []string{o.Name}
	for p := range o.Pasts() {
		if all[len(all)-1] != p.Name {
			all = append(all, p.Name)
		}
	}
	return all
}

// named returns the objects that have or had a name.
func (x *explainer) named(name string) []*object.Object {
	if x.byName == nil {
		x.byName = map[string][]*object.Object{}
		for _, o := range x.all {
			for _, name := range slices.Compact(slices.Sorted(slices.Values(names(o)))) {
				x.byName[name] = append(x.byName[name], o)
			}
		}
	}
	return x.byName[name]
}

// kindTest returns a test of whether an object has or had a kind, which is spelled as for kubectl, or is "" for any.
func kindTest(word string) func(*object.Object) bool {
	word, group, qualified := strings.Cut(strings.ToLower(word), ".")
	word = cmp.Or(map[string]string{
		"cj": "cronjob", "cm": "configmap", "crd": "customresourcedefinition", "deploy": "deployment", "ds": "daemonset",
		"hpa": "horizontalpodautoscaler", "ing": "ingress", "netpol": "networkpolicy", "ns": "namespace", "pdb": "poddisruptionbudget",
		"po": "pod", "pv": "persistentvolume", "pvc": "persistentvolumeclaim", "sa": "serviceaccount", "sts": "statefulset", "svc": "service",
	}[word], word)
	is := func(kind string) bool {
		kind = strings.ToLower(kind)
		return slices.Contains([]string{"", kind, kind + "s", kind + "es", strings.TrimSuffix(kind, "y") + "ies"}, word)
	}
	return func(o *object.Object) bool {
		found := is(o.Kind)
		for p := range o.Pasts() {
			found = found || is(p.Kind)
		}
		return found && (!qualified || group == o.Group)
	}
}

// findObjects returns the objects that a query names. Those that have the name
// now hide those that had it or are deleted, or one could never be asked for alone.
func (x *explainer) findObjects() (found, former []*object.Object, err error) {
	kind, name, ok := strings.Cut(x.query.Object, "/")
	if !ok {
		kind, name = "", kind
	}
	isKind := kindTest(kind)
	for _, o := range x.named(name) {
		switch {
		case !isKind(o) || x.query.Namespace != "" && o.Space() != x.query.Namespace:
		case o.Name == name && x.deletions[o] == nil:
			found = append(found, o)
		default:
			former = append(former, o)
		}
	}
	if len(found) == 0 {
		found, former = former, nil
	}
	switch {
	case len(found) == 0:
		return nil, nil, x.noObject(kind, name)
	case len(found) > maxListed:
		tooMany := diag.Errorf(diag.Pos{}, "%d objects match %s", len(found), x.query.Object)
		return nil, nil, withList(tooMany, "choose one by its kind and final name, and --namespace if need be:", found, (*object.Object).String)
	}
	return found, former, nil
}

func (x *explainer) noObject(kind, name string) error {
	err := diag.Errorf(diag.Pos{}, "no object in the build of %s is or was called %s", x.result.Root.Dir, x.query.Object)
	if x.query.Namespace != "" {
		err.Message += " in namespace " + x.query.Namespace
	}
	// A name alone may be meant as a kind.
	ofKind := kindTest(cmp.Or(kind, name))
	alike := func(o *object.Object) bool {
		return slices.Contains(names(o), name) || diag.Nearest(name, names(o)) != "" || strings.Contains(o.Name, name)
	}
	for _, isNear := range []func(*object.Object) bool{
		func(o *object.Object) bool { return ofKind(o) && alike(o) }, alike, ofKind, kindTest(""),
	} {
		if near := slices.DeleteFunc(slices.Clone(x.result.All), func(o *object.Object) bool { return !isNear(o) }); len(near) > 0 {
			return withList(err, "the nearest are:", near, (*object.Object).String)
		}
	}
	return err
}

// withList returns d with a hint that lists the first few of items.
func withList[T any](d *diag.Diagnostic, heading string, items []T, show func(T) string) *diag.Diagnostic {
	if len(items) == 0 {
		return d
	}
	for _, item := range items[:min(len(items), maxListed)] {
		heading += "\n  " + diag.Printable(show(item))
	}
	if len(items) > maxListed {
		heading += "\n  and " + strconv.Itoa(len(items)-maxListed) + " more"
	}
	return d.WithHelp("%s", heading)
}
