package diff

// What an app stops printing does not simply vanish. Another app may print it now, the controller
// may delete it, or it may stay in the cluster with nobody to look after it.

import (
	"cmp"
	"slices"

	"github.com/knit/knit/internal/fieldpath"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/workspace"
)

// A place is an object in a cluster.
type place struct {
	root, cluster string
	object.ID     // without a version or a hash
}

func placeOf(t *target.Target, id object.ID) place {
	return place{root: t.Root().Name, cluster: t.Deployment.Cluster, ID: placeless(id)}
}

// laterPlace is placeOf for a target of the later side, whose root may have moved.
func (v *review) laterPlace(t *target.Target, id object.ID) place {
	p := placeOf(t, id)
	p.root = v.FormerRoot(t)
	return p
}

// placeless returns what stays of an identity from one revision to the next.
func placeless(id object.ID) object.ID {
	id.Version = ""
	id.Name = fieldpath.Unhashed(id.Name)
	return id
}

// removedPlaces returns the places of the objects that apps stop printing.
func removedPlaces(outcomes []*outcome) map[place]bool {
	gone := map[place]bool{}
	for _, o := range outcomes {
		if o.before == nil {
			continue
		}
		for _, changed := range o.target.Objects {
			if changed.Status == Removed {
				gone[placeOf(o.Before, changed.old.ID)] = true
			}
		}
	}
	return gone
}

// noteRecreated turns what cannot be applied into a deletion, where the controller is told to force it.
func (r *Report) noteRecreated(o *outcome) {
	recreates := o.After.Deployment.Recreates
	for _, changed := range o.target.Objects {
		if len(changed.Immutable) == 0 || recreates == nil {
			continue
		}
		if why := recreates(changed.now.root); why != "" {
			why += ", since " + changed.Immutable[0] + " is immutable"
			deletion := Deletion{ID: changed.ID, Target: o.After.Name, Why: why, RecreatedBy: o.After.Name}
			r.Deletions = append(r.Deletions, deletion)
			changed.Immutable = nil
		}
	}
}

// An arrival is an object that an app has begun to print.
type arrival struct {
	*outcome
	object *Object
}

// followObjects tells moves between apps from removals, and lists what will be deleted.
func (v *review) followObjects(r *Report) {
	arrivals := map[place]arrival{}
	for _, o := range v.outcomes {
		if o.after == nil || !o.target.isApp {
			continue
		}
		for _, added := range o.target.Objects {
			if added.Status == Added {
				arrivals[v.laterPlace(o.After, added.now.ID)] = arrival{outcome: o, object: added}
			}
		}
	}
	for _, o := range v.outcomes {
		r.Deletions = append(r.Deletions, o.reinstalled...)
		if o.before != nil && o.target.isApp {
			v.followObjectsOf(r, o, arrivals)
		}
	}
	for _, o := range v.outcomes {
		if o.after != nil {
			r.noteRecreated(o)
		}
		if o.target != nil {
			o.target.release(v.Abridge)
		}
	}
	v.addUnlisted(r)
	v.addStranded(r)
	slices.SortStableFunc(r.Deletions, func(a, b Deletion) int { return cmp.Compare(a.rank(), b.rank()) })
}

func (v *review) followObjectsOf(r *Report, o *outcome, arrivals map[place]arrival) {
	var kept []*Object
	for _, changed := range o.target.Objects {
		old := changed.old
		// To change an object's namespace is to make another. One that is folded has gone to another root.
		if changed.Status != Removed && (old == nil || old.Namespace == changed.Namespace) || changed.isFolded() {
			kept = append(kept, changed)
			continue
		}
		changed.Fate = v.removals.fate(o.Pair, old)
		// The tree has been masked, and a name may hold a secret.
		deletion := Deletion{ID: object.IDOf(changed.before), Target: o.Before.Name, Why: changed.Fate.Why}
		from := placeOf(o.Before, old.ID)
		to, moved := arrivals[from]
		if moved && changed.Status == Removed {
			delete(arrivals, from)
			v.move(o, changed, to)
			deletion.RecreatedBy = to.After.Name
		} else {
			kept = append(kept, changed)
		}
		// An app that goes on leaves alone what another has taken over. One that is deleted does not wait to see.
		if changed.Fate.Deleted && (deletion.RecreatedBy == "" || o.After == nil) {
			r.Deletions = append(r.Deletions, deletion)
		}
	}
	o.target.Objects = kept
}

