package workspace

import (
	"slices"
	"strings"

	"github.com/knit/knit/internal/argocd"
	"github.com/knit/knit/internal/helm"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/par"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
)

// An index finds objects among the outputs of a cluster's targets. It may be read
// from several goroutines, but not while it is changed. The zero value is empty.
type index struct {
	outputs []*output          // in the order in which they were first built, so the root's is first
	byID    map[string]*output // by the ID of the target
	// deployed has the files of the root that one of its own apps reads.
	deployed map[string]bool
	tables   par.Memo[tableKey, *table]
	apis     par.Memo[apiScope, []string]
	hub      par.Lazy[[]string]
	// foundLate has the APIs that a chart has found in other charts only after it was built.
	foundLate map[apiScope][]string
	// isApp tells the objects that declare apps. hasSpokes is set once any output goes to another cluster.
	isApp     func(*object.Object) bool
	hasSpokes bool

	searched map[string]bool // the kinds for which every target that may print one is built
	whole    bool            // every target is
}

// An output is the objects of a target. One that fails has none.
type output struct {
	target  *target.Target
	objects []*object.Object
	// definitions are its CRDs, of this pass or an earlier one. A chart
	// may print one only where the cluster lacks it, and the passes must still settle.
	definitions []*object.Object
}

// host returns the spoke that Flux sends the objects to, or "".
func (out *output) host() string { return hostBelow(out.target, out.target.Controller) }

type tableKey struct {
	group, kind string
	scope
}

// A scope is one cluster of a hub and its spokes, or else all that a root deploys.
type scope struct {
	isOne bool
	host  string // empty for the hub
	// byDestination takes the destinations of Argo CD's apps for spokes too, though one may be the hub by another name.
	byDestination bool
}

func (in scope) has(out *output) bool {
	if in.byDestination {
		return out.target.Deployment.Cluster == in.host
	}
	return !in.isOne || out.host() == in.host
}

// A table is the objects of one kind, and for each identity the one that wins.
type table struct {
	all    []*object.Object
	byName map[string][]*object.Object
	// stated has those of each namespace, with and without their name, if all state a namespace.
	stated   map[target.Query][]*object.Object
	filtered par.Memo[target.Query, []*object.Object]
}

// has reports whether the target has been built, or one that an earlier pass found in its place.
func (x *index) has(t *target.Target) bool { return x.byID[t.ID] != nil }

func (x *index) objectsOf(t *target.Target) []*object.Object {
	if out := x.byID[t.ID]; out != nil {
		return out.objects
	}
	return nil
}

func (x *index) put(out *output) {
	if x.byID == nil {
		x.byID = map[string]*output{}
	}
	x.hasSpokes = x.hasSpokes || out.host() != ""
	for _, o := range out.objects {
		if o.Kind == definitionKind {
			out.definitions = append(out.definitions, o)
		}
	}
	switch old := x.byID[out.target.ID]; {
	case old == nil:
		x.byID[out.target.ID] = out
		x.outputs = append(x.outputs, out)
	case old.target != out.target:
		if out.target.Declarer == old.target.Declarer {
			out.definitions = append(out.definitions, old.definitions...)
		}
		*old = *out
	default:
		return
	}
	x.forget()
}

// forget drops what has been worked out from the outputs.
func (x *index) forget() {
	x.tables.Clear()
	x.apis.Clear()
	x.hub.Clear()
}

// hubNames returns the destinations that are the root's own cluster. Argo CD may know that by a name or an address like
// any other. It shows where the hub sends apps to a destination that they name too:
// a spoke would call itself in-cluster.
func (x *index) hubNames() []string {
	names, _ := x.hub.Get(func() ([]string, error) {
		names := []string{""}
		for _, out := range x.outputs {
			to := &out.target.Deployment
			isSentByHub := out.target.Parent != nil && slices.Contains(names, out.target.Parent.Deployment.Cluster)
			namesIt := func(o *object.Object) bool { return argocd.IsAddressedTo(o, to) }
			if isSentByHub && !slices.Contains(names, to.Cluster) && slices.ContainsFunc(out.objects, namesIt) {
				names = append(names, to.Cluster)
			}
		}
		return names, nil
	})
	return names
}

// An apiScope is the definitions that go to a destination, but for those of a chart, if one is named.
type apiScope struct{ destination, except string }

// apisIn returns, sorted, the custom APIs of a scope. A stand-in counts for every destination.
func (x *index) apisIn(in apiScope) []string {
	apis, _ := x.apis.Get(in, func() ([]string, error) {
		hub := x.hubNames()
		apis := slices.Clone(x.foundLate[in])
		for _, out := range x.outputs {
			to := out.target.Deployment.Cluster
			isThere := to == in.destination || slices.Contains(hub, to) && slices.Contains(hub, in.destination)
			for _, o := range out.definitions {
				isStandIn := out.target.Kind == target.Root && !x.deployed[fileOf(o)]
				isExcepted := in.except != "" && helm.IsRenderedFile(fileOf(o), in.except)
				if (isThere || isStandIn) && !isExcepted {
					apis = append(apis, helm.APIsDefinedBy(o.Root)...)
				}
			}
		}
		slices.Sort(apis)
		return slices.Compact(apis), nil
	})
	return apis
}

