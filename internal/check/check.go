// Package check finds what builds cleanly and still breaks.
//
// It evaluates nothing. Each target is built once, and the rules read the result
// and the history in it. Two things wait until all targets are done: whether an
// entry of a shared kustomization is dead in all of them (dead.go), and whether
// any of them reads a file (unlisted.go).
//
// A finding is known by its rule and its place, so one that many targets share is
// reported once. Where they word it differently the gravest wins, and then the
// first target, so the report does not depend on which build finished first.
//
// A warning claims that something is wrong, and needs evidence from the build
// itself, such as an unused object with nearly the right name. What may well be
// deliberate is a notice.
package check

import (
	"cmp"
	"hash/maphash"
	"slices"
	"sync"

	"github.com/knit/knit/internal/catalog"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/engine"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/par"
	"github.com/knit/knit/internal/patch"
	"github.com/knit/knit/internal/schema"
	"github.com/knit/knit/internal/secret"
	deploy "github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/workspace"
	"github.com/knit/knit/internal/yaml"
)

// A place is a position that compares equal even if its file was parsed twice.
type place struct {
	path      string
	line, col int32
}

func placeOf(pos diag.Pos) place {
	if pos.File == nil {
		return place{}
	}
	return place{path: pos.File.Path, line: pos.Line, col: pos.Col}
}

func (p place) compare(q place) int {
	return cmp.Or(cmp.Compare(p.path, q.path), cmp.Compare(p.line, q.line), cmp.Compare(p.col, q.col))
}

type findingKey struct {
	place
	rule string
}

type finding struct {
	*diag.Diagnostic
	target int
	// via is the entries that brought the object in, innermost first. The first that
	// is the user's own stands in for a place in a remote base or a chart's output.
	via []diag.Pos
	// caused is set if its target is not in focus, and a named file may be its cause.
	caused bool
}

// A run is one check of several targets.
type run struct {
	Options
	snapshot    *workspace.Snapshot
	settings    *workspace.Settings
	catalog     *catalog.Catalog
	kubeRelease int // the minor version of the clusters, or 0 if it is not known

	baseline *baseline // nil without Since
	chosen   *choice
	all      []*deploy.Target // those in focus, and then the context
	targets  []string         // their names
	outcomes []outcome        // each is written by its target's goroutine

	// What all targets share.
	strays      par.Memo[*engine.Folder, []*stray]
	commands    par.Memo[load.Dir, map[string]bool]
	defined     par.Memo[*tree.Node, *catalog.Definition] // by a definition's spec
	operations  par.Memo[*tree.Node, []patch.Operation]   // by a JSON patch's first document
	texts       par.Memo[textKey, *yaml.Flaw]
	seed        maphash.Seed             // of those
	meantKeys   par.Memo[string, string] // the well-known label that each other one is a slip for, if any
	meantGroups par.Memo[string, meaning]
	stable      func() []schema.GVK

	mu          sync.Mutex
	secretNames []string
	findings    map[findingKey]finding
	uses        map[place]*use
	folders     map[*engine.Folder]bool // the user's own; true if a target that failed reaches it

	digests       map[int]*digest // by target
	deployedPaths map[string]bool

	judges     []*judge        // by target
	included   map[string]bool // the folders that some target has as a base or a component
	elsewhere  map[clusterKind][]*catalog.Definition
	schemaless map[schema.GVK]bool
}

// A target is one build under check. One goroutine owns it.
type target struct {
	*run
	*engine.Result
	index int
	// partial is set if it was built without the plugins and charts that are not enabled.
	partial bool
	owners  map[string]*engine.Folder // by the path of a kustomization or a transformer
	secrets *secret.Finder
	crds    map[groupKind]*object.Object
	indexed *buildIndex
	wanted  map[kindName]bool // by a reference that dangles
}

