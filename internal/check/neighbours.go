package check

// A file may break an app that does not read it: the app names an object that the file prints or no longer prints,
// or has a custom resource that the file defines. A check of files reports those findings of other targets too.

import (
	"slices"

	"github.com/knit/knit/internal/argocd"
	"github.com/knit/knit/internal/diag"
	deploy "github.com/knit/knit/internal/target"
)

func (r *run) isOfFocus(l *listing) bool { return l.target < len(r.chosen.focus) }

// checkNeighbour reports what an app's own object names, and its cluster lacks.
// Which file had that cannot be told, so any may be the cause.
func (r *run) checkNeighbour(app *deploy.Target) {
	if app.Check == nil {
		return
	}
	for _, d := range app.Check() {
		if d.Rule == danglingReference || d.Rule == argocd.RuleUnknownProject || d.Rule == argocd.RuleRepeatedApplication {
			r.record(finding{Diagnostic: d, target: len(r.all), via: []diag.Pos{app.Pos()}, caused: true})
		}
	}
}

// judgesOfDefined returns the judges outside focus that have custom resources
// which a target in focus defines. Those objects are then all that they wait to judge.
func (r *run) judgesOfDefined() []*judge {
	if len(r.chosen.files) == 0 {
		return nil
	}
	defined := map[clusterKind]bool{}
	for _, j := range r.focusJudges() {
		for kind := range j.crds {
			defined[clusterKind{groupKind: kind}] = true
			defined[clusterKind{cluster: r.all[j.index].Destination(), groupKind: kind}] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(r.judges[len(r.chosen.focus):]), func(j *judge) bool {
		if j == nil || len(defined) == 0 {
			return true
		}
		for _, o := range j.objects {
			kind := groupKind{group: o.Group, kind: o.Kind}
			if defined[clusterKind{cluster: r.all[j.index].Destination(), groupKind: kind}] && j.crds[kind] == nil {
				j.waiting = append(j.waiting, o)
			}
		}
		return j.waiting == nil
	})
}
