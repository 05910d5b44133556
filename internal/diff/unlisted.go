package diff

import (
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
)

// noteUnlisted says why the objects of a target that is gone are not known.
func (o *outcome) noteUnlisted(why string) {
	o.whyUnlisted = why
	o.unknown = "it is removed, and " + why
}

// addUnlisted warns of each removed app whose objects will be deleted, and are not known since it is not rendered
// or did not build. The app's own object stands for them. That of a generated app is in nobody's output, so
// without this the report would list no deletion at all.
func (v *review) addUnlisted(r *Report) {
	const withAll = "; all that it deploys goes with it"
	arrived := map[place]bool{}
	for _, o := range v.outcomes {
		if o.Before == nil && o.After.Object != nil {
			arrived[v.laterPlace(o.After, o.After.Object.ID)] = true
		}
	}
	type listing struct {
		parent string
		id     object.ID
	}
	listed := map[listing]bool{}
	for _, d := range r.Deletions {
		listed[listing{parent: d.Target, id: d.ID}] = true
	}
	for _, o := range v.outcomes {
		app := o.Before
		if o.whyUnlisted == "" || app.Kind != target.App || app.Doubtful || v.IsOrphan(app) {
			continue
		}
		id := app.Object.ID
		fate := v.removals.fate(o.Pair, &item{root: tree.NewMap(app.Pos())})
		if arrived[placeOf(app, id)] || !fate.Deleted || o.before != nil {
			continue
		}
		o.unknown = "it is removed with all that it deploys, and " + o.whyUnlisted
		if !listed[listing{parent: app.Parent.Name, id: id}] {
			r.Deletions = append(r.Deletions, Deletion{ID: id, Target: app.Parent.Name, Why: fate.Why + withAll})
		}
	}
}