func (x *index) addFoundLate(in apiScope, apis []string) {
	if x.foundLate == nil {
		x.foundLate = map[apiScope][]string{}
	}
	x.foundLate[in] = append(x.foundLate[in], apis...)
	x.apis.Clear()
}

// keepOnly drops the outputs of apps that only an earlier pass found.
func (x *index) keepOnly(targets []*target.Target) {
	current := make(map[string]bool, len(targets))
	for _, t := range targets {
		current[t.ID] = true
	}
	x.outputs = slices.DeleteFunc(x.outputs, func(out *output) bool {
		if !current[out.target.ID] {
			delete(x.byID, out.target.ID)
			x.forget()
		}
		return !current[out.target.ID]
	})
}

func (x *index) setDeployed(files map[string]bool) {
	x.deployed = files
	x.forget()
}

func (x *index) noteSearched(kinds []string) {
	if x.searched == nil {
		x.searched = map[string]bool{}
	}
	for _, kind := range kinds {
		x.searched[kind] = true
	}
}

// find answers a query. The caller must not change the slice. An object that
// states no namespace is taken to be applied to the one that is asked for.
func (x *index) find(q target.Query) []*object.Object { return x.findIn(scope{}, q) }

// findOn is find among the objects of one cluster, and the stand-ins.
func (x *index) findOn(host string, q target.Query) []*object.Object {
	return x.findIn(scope{isOne: x.hasSpokes || host != "", host: host}, q)
}

func (x *index) findIn(in scope, q target.Query) []*object.Object {
	key := tableKey{group: q.Group, kind: q.Kind, scope: in}
	t, _ := x.tables.Get(key, func() (*table, error) { return x.newTable(key), nil })
	if t.stated != nil && q.Namespace != "" && q.Label == "" && q.Holds == "" {
		return t.stated[target.Query{Namespace: q.Namespace, Name: q.Name}]
	}
	found := t.all
	if q.Name != "" {
		found = t.byName[q.Name]
	}
	if q.Label != "" || q.Holds != "" {
		found, _ = t.filtered.Get(q, func() ([]*object.Object, error) {
			return slices.DeleteFunc(slices.Clone(found), func(o *object.Object) bool {
				return q.Label != "" && o.Labels().Get(q.Label) == nil || q.Holds != "" && !holds(o.Root, q.Holds)
			}), nil
		})
	}
	if q.Namespace == "" {
		return found
	}
	return slices.DeleteFunc(slices.Clone(found), func(o *object.Object) bool {
		return o.Namespace != q.Namespace && o.Namespace != ""
	})
}

func holds(n *tree.Node, key string) bool {
	if n.IsScalar() {
		return strings.Contains(n.Text, key+":") || strings.Contains(n.Text, key+`":`)
	}
	inField := func(f tree.Field) bool { return f.Key == key || holds(f.Value, key) }
	inItem := func(item *tree.Node) bool { return holds(item, key) }
	return slices.ContainsFunc(n.Entries(), inField) || slices.ContainsFunc(n.Elements(), inItem)
}

func (x *index) newTable(key tableKey) *table {
	var first, last []*object.Object
	for _, out := range x.outputs {
		isRoot := out.target.Kind == target.Root
		isElsewhere := !key.has(out)
		if isElsewhere && !isRoot {
			continue
		}
		for _, o := range out.objects {
			switch {
			case o.Kind != key.kind || o.Group != key.group:
			case isElsewhere && (x.deployed[fileOf(o)] || x.isApp(o)):
				// Of the root's objects, only a stand-in may be for a spoke.
			case isRoot && x.deployed[fileOf(o)]:
				// It is no stand-in, and serves only until the app that deploys it is built.
				last = append(last, o)
			default:
				first = append(first, o)
			}
		}
	}
	t := &table{byName: map[string][]*object.Object{}}
	seen := map[[2]string]bool{}
	for _, o := range append(first, last...) {
		if identity := [2]string{o.Namespace, o.Name}; !seen[identity] {
			seen[identity] = true
			t.all = append(t.all, o)
			t.byName[o.Name] = append(t.byName[o.Name], o)
		}
	}
	t.stated = byNamespace(t.all)
	return t
}

// byNamespace indexes objects for the queries that give a namespace. It returns nil if one states none.
func byNamespace(objects []*object.Object) map[target.Query][]*object.Object {
	stated := map[target.Query][]*object.Object{}
	for _, o := range objects {
		if o.Namespace == "" {
			return nil
		}
		all := target.Query{Namespace: o.Namespace}
		stated[all] = append(stated[all], o)
		if o.Name != "" {
			stated[target.Query{Namespace: o.Namespace, Name: o.Name}] = []*object.Object{o}
		}
	}
	return stated
}
