package workspace

// A Flux app with a `kubeConfig` may hand apps to the Flux of another cluster. Those then deploy
// to that cluster, and are not the apps of the same names that other clusters are handed.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/target"
)

// isResident reports whether a controller, which may be nil, runs in each cluster as Flux does.
func isResident(c target.Controller) bool {
	_, ok := c.(target.Resident)
	return ok
}

func isOfResident(t *target.Target) bool { return isResident(t.Controller) }

// hostOf returns the cluster that a Flux app's own object is sent to. It is empty for the cluster of the root.
func hostOf(t *target.Target) string { return hostBelow(t.Parent, t.Controller) }

// hostBelow returns that of the apps which a controller finds in a parent's output. Both may be nil.
func hostBelow(parent *target.Target, controller target.Controller) string {
	if parent == nil || !isOfResident(parent) || parent.Controller != controller {
		return ""
	}
	return parent.Deployment.Cluster
}

// A spoke is the objects of a root that are in one cluster: a host, or the root's own if that is empty.
type spoke struct {
	*Cluster
	host string
}

// Beside implements target.Cluster.
func (s spoke) Beside() target.Cluster { return s }

// Find implements target.Cluster.
func (s spoke) Find(q target.Query) []*object.Object {
	return s.search(q, func(q target.Query) []*object.Object { return s.index.findOn(s.host, q) })
}

// declares reports whether an object stands for an app or a release.
func (s *Snapshot) declares(o *object.Object) bool {
	return slices.ContainsFunc(s.controllers(), func(c target.Controller) bool { return c.Declares(o) != "" })
}

// hostSuffix returns what tells the ID of an app from that of its namesake in another cluster.
func hostSuffix(t *target.Target) string {
	kubeConfig := strings.TrimPrefix(hostOf(t), "kubeConfig ")
	return "." + cmp.Or(strings.ReplaceAll(kubeConfig, "/", "."), "local")
}

// pairByHost pairs Flux apps by their objects and the clusters that those are in, since which of two namesakes
// has the plain name may change. It returns the targets of the earlier side that it has not paired.
func (c *Change) pairByHost(before []*target.Target) []*target.Target {
	if !slices.ContainsFunc(before, func(t *target.Target) bool { return hostOf(t) != "" }) {
		return before
	}
	type key struct {
		root, host string
		id         object.ID
	}
	keyFor := func(t *target.Target) key { return key{root: t.Root().Name, host: hostOf(t), id: declarerOf(t).id} }
	pairs := map[key]*Pair{}
	for _, p := range c.Pairs {
		if isOfResident(p.After) {
			pairs[keyFor(p.After)] = p
		}
	}
	var rest []*target.Target
	for _, t := range before {
		if isOfResident(t) && pairs[keyFor(t)] != nil {
			pairs[keyFor(t)].Before = t
		} else {
			rest = append(rest, t)
		}
	}
	return rest
}
