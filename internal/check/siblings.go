package check

// Files of apps that no parent deploys are a root each, and yet may be applied to one cluster.

import (
	"github.com/knit/knit/internal/argocd"
	"github.com/knit/knit/internal/diag"
	deploy "github.com/knit/knit/internal/target"
)

// maxSiblings is how many roots with one object or app a further one is compared with.
const maxSiblings = 32

// isInLooseFile reports whether an app is below a root that may be applied with others.
func (r *run) isInLooseFile(t *deploy.Target) bool {
	return t.Kind != deploy.Folder && r.snapshot.Cluster(t).IsLooseFile()
}

func (r *run) areAppliedTogether(a, b *deploy.Target) bool {
	return r.snapshot.Cluster(a).IsAppliedWith(r.snapshot.Cluster(b))
}

// finishRepeatedApps reports a name that two such files give to an app.
func (r *run) finishRepeatedApps() {
	type key struct{ kind, id string }
	earlier := map[key][]int{}
	for i, t := range r.all {
		// One that an app prints is an object of that app, and is reported as such.
		if t.Kind != deploy.App || t.Parent.Kind != deploy.Root || t.Deployment.Supposed != "" || !r.isInLooseFile(t) {
			continue
		}
		k := key{kind: t.Type, id: t.ID}
		for _, j := range earlier[k] {
			if r.areAppliedTogether(r.all[j], t) {
				r.reportRepeatedApp(j, i)
				break
			}
		}
		if len(earlier[k]) < maxSiblings {
			earlier[k] = append(earlier[k], i)
		}
	}
}

func (r *run) reportRepeatedApp(first, second int) {
	// The targets in focus come first, so the finding is theirs if either is.
	if second >= len(r.chosen.focus) {
		first, second = second, first
	}
	app := r.all[second]
	rule := duplicateObject
	if app.Object.Group == "argoproj.io" {
		rule = argocd.RuleRepeatedApplication
	}
	at := app.Object.Root.Get("metadata", "name")
	if at == nil {
		return
	}
	const format = "two files side by side have %s, and a cluster can have only one"
	d := diag.Warnf(at.Pos, rule, format, called(app.Object)).
		WithHelp("rename one; if each file is for a cluster of its own, list them under `roots` in .knit.yaml").
		WithNoteAt(r.all[first].Pos().WholeLine(), "the other is at")
	r.record(finding{Diagnostic: d, target: second, via: []diag.Pos{app.Pos()}})
}

// acrossFiles has the objects of the apps of loose files, by what they are in their destination.
type acrossFiles map[liveID][]deployed

// add reports an object if an app of another file has deployed it already.
func (seen acrossFiles) add(id liveID, o deployed) {
	app := o.by.all[o.by.index]
	id.cluster = app.Deployment.Cluster + app.Deployment.Supposed
	for _, other := range seen[id] {
		// Two apps of one name are reported as that.
		if otherApp := o.by.all[other.by.index]; otherApp.ID != app.ID && o.by.areAppliedTogether(otherApp, app) {
			reportDuplicate(other, o)
			break
		}
	}
	if len(seen[id]) < maxSiblings {
		seen[id] = append(seen[id], o)
	}
}
