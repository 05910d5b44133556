package check

import (
	"slices"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/schema"
	deploy "github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/validate"
)

const (
	duplicateObject  = "duplicate-object"
	missingNamespace = "missing-namespace"
)

// A scope says whether the objects of a kind are in namespaces.
type scope uint8

const (
	unknownScope scope = iota
	namespaced
	clusterScoped
)

// scopeOf asks the definitions that the targets have. It may be called once all are built.
func (j *judge) scopeOf(o *object.Object) scope {
	switch {
	case schema.IgnoresNamespace(o.GVK):
		return clusterScoped
	case schema.TypeOf(o.GVK) != "" || schema.CustomTypeOf(o.GVK) != "":
		return namespaced
	}
	switch j.scopes[groupKind{group: o.Group, kind: o.Kind}] {
	case "Cluster":
		return clusterScoped
	case "Namespaced":
		return namespaced
	}
	return unknownScope
}

// minStated is how many objects of a folder must state a namespace for each that
// does not, if that is to look like a slip.
const minStated = 3

// finishNamespaces reports the namespaced objects that have none.
func (r *run) finishNamespaces() {
	isApplication := func(o *object.Object) bool {
		return o.Group == "argoproj.io" && (o.Kind == "Application" || o.Kind == "ApplicationSet")
	}
	hasApplications := slices.ContainsFunc(r.judges, func(j *judge) bool {
		return j != nil && slices.ContainsFunc(j.objects, isApplication)
	})
	for _, j := range r.focusJudges() {
		var lacking []*object.Object
		for _, o := range j.objects {
			if o.Namespace == "" && j.scopeOf(o) == namespaced {
				lacking = append(lacking, o)
			}
		}
		switch kind := r.all[j.index].Kind; {
		case len(lacking) == 0:
		case kind == deploy.App:
			j.reportInApp(lacking)
		case kind != deploy.Folder || j.isBase() || hasApplications || isMarkedForArgoCD(j.objects):
			// An overlay, helm or an Application's destination gives it one.
		case inOwnNamespaces(j.objects) >= minStated*len(lacking):
			for _, o := range lacking {
				const format = "%s has no namespace, so it goes wherever the context points, " +
					"and not with the rest of the build"
				j.addHere(o, diag.Warnf(namePos(o), missingNamespace, format, called(o)).
					WithHelp("give it one, or set `namespace` in its kustomization"))
			}
		}
	}
}

// finishRefusals reports the objects that an app may not hold. One of unknown scope must be refused in either.
func (r *run) finishRefusals() {
	for _, j := range r.focusJudges() {
		refuses := r.all[j.index].Deployment.Refuses
		if refuses == nil {
			continue
		}
		for _, o := range j.objects {
			scope := j.scopeOf(o)
			if d := refuses(o, scope == clusterScoped); d != nil && (scope != unknownScope || refuses(o, true) != nil) {
				j.addHere(o, d)
			}
		}
	}
}

func isMarkedForArgoCD(objects []*object.Object) bool {
	isArgoCDs := func(key string) bool { return strings.HasPrefix(key, "argocd.argoproj.io/") }
	return slices.ContainsFunc(objects, func(o *object.Object) bool {
		return slices.ContainsFunc(o.Root.Get("metadata", "annotations").Keys(), isArgoCDs)
	})
}

// inOwnNamespaces counts the objects that are in a Namespace which is among them.
func inOwnNamespaces(objects []*object.Object) (stated int) {
	declared := map[string]bool{}
	for _, o := range objects {
		if o.Kind == "Namespace" {
			declared[o.Name] = true
		}
	}
	for _, o := range objects {
		if declared[o.Namespace] {
			stated++
		}
	}
	return stated
}

// namePos returns where an object's name was written.
func namePos(o *object.Object) diag.Pos {
	if name := o.First().Root.Get("metadata", "name"); name != nil {
		return name.Pos.Or(o.Pos())
	}
	return o.Pos()
}

func (j *judge) reportInApp(lacking []*object.Object) {
	// Where no object has one, the cause is the app's, and one finding stands for all.
	others := 0
	if !slices.ContainsFunc(j.objects, func(o *object.Object) bool { return o.Namespace != "" }) {
		others = len(lacking) - 1
	}
	for _, o := range lacking[:len(lacking)-others] {
		d := rejected(namePos(o), missingNamespace, "%s has no namespace, so its app cannot be applied", called(o)).
			WithHelp("give the app a namespace for its objects, or set `namespace` in the kustomization").
			WithNoteAt(j.all[j.index].Pos().WholeLine(), "the app is at")
		if others > 0 {
			d = d.WithNote("the same holds for %s of the app", diag.Count(others, "more object"))
		}
		j.addHere(o, d)
	}
}

