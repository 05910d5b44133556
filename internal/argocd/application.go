package argocd

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/knit/knit/internal/argocd/appset"
	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/yaml"
)

// An application is an Application while it is made a target.
type application struct {
	*controller
	argo   *installation
	object *object.Object
	target *target.Target
	// set is the ApplicationSet that generated it, or nil.
	set *object.Object

	spec struct {
		Project     config.String
		Destination struct {
			Server, Name string
			Namespace    config.String
		}
	}
	// server is the address of its cluster, if that is known.
	server                 string
	exclusions, inclusions []kindFilter
	// project may be called only once all the root's apps are known.
	project func() *project

	sources  []*tree.Node
	settings strings.Builder
	// tops are those of the local repositories that it reads, and overrideFiles the paths of those that exist.
	tops          []load.Dir
	overrideFiles []string
	// valueFiles are the local ones of its charts.
	valueFiles []load.Entry
}

func (c *controller) resolveApplication(o *object.Object, argo *installation, set *object.Object) *application {
	t := &target.Target{Kind: target.App, ID: namespaceOf(o) + "/" + o.Name, Type: applicationKind, Object: o}
	a := &application{controller: c, argo: argo, object: o, target: t, set: set}
	t.Err = a.resolve()
	t.Settings = a.settings.String()
	t.Steps = []target.Step{a.exclude, a.settle}
	t.Deployment.Fate = a.fate
	t.Deployment.NeverEmptied = a.neverEmptied()
	if set != nil {
		t.Deployment.KeptBySet = a.keptBySet
	}
	t.Deployment.Recreates = a.recreates
	a.project = sync.OnceValue(a.findProject)
	t.Deployment.Refuses = a.refuses
	t.Check = a.check
	t.Needs = a.needs
	return a
}

func (a *application) resolve() error {
	spec := a.object.Root.Get("spec")
	if !spec.Is(tree.Map) {
		return diag.Errorf(a.object.Pos(), "the Application has no `spec`")
	}
	a.settings.Write(yaml.AppendJSON(nil, spec))
	if err := config.DecodeLeniently(spec, &a.spec); err != nil {
		return err
	}
	a.target.Deployment.Cluster = a.argo.clusterOf(a.spec.Destination.Server, a.spec.Destination.Name)
	a.server = a.knownServer()
	a.target.Deployment.ClusterName = a.spec.Destination.Name
	a.sources = appset.SourcesOf(spec)
	if len(a.sources) == 0 {
		return diag.Errorf(spec.Pos, "the Application has neither `source` nor `sources`")
	}
	errs := []error{a.checkRefs(), a.findFilters()}
	// No fault in one source stops the next, whose files a diff must still know.
	for _, node := range a.sources {
		err := a.addSource(node)
		if reason := target.ReasonOf(err); reason != nil {
			a.notRendered(reason)
		} else {
			errs = append(errs, err)
		}
	}
	return diag.Join(errs...)
}

// dependOn notes something other than files that the output depends on.
func (a *application) dependOn(name string, value ...string) {
	fmt.Fprintf(&a.settings, "%s: %q\n", name, value)
}

// watch notes a file or a folder, which need not exist, that the output depends on.
func (a *application) watch(dir load.Dir, name string) {
	a.target.Watched = append(a.target.Watched, target.Path{Dir: dir, Name: name})
}

// notRendered keeps the first reason that is not nil.
func (a *application) notRendered(reason *diag.Diagnostic) {
	if a.target.NotRendered == nil {
		a.target.NotRendered = reason
	}
}

func notRendered(at diag.Pos, format string, args ...any) error {
	return &target.NotRendered{Reason: diag.Noticef(at, "", format, args...)}
}

var refName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9_-]+$`) })

func (a *application) checkRefs() error {
	seen := map[string]diag.Pos{}
	for _, node := range a.sources {
		ref := node.Get("ref")
		if ref.Str() == "" {
			continue
		}
		if !refName().MatchString(ref.Text) {
			return diag.Errorf(ref.Pos, "a `ref` has only letters, digits, `_` and `-`").
				WithHelp("the `$` belongs only where it is used")
		}
		if first, ok := seen[ref.Text]; ok {
			return diag.Errorf(ref.Pos, "two sources have the `ref` %s", ref.Pos.Quote(ref.Text)).
				WithNoteAt(first, "the other is at")
		}
		seen[ref.Text] = ref.Pos
	}
	return nil
}

// anyRevision stands for the commit. With the true one, an app that uses it would change at every commit.
const anyRevision = "0000000000000000000000000000000000000000"

// variables returns the build environment of a source.
func (a *application) variables(s *source) map[string]string {
	revision := anyRevision
	if len(s.TargetRevision) == len(anyRevision) && strings.Trim(s.TargetRevision, "0123456789abcdef") == "" {
		revision = s.TargetRevision
	}
	return map[string]string{
		"ARGOCD_APP_NAME":                   s.instanceName,
		"ARGOCD_APP_NAMESPACE":              a.spec.Destination.Namespace.Text,
		"ARGOCD_APP_PROJECT_NAME":           a.spec.Project.Text,
		"ARGOCD_APP_REVISION":               revision,
		"ARGOCD_APP_REVISION_SHORT":         revision[:7],
		"ARGOCD_APP_REVISION_SHORT_8":       revision[:8],
		"ARGOCD_APP_SOURCE_REPO_URL":        s.RepoURL.Text,
		"ARGOCD_APP_SOURCE_PATH":            s.Path.Text,
		"ARGOCD_APP_SOURCE_TARGET_REVISION": s.TargetRevision,
	}
}

// expand replaces build variables. One that is not known becomes empty, and `$$` is `$`.
func (a *application) expand(s *source, text string) string {
	if !strings.Contains(text, "$") {
		return text
	}
	variables := a.variables(s)
	variables["$"] = "$"
	return os.Expand(text, func(name string) string { return variables[name] })
}