// move turns an addition into a move from another app, with whatever else differs.
func (v *review) move(from *outcome, removed *Object, to arrival) {
	moved := Object{ID: to.object.ID, Declared: to.object.Declared, before: to.object.after, after: to.object.after}
	difference := Compare("", from.before.only(removed.old), to.after.only(to.object.now), v.ShowSecrets)
	if len(difference.Objects) == 1 {
		moved = *difference.Objects[0]
	}
	moved.Status = Moved
	moved.MovedFrom = from.Before.Name
	*to.object = moved
}

// only returns the output with just one of its objects.
func (out *Output) only(it *item) *Output {
	one := *out
	one.items = []*item{it}
	return &one
}

// rank is lowest for the kinds whose loss takes data or other objects with it.
func (d Deletion) rank() int {
	grave := []string{"PersistentVolumeClaim", "PersistentVolume", "Namespace", "CustomResourceDefinition"}
	if i := slices.Index(grave, d.Kind); i >= 0 {
		return i - len(grave)
	}
	return 0
}

// removals knows which of the apps that a change removes will really be deleted.
type removals struct {
	*workspace.Change
	pairs     map[*target.Target]*workspace.Pair // by the earlier side
	printed   map[*target.Target]map[object.ID]bool
	emptied   map[*workspace.Pair]bool
	abandoned map[*target.Target]bool // by the earlier root
}

func newRemovals(c *workspace.Change, outcomes []*outcome) *removals {
	x := &removals{
		Change:    c,
		pairs:     map[*target.Target]*workspace.Pair{},
		printed:   map[*target.Target]map[object.ID]bool{},
		emptied:   map[*workspace.Pair]bool{},
		abandoned: map[*target.Target]bool{},
	}
	for _, o := range outcomes {
		x.emptied[o.Pair] = o.after != nil && len(o.after.items) == 0
	}
	for _, p := range c.Pairs {
		x.pairs[p.Before] = p
	}
	return x
}

const folderIsGone = "the cluster's folder is gone, so Flux prunes nothing"

// fate returns what becomes of an object that a target no longer prints.
func (x *removals) fate(p *workspace.Pair, it *item) target.Fate {
	if p.After == nil && p.Before.Kind != target.Root {
		if own := x.appFate(p.Before); !own.Deleted {
			return target.Fate{Why: "its app stays in the cluster too: " + own.Why}
		}
	}
	if isAppliedRoot(p) && x.isAbandoned(p.Before) {
		return target.Fate{Why: folderIsGone}
	}
	if isRelocated(p) {
		return target.Fate{Why: "its app goes to another cluster"}
	}
	deployment := p.Target().Deployment
	if deployment.Fate == nil {
		return target.Fate{}
	}
	fate := deployment.Fate(it.root, p.After == nil)
	if fate.Deleted && x.emptied[p] && deployment.NeverEmptied != "" {
		return target.Fate{Why: deployment.NeverEmptied}
	}
	return fate
}

// appFate returns what becomes of the object of an app that is gone. A root is taken to be applied with pruning.
func (x *removals) appFate(app *target.Target) target.Fate {
	parent := x.pairs[app.Parent]
	if app.Parent.Kind == target.Root && x.isAbandoned(app.Parent) {
		return target.Fate{Why: folderIsGone}
	}
	if keptBySet := app.Deployment.KeptBySet; keptBySet != nil {
		setDeleted := parent == nil || !x.stillPrints(parent.After, app.Declarer)
		if why := keptBySet(setDeleted); why != "" {
			return target.Fate{Why: why}
		}
	}
	if parent == nil || app.Parent.Kind == target.Root && !isAppliedRoot(parent) ||
		x.stillPrints(parent.After, app.Declarer) {
		return target.Fate{Deleted: true}
	}
	return x.fate(parent, &item{root: app.Declarer.Root})
}

func (x *removals) isAbandoned(root *target.Target) bool {
	if _, known := x.abandoned[root]; !known {
		x.abandoned[root] = x.Abandoned(root) != ""
	}
	return x.abandoned[root]
}

// stillPrints reports whether a target of the later side, which may be nil, prints an object such as a set.
func (x *removals) stillPrints(t *target.Target, o *object.Object) bool {
	if t != nil && x.printed[t] == nil {
		x.printed[t] = map[object.ID]bool{}
		if result, err := x.After.Build(t); err == nil {
			for _, printed := range result.Objects {
				x.printed[t][printed.ID] = true
			}
		}
	}
	return x.printed[t][o.ID]
}
