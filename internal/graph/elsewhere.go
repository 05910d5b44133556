package graph

import (
	"slices"

	"github.com/knit/knit/internal/engine"
	"github.com/knit/knit/internal/refs"
	"github.com/knit/knit/internal/target"
)

// An address is where a reference looks for an object. A cluster-scoped object has no namespace.
type address struct{ kind, namespace, name string }

func addressesOf(result *engine.Result) (all []address) {
	for _, o := range result.Objects {
		all = append(all, address{kind: o.Kind, namespace: o.Namespace, name: o.Name})
	}
	return all
}

// sought returns the addresses at which an object would meet a reference.
func sought(ref *refs.Reference) (all []address) {
	for _, kind := range ref.Kinds() {
		for _, namespace := range []string{ref.LooksIn(), ""} {
			all = append(all, address{kind: kind, namespace: namespace, name: ref.Wanted()})
		}
	}
	return all
}

// findElsewhere mends the nodes that dangle in one app, and that another app of the same cluster deploys.
func findElsewhere(targets []*target.Target, graphs []*Graph, deployed [][]address) {
	type key struct {
		cluster string
		address
	}
	owners := map[key]string{}
	for i, t := range slices.Backward(targets) {
		for _, a := range deployed[i] {
			owners[key{cluster: t.Destination(), address: a}] = t.Name
		}
	}
	for i, t := range targets {
		if graphs[i] == nil || t.Kind == target.Folder {
			continue
		}
		for _, n := range graphs[i].Nodes {
			for _, a := range n.sought {
				if len(targets) == 1 { // The other apps were not built, and may well have it.
					n.Note = "not in this app"
					n.Broken = false
				} else if owner := owners[key{cluster: t.Destination(), address: a}]; owner != "" && owner != t.Name {
					n.Note = "from " + owner
					n.Broken = false
				}
			}
		}
	}
}
