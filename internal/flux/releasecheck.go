package flux

import (
	"slices"

	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/target"
)

// check returns the mistakes in the release's own object. It needs no helm.
func (r *release) check() diag.List {
	namespace := namespaceOf(r.object)
	findings := slices.Concat(
		r.checkSource(r.spec.ChartRef, namespace, r.cluster, "`chartRef`"),
		r.checkSource(r.spec.Chart.Spec.SourceRef, namespace, r.cluster, "`sourceRef`"),
		r.checkHelmChart(),
		checkAccepted(r.target, r.cluster, "interval"),
		r.checkDependencies(r.target, r.cluster),
	)
	for _, from := range r.spec.ValuesFrom {
		q := from.query(namespace)
		if !from.Optional && from.hasValidKind() && !r.isMadeInCluster(r.cluster, q) {
			findings = append(findings, missing(r.cluster, q, from.Name.At, "`valuesFrom`")...)
		}
	}
	for _, d := range diag.All(r.unreported) {
		finding := *d
		finding.Rule = target.RuleBuildFailed
		findings = append(findings, &finding)
	}
	return findings
}

// checkHelmChart checks the source of the HelmChart that `chartRef` names, if it names one.
func (r *release) checkHelmChart() diag.List {
	if r.spec.ChartRef.Kind.Text != "HelmChart" {
		return nil
	}
	chart := find(r.cluster, r.spec.ChartRef.query(sourceGroup, namespaceOf(r.object)))
	var spec chartSpec
	if chart == nil || config.DecodeLeniently(specOf(chart), &spec) != nil {
		return nil
	}
	return r.checkSource(spec.SourceRef, namespaceOf(chart), r.cluster, "`sourceRef`")
}
