package check

import (
	"slices"
	"sync"

	"github.com/knit/knit/internal/diag"
	deploy "github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/workspace"
)

// checkLostNeeds reports the objects that apps need, and that have left git since the baseline.
func (r *run) checkLostNeeds() {
	clusters := sync.OnceValue(func() map[string]*workspace.Cluster {
		byRoot := map[string]*workspace.Cluster{}
		for _, t := range r.baseline.targets(r.chosen.words) {
			byRoot[t.Root().Name] = r.baseline.before.Cluster(t)
		}
		return byRoot
	})
	for index, app := range slices.Concat(r.chosen.focus, r.chosen.neighbours) {
		if app.Kind == deploy.Folder {
			continue
		}
		earlier := func() *workspace.Cluster { return clusters()[app.Root().Name] }
		r.checkLostSource(index, app, earlier)
		for _, lost := range r.snapshot.Cluster(app).LostNeeds(app, earlier) {
			d := diag.Warnf(lost.At, danglingReference, "`%s` names the %s %s, which this change takes out of git",
				lost.Field, lost.Kind, lost.At.Quote(lost.Name)).
				WithHelp("the app fails without it; if it is now made outside git, give the root a stand-in for it").
				WithNote("at %s it came from %s", r.Since, lost.Object.Pos().Short())
			r.record(finding{Diagnostic: d, target: index, via: []diag.Pos{app.Pos()}, caused: true})
		}
	}
}

// checkLostSource reports an app that has been pointed away from the checkout, although that still has its path.
// It is most likely a slip in the URL, and nothing of the app is checked any more.
func (r *run) checkLostSource(index int, app *deploy.Target, earlier func() *workspace.Cluster) {
	if !workspace.MayBeLocal(app) || earlier() == nil {
		return
	}
	wasLocal := func(t *deploy.Target) bool { return t.ID == app.ID && t.NotRendered == nil }
	// A set that cannot generate its apps stands for them.
	wasGenerated := func(t *deploy.Target) bool {
		return app.Object == app.Declarer && t.Object != t.Declarer && t.Declarer.ID == app.Declarer.ID &&
			t.NotRendered == nil
	}
	if !slices.ContainsFunc(earlier().Targets, wasLocal) && !slices.ContainsFunc(earlier().Targets, wasGenerated) {
		return
	}
	d := diag.Warnf(app.NotRendered.Pos.Or(app.Pos()), danglingReference,
		"this change points the app away from its files: %s", app.NotRendered.Message).
		WithHelp("correct the URL; if it is a mirror of this repository, list it under `sources` in .knit.yaml")
	r.record(finding{Diagnostic: d, target: index, via: []diag.Pos{app.Pos()}, caused: true})
}
