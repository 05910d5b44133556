package check

import (
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/flux"
	"github.com/knit/knit/internal/object"
)

// minHabit is how many apps must lack `postBuild` before that can look deliberate.
const minHabit = 5

// finishVariables reports the Flux apps that use their cluster's variables, and do not ask for substitution.
func (r *run) finishVariables() {
	shared := map[string]map[string]object.Source{} // by cluster and name
	substituting := map[string]int{}                // by cluster
	var lacking []*judge
	for _, j := range r.judges {
		if j == nil || r.all[j.index].Destination() == "" {
			continue
		}
		if flux.LacksSubstitution(r.all[j.index]) {
			lacking = append(lacking, j)
			continue
		}
		cluster := r.all[j.index].Destination()
		usesShared := false
		for _, o := range j.objects {
			for source := range flux.SharedVariables(o) {
				if shared[cluster] == nil {
					shared[cluster] = map[string]object.Source{}
				}
				shared[cluster][source.Var] = source
				usesShared = true
			}
		}
		if usesShared {
			substituting[cluster]++
		}
	}
	found := map[*judge][]heldFinding{}
	forgetful := map[string]int{} // by cluster
	for _, j := range lacking {
		app := r.all[j.index]
		variables := shared[app.Destination()]
		if variables == nil {
			continue
		}
		for _, o := range j.objects {
			for _, d := range flux.Unsubstituted(app, o, variables) {
				found[j] = append(found[j], heldFinding{Diagnostic: d, object: o})
			}
		}
		if found[j] != nil {
			forgetful[app.Destination()]++
		}
	}
	for j, findings := range found {
		cluster := r.all[j.index].Destination()
		// A slip is the exception. Where it is the rule, a webhook gives the apps their `postBuild`.
		isHabit := forgetful[cluster] >= minHabit && forgetful[cluster] > substituting[cluster]
		for _, f := range findings {
			if isHabit {
				f.Severity = diag.Notice
			}
			j.addHere(f.object, f.Diagnostic)
		}
	}
}
