package flux

// Flux's definitions are often not in git, and an object that the API server refuses
// stops all of the app that deploys it. So the commonest refusals are known here.

import (
	"slices"
	"strings"
	"time"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
)

const ruleUnknownKind = "unknown-kind"

// checkAccepted reports a required field that an app or a release lacks, and a time that is no duration.
func checkAccepted(t *target.Target, cluster target.Cluster, required ...string) diag.List {
	o := t.Object
	isStandIn := t.Parent.Kind == target.Root && cluster.Exact()
	isFragment := o.Root.Get("metadata", "annotations", kustomizeGroup+"/ssa") != nil
	if isStandIn || isFragment || o != t.Declarer {
		return nil
	}
	findings := refusals(o, required)
	definition := target.Query{
		Group: "apiextensions.k8s.io",
		Kind:  "CustomResourceDefinition",
		Name:  strings.ToLower(o.Kind) + "s." + o.Group,
	}
	if findings != nil && find(cluster, definition) != nil {
		return nil // The object is checked against that.
	}
	return findings
}

func refusals(o *object.Object, required []string) diag.List {
	spec := specOf(o)
	var findings diag.List
	for _, field := range required {
		if spec.Get(field).IsNil() && diag.Misspelt(field, spec.Keys()) == "" {
			d := diag.Warnf(o.Root.Get("kind").Pos, target.RuleInvalidObject, "this %s needs `spec.%s`", o.Kind, field).
				WithHelp("add it; Flux has no default, and the API server refuses the object")
			findings = append(findings, d)
		}
	}
	for _, field := range [...]string{"interval", "retryInterval", "timeout"} {
		n := spec.Get(field)
		if !n.Is(tree.String) || strings.Contains(n.Text, "${") {
			continue
		}
		if _, err := time.ParseDuration(n.Text); err != nil {
			d := diag.Warnf(n.Pos, target.RuleInvalidObject, "`%s` is not a duration", field).
				WithHelp("write one such as 90s, 10m or 1h30m; there is no unit for days")
			findings = append(findings, d)
		}
	}
	return findings
}

// checkKind reports a slip in the kind of one of Flux's objects.
func checkKind(o *object.Object) diag.List {
	var kinds []string
	switch o.Group {
	case kustomizeGroup:
		kinds = []string{"Kustomization"}
	case helmGroup:
		kinds = []string{releaseKind}
	case sourceGroup:
		kinds = []string{"GitRepository", "OCIRepository", "HelmRepository", "HelmChart", "Bucket", "ExternalArtifact"}
	default:
		return nil
	}
	if slices.Contains(kinds, o.Kind) {
		return nil
	}
	d := diag.Warnf(o.Root.Get("kind").Pos, ruleUnknownKind, "%s has no kind %s", o.Group, o.Kind).
		WithHelp("that group has %s", strings.Join(kinds, ", ")).
		Suggest(o.Kind, kinds)
	return diag.List{d}
}
