package flux

import (
	"cmp"
	"slices"
	"strings"

	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
)

// bootstrapSource is what `flux bootstrap` and Flux Operator call the repository that they start from.
const bootstrapSource = "GitRepository/flux-system/flux-system"

// maxSourceDepth is how many sources may lie between an app and a repository.
const maxSourceDepth = 8

// An artifact is the files that a source gives to those who name it.
type artifact struct {
	dir      load.Dir
	watched  []target.Path    // for Target.Watched
	settings string           // for Target.Settings
	notices  diag.List        // for Target.Notices
	premises []target.Premise // for Target.Premises
	ignorer  *ignorer         // nil if the files were put together from several sources
}

// absorb takes in what another artifact depends on.
func (a *artifact) absorb(other artifact) {
	a.watched = slices.Concat(a.watched, other.watched)
	a.settings += other.settings
	a.premises = slices.Concat(a.premises, other.premises)
	a.notices = slices.Concat(a.notices, other.notices)
}

// A sourceSpec is what shapes the artifact of a GitRepository, an OCIRepository or a Bucket.
type sourceSpec struct {
	URL               string `key:"url"`
	Ref               sourceRevision
	Ignore            string
	SparseCheckout    []string
	RecurseSubmodules bool
	Include           []inclusion
}

type sourceRevision struct {
	Branch, Tag, Semver, Name, Commit, Digest string
}

// String returns the field that Flux gives precedence.
func (r sourceRevision) String() string {
	name := strings.TrimPrefix(strings.TrimPrefix(r.Name, "refs/heads/"), "refs/tags/")
	return cmp.Or(r.Commit, r.Digest, name, r.Semver, r.Tag, r.Branch)
}

// A sourceFinder follows one reference to a source, and on to the sources of that one.
type sourceFinder struct {
	*controller
	cluster target.Cluster
	// path is a folder that the artifact is expected to have, by which to suppose where a source is.
	path string
	via  []target.Query // the sources that have led here
}

// artifact returns the files of the source that an object in some namespace names.
// Its error is a *target.NotRendered if they are not in this checkout. The settings are set even then.
func (f sourceFinder) artifact(ref reference, namespace string) (artifact, error) {
	q := ref.query(sourceGroup, namespace)
	if slices.Contains(f.via, q) {
		return artifact{}, diag.Errorf(ref.At, "the %s %s is made from itself", q.Kind, ref.Name.Quote()).
			WithHelp("sources that include or copy each other are never ready")
	}
	if len(f.via) == maxSourceDepth {
		return artifact{}, diag.Errorf(ref.At,
			"sources are nested more than %d deep, which is the limit", maxSourceDepth)
	}
	f.via = append(slices.Clip(f.via), q)
	if q.Kind == "ExternalArtifact" {
		if generator, entry := findGenerator(f.cluster, q); generator != nil {
			return f.generated(generator, entry)
		}
	}
	return f.repository(q, ref.At)
}

// repository returns the artifact of a source that Flux fetches.
func (f sourceFinder) repository(q target.Query, at diag.Pos) (artifact, error) {
	id := q.Kind + "/" + q.Namespace + "/" + q.Name
	a := artifact{settings: id + "\n"}
	var spec sourceSpec
	written := findSourceSpec(f.cluster, q)
	if written != nil {
		a.settings += setting(written)
		if err := config.DecodeLeniently(written, &spec); err != nil {
			return a, err
		}
	}
	repo := target.Repo{At: at, ID: id, URL: spec.URL, Revision: spec.Ref.String(), Own: id == bootstrapSource}
	repo.Path = f.path
	top, why := f.env.Repos.Local(repo)
	if why != nil {
		var supposed bool
		top, supposed = f.suppose(q, written != nil)
		if !supposed {
			return a, &target.NotRendered{Reason: why}
		}
		a.notices = diag.List{supposedSource(id, top)}
	}
	if written != nil && (why != nil || f.env.Repos.IsPlaced(repo)) {
		a.premises = f.sourcePremises(written, top)
	}
	a.watched = []target.Path{{Dir: top, Name: ignoreFile, AnyDepth: true}, {Dir: top, Name: submodulesFile}}
	if q.Kind == "GitRepository" {
		top = f.env.Repos.Fetched(top, spec.RecurseSubmodules)
	} else {
		top = f.env.Repos.Packed(top)
	}
	if len(spec.Include) > 0 {
		return f.withInclusions(a, top, spec, q)
	}
	shown := f.view(top, spec)
	a.dir = shown.dir
	a.ignorer = shown.ignorer
	return a, nil
}

// findSourceSpec returns the `spec` of a source, or nil if nothing in git makes that source.
func findSourceSpec(cluster target.Cluster, q target.Query) *tree.Node {
	if source := find(cluster, q); source != nil {
		return specOf(source)
	}
	return syncedSource(cluster, q)
}

func specOf(o *object.Object) *tree.Node {
	if spec := o.Root.Get("spec"); !spec.IsNil() {
		return spec
	}
	return tree.NewMap(o.Pos())
}

// suppose returns the folder that a source seems to be, where the user has set nothing up. That is for one
// which git does not describe, and for a cluster's first, which CI often pushes to a registry from a folder.
func (f sourceFinder) suppose(q target.Query, described bool) (load.Dir, bool) {
	isFirst := q.Namespace == homeNamespace && q.Name == homeNamespace
	if f.cluster.Exact() || q.Kind == "ExternalArtifact" || described && !isFirst {
		return load.Dir{}, false
	}
	dir, found := f.folderWith(f.path)
	if found || !isFirst {
		return dir, found
	}
	// A path that has been mistyped or removed must not make the app another repository's.
	outermost, _, _ := strings.Cut(f.path, "/")
	return f.folderWith(outermost)
}

// folderWith returns the top of the checkout if it has a path, or else the one folder there that does.
func (c *controller) folderWith(path string) (load.Dir, bool) {
	if path == "" || path == "." {
		return load.Dir{}, false
	}
	top := c.env.Repos.Top()
	inGit := c.env.Repos.Fetched(top, true)
	if inGit.HasFolder(path) {
		return top, true
	}
	holder := inGit.SoleHolder(path)
	if holder == "" {
		return load.Dir{}, false
	}
	return load.Dir{Volume: top.Volume, Path: load.Join(top.Path, holder)}, true
}

// upToPlaceholder returns the folder of the checkout that a path names, as far as that is known.
func (c *controller) upToPlaceholder(path, opening string) target.Path {
	path = confine(path)
	if before, _, found := strings.Cut(path, opening); found {
		path = confine(before[:strings.LastIndex(before, "/")+1])
	}
	return target.Path{Dir: c.env.Repos.Top(), Name: path}
}

func supposedSource(id string, top load.Dir) *diag.Diagnostic {
	return diag.Noticef(diag.Pos{}, "", "%s is supposed to be the folder %s, which has the paths of its apps", id, top).
		WithHelp("say where it is under `sources` in .knit.yaml")
}
