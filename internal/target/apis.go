package target

import (
	"context"
	"slices"

	"github.com/knit/knit/internal/helm"
	"github.com/knit/knit/internal/tree"
)

// A ChartCluster is what charts need of a Cluster.
type ChartCluster interface {
	helm.Cluster
	// QuestionsOf returns those of the `helmCharts` that an app's kustomization reaches.
	QuestionsOf(app *Target, k *Kustomization) helm.Questions
}

// AsksForAPIs reports whether the target has a chart that is told the APIs of its cluster.
func (t *Target) AsksForAPIs() bool {
	asks := func(s Source) bool { return s.Kustomization != nil && !s.Kustomization.Questions.IsEmpty() }
	return len(t.Charts) > 0 || slices.ContainsFunc(t.Sources, asks)
}

// LackingAPIs returns, sorted, those that the target's charts name and that have not been found so far.
// It pulls those charts if need be.
func (t *Target) LackingAPIs(ctx context.Context) []string {
	var lacking []string
	for _, source := range t.Sources {
		if k := source.Kustomization; k != nil {
			lacking = append(lacking, helm.Without(k.Questions.APIs, k.Capabilities.APIVersions)...)
		}
	}
	for _, chart := range t.Charts {
		lacking = append(lacking, chart.Lacking(ctx)...)
	}
	return helm.Union(lacking)
}

// Supposing returns a copy that is only to be built, whose charts see a supposed cluster.
func (t *Target) Supposing(supposed helm.Supposition) *Target {
	copied := *t
	copied.Sources = slices.Clone(t.Sources)
	for i, source := range t.Sources {
		if source.MakeSupposing != nil {
			copied.Sources[i].Make = func(ctx context.Context) ([]*tree.Node, error) {
				return source.MakeSupposing(ctx, &supposed)
			}
		}
		if source.Kustomization != nil && !source.Kustomization.Questions.IsEmpty() {
			k := *source.Kustomization
			k.Capabilities.APIVersions = slices.Concat(k.Capabilities.APIVersions, supposed.APIs)
			copied.Sources[i].Kustomization = &k
		}
	}
	return &copied
}
