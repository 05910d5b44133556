package workspace

import (
	"slices"

	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
)

// A question is what a controller asked of the cluster, and what it was told.
type question struct {
	target.Query
	answer []*object.Object
	// forCharts is set, in place of those, for what charts ask or offer.
	forCharts *chartQuestion
}

// Find implements target.Cluster, and keeps the question.
func (r *resolution) Find(q target.Query) []*object.Object {
	if r.cluster.settled && q.Here {
		return r.cluster.search(q, r.findHere)
	}
	if r.cluster.settled && r.isConfined(q) {
		return r.Beside().Find(q)
	}
	if r.cluster.settled {
		return r.cluster.Find(q)
	}
	answer := r.answer(q)
	r.keep(question{Query: q, answer: answer})
	return slices.Clone(answer)
}

func (r *resolution) keep(q question) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.questions = append(r.questions, q)
}

// answer prefers what is in the cluster that the declarer is sent to.
func (r *resolution) answer(q target.Query) []*object.Object {
	if q.Here {
		return r.findHere(q)
	}
	if q.Name != "" {
		if own := r.cluster.index.findOn(r.host(), q); len(own) > 0 || r.isConfined(q) {
			return own
		}
	}
	return r.cluster.index.find(q)
}

// isConfined reports whether another cluster's object is no answer. A spoke's source is most
// likely as the hub's is, but its variables and values are there to differ from those of the others.
func (r *resolution) isConfined(q target.Query) bool {
	return isResident(r.controller) && q.Group == "" && q.Namespace != "" && q.Name != ""
}

func (r *resolution) host() string { return hostBelow(r.parent, r.controller) }

// destination returns the cluster that the declarer is sent to, by whichever controller.
func (r *resolution) destination() scope {
	return scope{isOne: true, host: r.parent.Deployment.Cluster, byDestination: true}
}

// findHere looks in the declarer's cluster and then, if that is the hub, under the hub's other names.
func (r *resolution) findHere(q target.Query) []*object.Object {
	x := &r.cluster.index
	here := r.destination()
	found := x.findIn(here, q)
	names := x.hubNames()
	if !slices.Contains(names, here.host) {
		return found
	}
	for _, name := range names {
		if len(found) == 0 {
			here.host = name
			found = x.findIn(here, q)
		}
	}
	return found
}

// Beside implements target.Cluster.
func (r *resolution) Beside() target.Cluster { return spoke{Cluster: r.cluster, host: r.host()} }

// Exact implements target.Cluster.
func (r *resolution) Exact() bool { return r.cluster.exact }

// Complete implements target.Cluster.
func (r *resolution) Complete() bool { return r.cluster.Complete() }

// Files implements target.Cluster.
func (r *resolution) Files(t *target.Target) []string { return r.cluster.s.Files(t) }

func (r *resolution) isStale() bool {
	sameData := func(a, b *object.Object) bool { return tree.Equal(a.Root, b.Root) }
	return slices.ContainsFunc(r.questions, func(q question) bool {
		if q.forCharts != nil {
			return q.forCharts.isStale(&r.cluster.index)
		}
		return !slices.EqualFunc(q.answer, r.answer(q.Query), sameData)
	})
}

func (c *Cluster) isStale() bool {
	c.seekAgain()
	return slices.ContainsFunc(c.asked, (*resolution).isStale)
}

// unanswered returns the kinds of the objects that were asked for by name, and not found,
// and the signs of what charts ask for.
func (c *Cluster) unanswered() []string {
	var kinds []string
	for _, r := range c.asked {
		for _, q := range r.questions {
			if q.forCharts != nil {
				kinds = append(kinds, q.forCharts.signs()...)
				continue
			}
			isOpen := len(q.answer) == 0 || r.host() != "" && len(c.index.findOn(r.host(), q.Query)) == 0
			if q.Name != "" && !q.Mentioned && isOpen {
				kinds = append(kinds, q.Kind)
			}
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// MadeFrom returns the apps that pass a test, or whose own object or anything that they read from the cluster passes
// another. With them come the apps that those declare, or that read what those print, and so on.
func (c *Cluster) MadeFrom(isApp func(*target.Target) bool, isObject func(*object.Object) bool) []*target.Target {
	c.mu.Lock()
	defer c.mu.Unlock()
	passed := map[*object.Object]bool{}
	passes := func(o *object.Object) bool {
		if _, known := passed[o]; !known {
			passed[o] = o != nil && isObject(o)
		}
		return passed[o]
	}
	isAnswered := func(q question) bool { return slices.ContainsFunc(q.answer, passes) }
	made := map[*target.Target]bool{}
	for known := -1; known < len(made); {
		known = len(made)
		for _, t := range c.Targets[1:] {
			if made[t] {
				continue
			}
			if made[t.Parent] || isApp(t) || passes(t.Declarer) || passes(t.Object) ||
				slices.ContainsFunc(c.resolutions[t.Declarer].questions, isAnswered) {
				made[t] = true
				for _, o := range c.index.objectsOf(t) {
					passed[o] = true
				}
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(c.Targets), func(t *target.Target) bool { return !made[t] })
}

// Find returns the objects of the root and its apps that a query asks for: stand-ins first, and one for
// each identity. It builds the apps that may print one. Those of releases are not among them.
func (c *Cluster) Find(q target.Query) []*object.Object { return c.search(q, c.index.find) }

// search is Find with a lookup of the index, which may take only a part of the cluster.
func (c *Cluster) search(q target.Query, lookUp func(target.Query) []*object.Object) []*object.Object {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !q.Mentioned && (q.Name == "" || len(lookUp(q)) == 0) {
		c.openFor([]string{q.Kind})
	}
	return slices.Clone(lookUp(q))
}

// Beside implements target.Cluster, for the objects of the root.
func (c *Cluster) Beside() target.Cluster { return spoke{Cluster: c} }

// Exact implements target.Cluster.
func (c *Cluster) Exact() bool { return c.exact }

// Files implements target.Cluster.
func (c *Cluster) Files(t *target.Target) []string { return c.s.Files(t) }

// Complete reports whether the root and every app is rendered, so that what Find lacks is not in git.
func (c *Cluster) Complete() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.index.whole {
		c.open(c.Targets, func(t *target.Target) bool { return !c.index.has(t) })
		c.index.whole = true
		c.complete = !slices.ContainsFunc(c.Targets, c.lacksOutput)
	}
	return c.complete && !c.spare
}

func (c *Cluster) lacksOutput(t *target.Target) bool {
	if t.Kind == target.Release || t.Doubtful {
		return false
	}
	_, err := c.s.keep(t)
	return err != nil
}
