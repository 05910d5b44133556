// Package target says what a build is of, and how a controller's apps are found.
//
// A Target is data: where its objects come from, and the steps that follow. The
// engine builds one without knowing who made it, and the commands show one
// without knowing how it is built. A Controller turns the objects that one
// target prints into further targets.
package target

import (
	"iter"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/helm"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/tree"
)

// Kind is the part that a target plays.
type Kind string

// The kinds.
const (
	Folder  Kind = "folder"  // a kustomization, built as kustomize builds it
	Root    Kind = "root"    // where a cluster starts
	App     Kind = "app"     // what a controller deploys from a source; it may declare further apps
	Release Kind = "release" // a chart that a controller installs; it declares no apps
)

// A Target is one thing to build. It does not change once the workspace has handed it out.
type Target struct {
	Kind Kind
	// ID tells an app from the others of its root: NAMESPACE/NAME, or helm/NAMESPACE/NAME for a release.
	ID string
	// Type is what its users call it: "Flux Kustomization", "Application".
	Type string
	// Object is the app's own object, as its parent printed it or as a template made it.
	Object *object.Object

	// First is set for the app that sets a cluster up. It counts only where a root declares it:
	// further down, it would lead back to the root's own objects.
	First bool

	// The workspace sets these.
	Name       string         // as the user writes it: DIR, ROOT: or ROOT:ID
	Parent     *Target        // that prints Declarer; nil for a folder or a root
	Declarer   *object.Object // what Parent printed: Object itself, or the set that generated it
	Controller Controller     // that found it; nil for a folder
	Namesake   *Target        // that another object declares with the ID that this one had

	// Sources give the objects, which are joined in order. Steps then run on them.
	Sources []Source
	Steps   []Step
	// Charts are those of its sources that see the APIs of their cluster. A release has its own even if it has no source.
	Charts []*helm.Installation
	// Watched are further files and folders, which need not exist, that were looked at to make the target.
	Watched []Path
	// Open are the folders in which it, or an app that it stands for, may read files that knit cannot name.
	Open []Opening
	// Settings holds all else that the output depends on: the spec, variables, a source's revision.
	// Two targets of one name with equal Settings and unchanged files print the same. It may hold secrets.
	Settings string

	// Premises are what else the cluster's objects depend on.
	Premises []Premise
	// Encrypted has the ciphertext of its variables, by name: one map for each object that sets any.
	// Such a variable stays as written, so Settings must spell out each `${...}` that the target is given.
	Encrypted []map[string]string
	// Needs returns the objects that must be in the cluster. It may be nil.
	Needs func() []Need

	// NotRendered says why the target cannot be built here, if so. That fails no build, but every report counts it.
	NotRendered *diag.Diagnostic
	// Doubtful is set, with NotRendered, if the app was only supposed and its files do not exist, so that
	// it most likely does not either. No pattern stands for it, and a diff names it only when it becomes so.
	Doubtful bool
	// Err says why the controller would fail on the target, if that is known without building it.
	Err error
	// Notices are what every command should say of the target, such as what was supposed to find it.
	Notices diag.List
	// Secrets are values of Secrets that may land in the output, as a variable's does. The controller gives those that
	// it reads from one. Package secret adds those that have been copied into Declarer, Consulted and ValuesFrom.
	Secrets []string
	// Consulted are the other objects that it takes text from, such as variables or a chart's version.
	Consulted []*object.Object
	// Values are what a release's chart is given over its own, each with the position where it was written.
	// ValuesFrom are the ConfigMaps and Secrets that they were merged from, beside Object.
	Values     *tree.Node
	ValuesFrom []*object.Object
	// ValuesFiles are the values of each of those ConfigMaps, as they were before the merge.
	ValuesFiles []*tree.Node

	// Parameters has, for the position of a string in the template that made Object, the parameters that filled
	// it in. The position of each value is where its generator took it from, and may be a key here too.
	Parameters map[diag.Pos][]tree.Field

	Deployment Deployment
	// Check returns the mistakes in the app's own object. It is called once all the root's apps are known.
	// Each finding has a rule. It may be nil.
	Check func() diag.List
}

// A Deployment is what a controller does with a target's objects.
type Deployment struct {
	// Cluster tells apart the destinations of one root's apps. It is empty for the cluster of the root.
	Cluster string
	// ClusterName is the name by which the app chooses that cluster, if it does so by a name.
	ClusterName string
	// Supposed is all that was supposed of that cluster, if it was. Only apps that agree in it are known to share one.
	Supposed string
	// Installation identifies a release in its cluster. If it changes, the old one is uninstalled first.
	// It is nil for any other target, and may be called only for one that builds.
	Installation func() string
	// Paused is the setting, if any, that keeps the controller from applying anything: "suspend: true".
	Paused string
	// UsesKnit is set if the controller runs knit, so that it does not matter where kustomize differs.
	UsesKnit bool
	// Fate says what becomes of an object that the app stops printing or, if appDeleted, that it printed last.
	// It is nil where nothing is known.
	Fate func(root *tree.Node, appDeleted bool) Fate
	// NeverEmptied is the setting, if any, by which nothing is deleted once the app prints nothing at all.
	NeverEmptied string
	// KeptBySet returns the setting, if any, by which a generated app stays when its set no longer
	// generates it or, if setDeleted, is itself deleted. It may be nil.
	KeptBySet func(setDeleted bool) string
	// NeverUpdates reports whether the controller leaves an object as it first created it. It may be nil.
	NeverUpdates func(root *tree.Node) bool
	// Refuses returns the finding for an object that the controller may not apply, or nil. It may be nil,
	// and is called when Check is.
	Refuses func(o *object.Object, clusterScoped bool) *diag.Diagnostic
	// Recreates returns the setting, if any, by which the controller deletes an object
	// that it cannot update, and makes it anew. It may be nil.
	Recreates func(root *tree.Node) string
}

// A Fate is what becomes of an object that is no longer deployed.
type Fate struct {
	Deleted bool
	Why     string // the setting that decides, as users write it: "prune: true"
}

// Pos returns where the app is declared. It is nowhere for a folder or a root.
func (t *Target) Pos() diag.Pos {
	if t.Object == nil {
		return diag.Pos{}
	}
	return t.Object.Pos()
}

// Ancestry yields the target, its parent, and so on up to its root.
func (t *Target) Ancestry() iter.Seq[*Target] {
	return func(yield func(*Target) bool) {
		at := t
		for at != nil && yield(at) {
			at = at.Parent
		}
	}
}

// Root returns the root that leads to the target, or the target itself if nothing does.
func (t *Target) Root() *Target {
	for t.Parent != nil {
		t = t.Parent
	}
	return t
}

// Destination returns a text that the targets of one root have in common if they deploy to one cluster.
// It is "" for a folder.
func (t *Target) Destination() string {
	if t.Kind == Folder {
		return ""
	}
	return t.Root().Name + t.Deployment.Cluster + t.Deployment.Supposed
}
