package flux

import (
	"fmt"
	"slices"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/target"
)

// The rules of `check` that this package reports.
const (
	RuleDependencyCycle   = "dependency-cycle"
	RuleMissingDecryption = "missing-decryption"
	RuleSubstitutedType   = "substituted-type"
	RuleUndefinedVariable = "undefined-variable"
)

// check returns the mistakes in the app's own object.
func (a *app) check() diag.List {
	namespace := namespaceOf(a.object)
	findings := slices.Concat(
		a.checkSource(a.spec.SourceRef, namespace, a.cluster, "`sourceRef`"),
		a.checkDependencies(a.target, a.cluster),
		a.checkWaitingParent(),
		a.checkUndecided(),
		checkAccepted(a.target, a.cluster, "interval", "prune"),
	)
	for _, from := range a.spec.PostBuild.SubstituteFrom {
		q := from.query(namespace)
		if from.Optional || a.isMadeInCluster(a.cluster, q) {
			continue
		}
		findings = append(findings, missing(a.cluster, q, from.Name.At, "`substituteFrom`")...)
	}
	return findings
}

// checkUndecided reports a variable that chooses the app's files, and that its parent is known not to substitute.
func (a *app) checkUndecided() diag.List {
	field := a.undecidedField()
	parent := a.target.Parent
	if field == nil || parent.Type != appType {
		return nil
	}
	for e := range expansionsIn(a.object) {
		if e.Left {
			return nil
		}
	}
	d := diag.Warnf(field.Pos, RuleUndefinedVariable,
		"nothing substitutes this variable, so Flux takes it as it is written").
		WithHelp("an app's own fields get the variables of the app that deploys it, and not its own").
		WithNoteAt(parent.Pos().WholeLine(), "that app is at")
	return diag.List{d}
}

// checkSource reports a reference to a source that nothing in git makes, and that the user has not placed either.
func (c *controller) checkSource(ref reference, namespace string, cluster target.Cluster, field string) diag.List {
	q := ref.query(sourceGroup, namespace)
	id := q.Kind + "/" + q.Namespace + "/" + q.Name
	if id == bootstrapSource || q.Kind == "" || findSourceSpec(cluster, q) != nil {
		return nil
	}
	if generator, _ := findGenerator(cluster, q); generator != nil && q.Kind == "ExternalArtifact" {
		return nil
	}
	if _, why := c.env.Repos.Local(target.Repo{At: ref.At, ID: id}); why == nil {
		return nil
	}
	if q.Namespace == homeNamespace && q.Name == homeNamespace && q.Kind == "OCIRepository" {
		return nil // Flux Operator makes this one.
	}
	findings := missing(cluster, q, faultyPart(cluster, q, ref.Name.At, ref.Namespace.At), field)
	// An app whose source is missing is not rendered, so the cluster is never complete.
	for _, d := range findings {
		d.Severity = min(d.Severity, diag.Warning)
		if q.Name == homeNamespace && ref.Namespace.Text == "" {
			d.Help = "the source is looked for in this object's own namespace; add `namespace: flux-system`"
		}
	}
	return findings
}

// missing reports a reference, written at a position in a field, if the cluster lacks what it names.
// It is a warning if the object can be nowhere else, or if another seems meant. Otherwise it is a notice.
func missing(cluster target.Cluster, q target.Query, at diag.Pos, field string) diag.List {
	if q.Name == "" || strings.Contains(q.Name+q.Namespace, "${") || find(cluster, q) != nil {
		return nil
	}
	d := diag.Warnf(at, target.RuleDanglingReference, "%s names the %s %s, which the namespace %s does not have",
		field, q.Kind, at.Quote(q.Name), q.Namespace)
	d.Help = nearMiss(cluster, q)
	if d.Help != "" {
		return diag.List{d}
	}
	d.Help = "correct the name; if the object is made outside git, give the root a stand-in for it"
	// ConfigMaps and Secrets are often made by hand, or by whatever sets up the cluster.
	if q.Group == "" || !cluster.Complete() {
		d.Severity = diag.Notice
	}
	return diag.List{d}
}

// faultyPart returns the position of a reference's namespace, if only that is wrong, or else of its name.
func faultyPart(cluster target.Cluster, q target.Query, name, namespace diag.Pos) diag.Pos {
	if namespace.File == nil || find(cluster, q) != nil {
		return name
	}
	q.Namespace = ""
	if find(cluster, q) != nil {
		return namespace
	}
	return name
}

// nearMiss returns a hint if the cluster has an object that a query seems meant for.
func nearMiss(cluster target.Cluster, q target.Query) string {
	for _, o := range cluster.Find(target.Query{Group: q.Group, Kind: q.Kind, Name: q.Name}) {
		if !isReplicated(o) {
			return fmt.Sprintf("the namespace %s has one of that name, from %s", namespaceOf(o), o.Pos().Short())
		}
	}
	if q.Group == "" {
		other := q
		other.Kind = "Secret"
		if q.Kind == "Secret" {
			other.Kind = "ConfigMap"
		}
		if o := find(cluster, other); o != nil {
			return fmt.Sprintf("there is a %s of that name, from %s", o.Kind, o.Pos().Short())
		}
	}
	var names []string
	for _, o := range cluster.Find(target.Query{Group: q.Group, Kind: q.Kind, Namespace: q.Namespace}) {
		if o.Hashed && o.First().Name == q.Name {
			return fmt.Sprintf("the one from %s gets a hash suffix; set `disableNameSuffixHash: true` there",
				o.Pos().Short())
		}
		names = append(names, o.Name)
	}
	if name := diag.Misspelt(q.Name, names); name != "" {
		return fmt.Sprintf("did you mean %q?", name)
	}
	return ""
}

// isReplicated reports whether an object asks one of the usual operators to copy it to other namespaces.
func isReplicated(o *object.Object) bool {
	return slices.ContainsFunc(o.Root.Get("metadata", "annotations").Keys(), func(key string) bool {
		return strings.HasPrefix(key, "reflector.v1.k8s.emberstack.com/") ||
			strings.HasPrefix(key, "replicator.v1.mittwald.de/")
	})
}

func (a *app) missingDecryption(secret *object.Object) *diag.Diagnostic {
	return diag.Warnf(a.spec.Path.At.Or(a.spec.At), RuleMissingDecryption,
		"the app has the encrypted %s and no `decryption`, so Flux applies nothing of it", secret.ID).
		WithHelp("add `decryption: {provider: sops}`, with the `secretRef` of the key").
		WithNoteAt(secret.Pos().WholeLine(), "the Secret is at")
}