// checkOwnFolder reports a cluster's first app that deploys the folder of another cluster.
func (r *run) checkOwnFolder(index int) {
	app := r.all[index]
	other := r.snapshot.OtherCopy(app)
	if other == "" {
		return
	}
	const format = "this cluster's first app deploys another cluster's folder, and is replaced by the one in %s"
	d := diag.Warnf(app.Sources[0].At.Or(app.Pos()), duplicateObject, format, r.snapshot.Show(other)).
		WithHelp("point `path` at the folder that this file is in")
	r.record(finding{Diagnostic: d, target: index, via: []diag.Pos{app.Pos()}})
}

// A liveID is what makes two manifests one object of a cluster.
type liveID struct {
	cluster, group, kind, namespace, name string
}

type deployed struct {
	*object.Object
	by *judge
}

// finishDuplicates reports an object that two apps deploy, or that one target
// prints under two namespaces which mean nothing.
func (r *run) finishDuplicates() {
	first := map[liveID]deployed{}
	loose := acrossFiles{}
	for _, j := range r.judges {
		if j == nil || r.all[j.index].Kind == deploy.Root || j.isBase() {
			continue
		}
		cluster := r.all[j.index].Destination()
		isLoose := r.isInLooseFile(r.all[j.index])
		for _, o := range j.objects {
			id := liveID{cluster: cluster, group: o.Group, kind: o.Kind, namespace: o.Namespace, name: o.Name}
			if o.Name == "" || validate.IsPlaceholder(o.Name+o.Namespace) || object.IsHook(o.Root) {
				continue
			}
			if j.scopeOf(o) == clusterScoped {
				id.namespace = ""
			} else if cluster == "" {
				continue // The build has refused any repeat.
			}
			if cluster == "" {
				id.cluster = r.targets[j.index]
			}
			if other, ok := first[id]; ok {
				reportDuplicate(other, deployed{Object: o, by: j})
			} else {
				first[id] = deployed{Object: o, by: j}
				if isLoose {
					loose.add(id, first[id])
				}
			}
		}
	}
}

func reportDuplicate(a, b deployed) {
	if a.by == b.by && a.Namespace == b.Namespace {
		return // A controller that lets this pass says so itself.
	}
	// The targets in focus come first, so the finding is theirs if either is.
	if !b.by.isInFocus() {
		a, b = b, a
	}
	if a.by == b.by {
		const format = "%s is cluster-scoped, so its copies in the namespaces %q and %q are one object, " +
			"and the last wins"
		d := diag.Warnf(b.Pos(), duplicateObject, format, called(b.Object), a.Namespace, b.Namespace)
		if isSameObject(a.Root, b.Root) && !isCustom(b.Group) {
			d.Severity = diag.Notice
		}
		b.by.addHere(b.Object, d.WithHelp("list it once, outside the folders that set a namespace"))
		return
	}
	// Many apps may declare the namespace that they share, and a fragment is meant to be merged into another's object.
	harmless := b.Kind == "Namespace" && isSameObject(a.Root, b.Root) ||
		defersToOthers(a.Object) || defersToOthers(b.Object)
	d := graded(!harmless, b.Pos(), duplicateObject, "%s is deployed by two apps of one cluster, %s and %s",
		called(b.Object), a.by.all[a.by.index].ID, b.by.all[b.by.index].ID)
	d = d.WithHelp("leave it to one: each takes it from the other, and either may delete it")
	if a.Pos() != b.Pos() {
		d = d.WithNoteAt(a.Pos().WholeLine(), "the other is at")
	}
	b.by.addHere(b.Object, d)
}

func isSameObject(a, b *tree.Node) bool {
	return tree.Equal(a.WithIn(nil, "metadata", "namespace"), b.WithIn(nil, "metadata", "namespace"))
}

// defersToOthers reports whether an object tells Flux to leave it to, or share it with, another owner.
func defersToOthers(o *object.Object) bool {
	policy := o.Root.Get("metadata", "annotations", "kustomize.toolkit.fluxcd.io/ssa").Str()
	return strings.EqualFold(policy, "IfNotPresent") || strings.EqualFold(policy, "Ignore") || isAppliedServerSide(o)
}
