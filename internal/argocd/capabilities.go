package argocd

// An app's charts see the custom APIs of its destination (helm/installation.go). Argo CD renders a chart
// before it applies any of it, so a chart source is not told of the definitions that the same chart brings.

import (
	"context"
	"path"
	"slices"

	"github.com/knit/knit/internal/helm"
	"github.com/knit/knit/internal/par"
	"github.com/knit/knit/internal/target"
)

// An asker is a source that may ask for APIs. ask returns the answer, which it has been given.
type asker struct {
	target  *target.Target
	release *release // nil for a kustomization
	ask     func(cluster target.ChartCluster) []string
}

// answerCharts serves the askers of the targets. They run side by side, since each may pull a chart.
func (c *controller) answerCharts(argo *installation, targets []*target.Target) {
	cluster := argo.cluster.ForCharts()
	if cluster == nil || len(argo.askers) == 0 {
		return
	}
	isKept := map[*target.Target]bool{}
	for _, t := range targets {
		isKept[t] = t.Err == nil && t.NotRendered == nil
	}
	askers := slices.DeleteFunc(argo.askers, func(a asker) bool { return !isKept[a.target] })
	answers := make([][]string, len(askers))
	par.EachOn(c.env.Helm.Parallel(), len(askers), func(i int) { answers[i] = askers[i].ask(cluster) })
	for i, a := range askers {
		a.target.Settings += helm.SpellAPIs(answers[i])
		if a.release != nil && a.release.installation != nil {
			a.target.Charts = append(a.target.Charts, a.release.installation)
		}
	}
}

// askLater adds an asker, unless no chart is rendered or the source lists its own APIs.
func (a *application) askLater(own []string, r *release, ask func(cluster target.ChartCluster) []string) {
	if len(own) == 0 && a.env.Helm.Disabled(a.object.Pos()) == nil {
		a.argo.askers = append(a.argo.askers, asker{target: a.target, release: r, ask: ask})
	}
}

// answerKustomization gives the charts of a kustomization the APIs that they ask for.
func (a *application) answerKustomization(cluster target.ChartCluster, k *target.Kustomization) []string {
	k.Questions = cluster.QuestionsOf(a.target, k)
	defined := cluster.DefinedAPIs(a.target.Deployment.Cluster, k.Questions, "")
	k.Capabilities.APIVersions = slices.Concat(k.Capabilities.APIVersions, defined)
	return defined
}

// answerChart does so for a chart source. One that is pulled is rendered in any case, since it may print apps.
func (a *application) answerChart(cluster target.ChartCluster, r *release) []string {
	chart, err := r.fetch(a.env.Context)
	if err != nil {
		return nil // The build reports it.
	}
	request, err := a.requestFor(r, chart, nil)
	questions := a.env.Helm.QuestionsOf(chart).Plus(request.Questions())
	destination := a.target.Deployment.Cluster
	r.installation = &helm.Installation{
		Runner:      a.env.Helm,
		Cluster:     cluster,
		Destination: destination,
		Name:        path.Base(chart.String()),
		Except:      chart.String(),
		Defined:     cluster.DefinedAPIs(destination, questions, chart.String()),
		Request:     func(context.Context) (helm.Request, error) { return request, err },
	}
	cluster.Watch(r.installation)
	if chart.LacksDependencies() {
		// Its own files do not tell that it may print a definition, so it is not built for that.
		cluster.Enlist(destination, r.installation)
	}
	return r.installation.Defined
}
