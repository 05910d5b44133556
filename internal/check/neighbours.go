package check

// A file may break an app that does not read it: the app names an object that the file prints or no longer prints,
// or has a custom resource that the file defines. A check of files reports those findings of other targets too.

import (
	"slices"
	"sync"

	"github.com/knit/knit/internal/argocd"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/par"
	deploy "github.com/knit/knit/internal/target"
)

func (r *run) isOfFocus(l *listing) bool { return l.target < len(r.chosen.focus) }

// checkNeighbours reports what the own object of an app outside focus names, and its cluster lacks,
// if the files may be the cause. A baseline leaves out the rest by itself.
func (r *run) checkNeighbours() {
	apps := r.chosen.neighbours
	lacks, _ := par.Map(apps, func(app *deploy.Target) (diag.List, error) { return r.lacksOf(app), nil })
	earlier := sync.OnceValue(r.lacksBeforeEdit)
	for i, app := range apps {
		for _, d := range lacks[i] {
			isSame := func(old *diag.Diagnostic) bool { return old.Message == d.Message }
			if r.baseline != nil || !slices.ContainsFunc(earlier()(app), isSame) {
				r.record(finding{Diagnostic: d, target: len(r.all), via: []diag.Pos{app.Pos()}, caused: true})
			}
		}
	}
}

func (r *run) lacksOf(app *deploy.Target) diag.List {
	if app == nil || app.Check == nil {
		return nil
	}
	rules := []string{danglingReference, argocd.RuleUnknownProject, argocd.RuleRepeatedApplication}
	isOther := func(d *diag.Diagnostic) bool { return !slices.Contains(rules, d.Rule) || !r.wants(d) }
	return slices.DeleteFunc(app.Check(), isOther)
}

// lacksBeforeEdit returns what gives an app's findings from before the files were last edited.
// Where git cannot tell, any file may be the cause, so there are none.
func (r *run) lacksBeforeEdit() func(*deploy.Target) diag.List {
	before, known := r.snapshot.BeforeEditOf(r.chosen.files)
	if known && before == nil {
		return r.lacksOf
	}
	apps := map[string]*deploy.Target{}
	if known {
		targets, _ := before.Targets(nil) // What could not be found then had no findings.
		for _, t := range targets {
			apps[t.Name] = t
		}
	}
	return func(app *deploy.Target) diag.List { return r.lacksOf(apps[app.Name]) }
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