func (t *target) check() {
	t.owners = ownersOf(t.Folders)
	t.secrets = secret.Of(t.Result)
	t.noteSecretNames()
	t.outcomes[t.index].objects = len(t.Objects)
	t.outcomes[t.index].partial = t.partial
	t.noteFolders(t.Folders, t.partial)
	for _, w := range slices.Concat(t.Warnings, t.Findings) {
		if w.Rule != "" {
			t.add(nil, w)
		}
	}
	t.crds = definitions(t.Objects)
	for _, rule := range Rules() {
		if rule.find != nil {
			rule.find(t)
		}
	}
}

// checkSteps looks at what each step did, and notes the entries that did nothing.
func (t *target) checkSteps() {
	t.tally(t.checkHistory())
}

func (t *target) noteFolders(reached []*engine.Folder, failed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, f := range reached {
		if f.Dir.Volume == reached[0].Dir.Volume {
			t.folders[f] = t.folders[f] || failed
		}
	}
}

// add reports a finding about an object, which may be nil.
func (t *target) add(o *object.Object, d *diag.Diagnostic) {
	if t.isInFocus() && t.wants(d) {
		t.record(t.findingOf(o, d))
	}
}

func (t *target) findingOf(o *object.Object, d *diag.Diagnostic) finding {
	if t.secrets != nil {
		d = t.secrets.ScrubDiagnostic(d)
	}
	f := finding{Diagnostic: d, target: t.index}
	if o != nil {
		f.via = []diag.Pos{o.First().Step.At}
		for _, step := range slices.Backward(o.Includes()) {
			f.via = append(f.via, step.At)
		}
	}
	f.via = append(f.via, t.all[t.index].Pos())
	return f
}

func (t *target) isInFocus() bool { return t.index < len(t.chosen.focus) }

// record keeps a finding, unless a graver one, or an earlier target's, has its place and rule.
// One that has no via is of no one target.
func (r *run) record(f finding) {
	if !r.wants(f.Diagnostic) || f.via != nil && !r.trusts(f) {
		return
	}
	key := findingKey{place: placeOf(f.Pos), rule: f.Rule}
	r.mu.Lock()
	defer r.mu.Unlock()
	old, known := r.findings[key]
	if !known || f.compare(old) < 0 {
		r.findings[key] = f
	}
}

func (f finding) compare(g finding) int {
	return cmp.Or(cmp.Compare(f.Severity, g.Severity), f.target-g.target, cmp.Compare(f.Message, g.Message))
}

// trusts reports whether a target's finding counts. Of one that was built in part, only those of local rules do.
func (r *run) trusts(f finding) bool {
	if f.target >= len(r.chosen.focus) {
		return f.caused
	}
	isLocal := func(rule Rule) bool { return rule.Name == f.Rule && rule.local }
	return !r.outcomes[f.target].partial || slices.ContainsFunc(Rules(), isLocal)
}

// addHere is add for what holds in this build, and perhaps in no other that has the same line.
func (t *target) addHere(o *object.Object, d *diag.Diagnostic) { t.add(o, t.here(d)) }

func (t *target) here(d *diag.Diagnostic) *diag.Diagnostic {
	if len(t.targets) > 1 {
		d = d.WithNote("in the target %s", t.targets[t.index])
	}
	return d
}

func (o Options) wants(d *diag.Diagnostic) bool {
	return (o.Notices || d.Severity != diag.Notice) && !slices.Contains(o.Ignore, d.Rule)
}

// graded returns a warning if the build gives evidence of a fault, and else a notice.
func graded(evident bool, pos diag.Pos, rule, format string, args ...any) *diag.Diagnostic {
	if evident {
		return diag.Warnf(pos, rule, format, args...)
	}
	return diag.Noticef(pos, rule, format, args...)
}

// rejected returns an error: something that Kubernetes will not take.
func rejected(pos diag.Pos, rule, format string, args ...any) *diag.Diagnostic {
	d := diag.Errorf(pos, format, args...)
	d.Rule = rule
	return d
}

// called names an object in a message.
func called(o *object.Object) string { return o.Kind + "/" + o.Name }
