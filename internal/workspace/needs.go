package workspace

// What an app needs and git lacks may well be made by hand. If git had it a revision ago, it is not.

import (
	"slices"

	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/target"
)

// A LostNeed is one that an earlier revision met.
type LostNeed struct {
	target.Need
	// Object is what met it, and Printer the target that printed that.
	Object  *object.Object
	Printer *target.Target
}

// LostNeeds returns what one of the cluster's apps needs, and only an earlier revision has.
// earlier returns the cluster as it was then, or nil. It is called only if something is missing.
func (c *Cluster) LostNeeds(t *target.Target, earlier func() *Cluster) []LostNeed {
	if t.Needs == nil {
		return nil
	}
	needs := t.Needs()
	if len(needs) == 0 {
		return nil
	}
	// A spoke loses its own object even if another has one of that name. If git has none there, any serves.
	scopes := []func(*Cluster) target.Cluster{func(c *Cluster) target.Cluster { return c }}
	if c.hasSpokes() {
		scopes = append(scopes, func(c *Cluster) target.Cluster { return spoke{Cluster: c, host: hostOf(t)} })
	}
	var lost []LostNeed
	for _, need := range needs {
		for _, scope := range scopes {
			if need.Provider(scope(c)) != nil {
				continue
			}
			then := earlier()
			if then == nil {
				return nil
			}
			provider := need.Provider(scope(then))
			if provider == nil {
				continue
			}
			if printer := then.printerOf(provider); printer != nil && !c.mayStillPrint(printer) {
				lost = append(lost, LostNeed{Need: need, Object: provider, Printer: printer})
			}
			break
		}
	}
	return lost
}

func (c *Cluster) hasSpokes() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.index.hasSpokes
}

// printerOf returns the target that printed an object which Find has returned.
func (c *Cluster) printerOf(o *object.Object) *target.Target {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range c.Targets {
		if slices.Contains(c.index.objectsOf(t), o) {
			return t
		}
	}
	return nil
}

// mayStillPrint reports whether it is not known what has become of the output of an earlier revision's target.
func (c *Cluster) mayStillPrint(earlier *target.Target) bool {
	for above := range earlier.Ancestry() {
		i := slices.IndexFunc(c.Targets, func(t *target.Target) bool { return t.ID == above.ID })
		if i >= 0 {
			return c.lacksOutput(c.Targets[i])
		}
	}
	return false
}

// A ClusterPair is one cluster on both sides of a change.
type ClusterPair struct{ Before, After *Cluster }

// Clusters returns the clusters that the pairs are in, and that both sides have.
func (c *Change) Clusters() []ClusterPair {
	var clusters []ClusterPair
	seen := map[*Cluster]bool{nil: true}
	for _, p := range c.Pairs {
		if p.Before == nil || p.After == nil {
			continue
		}
		both := ClusterPair{Before: c.Before.Cluster(p.Before), After: c.After.Cluster(p.After)}
		if both.Before != nil && !seen[both.After] {
			seen[both.After] = true
			clusters = append(clusters, both)
		}
	}
	return clusters
}
