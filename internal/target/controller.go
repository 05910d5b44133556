package target

import (
	"context"

	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/helm"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/tree"
)

// A Controller is a program that deploys apps, such as Flux. One serves one snapshot, from any goroutine.
type Controller interface {
	// Name is what its users call it.
	Name() string
	// Mentions reports whether a file may hold an object that Declares takes, or that Resolve lists
	// without a name. An app none of whose files does is not built until its output is asked for.
	Mentions(text []byte) bool
	// Declares returns the kind of target that an object stands for, or "" for none.
	Declares(o *object.Object) Kind
	// Resolve returns the targets of an object that Declares takes. A fault is a target with Err set.
	// It is called again if an answer that it had from the cluster turns out to be incomplete.
	Resolve(o *object.Object, cluster Cluster) []*Target
}

// A Resident is a Controller that runs in each cluster. An app that is sent to another cluster is then that
// cluster's own: it deploys there, and takes its variables from there.
type Resident interface {
	// RunsInEachCluster only marks the type.
	RunsInEachCluster()
}

// A RootReader is a Controller that can be pointed at a folder with no kustomization,
// and whose first app keeps a cluster in step with that folder.
// top is that of the checkout.
type RootReader interface {
	// ScanRoot returns the kustomization that it writes for a root's folder, and what that depends on.
	ScanRoot(top, dir load.Dir, at diag.Pos) (*config.Kustomization, []Path, error)
	// RootFolders takes the paths of files that declare apps, and that no kustomization lists. It returns,
	// for each that seems to be only a part of where a cluster starts, the folder that it would be pointed at.
	RootFolders(top load.Dir, paths []string) map[string]string
	// AppliedByHand returns, as ScanRoot lists them, the manifests of a folder that is too full of
	// other YAML for the controller to be pointed at it. It is nil for any other folder.
	AppliedByHand(top, dir load.Dir) []string
	// RootFate is Deployment.Fate for such a folder, whose own app is not in git.
	RootFate(root *tree.Node, appDeleted bool) Fate
}

// A Cluster is the objects that a root and its apps deploy, as far as git tells.
type Cluster interface {
	// Find returns the objects that a query asks for: stand-ins first, and one for each identity.
	Find(q Query) []*object.Object
	// Beside returns the part that is in one cluster with the object of the app that asks, where a hub hands apps to
	// other clusters. Equal parts compare equal. Only Target.Check may ask.
	Beside() Cluster
	// ForCharts returns what tells charts of its APIs. It is nil once all the root's apps are known.
	ForCharts() ChartCluster
	// Exact reports whether the user named the root, so that nothing is to be supposed about it.
	Exact() bool
	// Complete reports whether every app of the root is rendered, so that what Find lacks is not in git.
	// Only Target.Check may ask.
	Complete() bool
	// Files returns the absolute paths of the checkout's files that one of the root's targets reads.
	// Only Target.Check may ask.
	Files(t *Target) []string
}

// A Query asks for objects of one kind, in any version. An empty Namespace or Name matches all.
type Query struct {
	Group, Kind     string
	Namespace, Name string
	// Label is the key of a label that the objects must have, unless it is empty.
	Label string
	// Holds is a key that they must have at some depth, if only in the YAML of a string, unless it is empty.
	Holds string
	// Mentioned is set if Controller.Mentions takes each file that can hold such an object.
	// No other app is then searched for it.
	Mentioned bool
	// Here leaves out the objects that are not known to go to the cluster which the asking app's own object goes to.
	Here bool
}

// An Env is what a controller may use of a snapshot.
type Env struct {
	Context context.Context
	Files   Files
	Repos   Repos
	Helm    *helm.Runner
	// KubeVersion is the version of the clusters, if the user has given one.
	KubeVersion string
}

// Files reads through the snapshot's caches. at is where the file is named.
type Files interface {
	Text(e load.Entry, at diag.Pos) (*diag.File, error)
	Documents(e load.Entry, at diag.Pos) ([]*tree.Node, error)
	Objects(e load.Entry, at diag.Pos) ([]*tree.Node, error)
}

// Repos finds the files of sources.
type Repos interface {
	// Top returns the top folder of the checkout or, outside git, the working directory.
	Top() load.Dir
	// Local returns the top folder of a source, or else why it is not local.
	Local(repo Repo) (load.Dir, *diag.Diagnostic)
	// Fetched returns a local source as a clone has it: without what git ignores, and with its submodules or with
	// those empty. To look into one that is wanted and is not here is an error, with load.ErrNotCheckedOut.
	Fetched(top load.Dir, submodules bool) load.Dir
	// Packed is Fetched for an artifact that a job packs from its checkout. That has what git ignores too.
	Packed(top load.Dir) load.Dir
	// CheckFolder returns an error for an app's path, named at a position, that is only an empty folder on this disk.
	CheckFolder(dir load.Dir, at diag.Pos) error
	// IsPlaced reports whether a convention or a setting gives a source its folder, whatever its revision.
	IsPlaced(repo Repo) bool
	// Canonical returns a repository's URL in one spelling, whatever the protocol and the login.
	Canonical(url string) string
}

// A Repo names a source of files.
type Repo struct {
	At  diag.Pos
	ID  string // KIND/NAMESPACE/NAME, if an object stands for it
	URL string // empty if it is not known
	// Revision is a branch, a tag or a commit. Empty and HEAD mean the default branch.
	Revision string
	// Path is a file or a folder that is read from it, with slashes, if one is known.
	Path string
	// Own is set if the controller's conventions make it this checkout, whatever its URL.
	Own bool
}
