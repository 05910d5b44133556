package check

// This file chooses the schema that each object is held to. For a custom resource it is
// the first of: the definition in its own build, or in its cluster's other apps; one in
// the sources that the user names; one in another target, or anywhere in the checkout;
// the names and types that knit ships. The last three, and a catalog's JSON schemas, may not
// be what the cluster runs, so they give warnings, and an object need only fit one of several.

import (
	"iter"
	"slices"
	"strings"

	"github.com/knit/knit/internal/builtin"
	"github.com/knit/knit/internal/catalog"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/par"
	"github.com/knit/knit/internal/schema"
	deploy "github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/validate"
)

type groupKind struct{ group, kind string }

// definitions returns the CustomResourceDefinitions among objects, by what they define.
func definitions(objects []*object.Object) map[groupKind]*object.Object {
	crds := map[groupKind]*object.Object{}
	for _, o := range objects {
		if o.GVK == schema.NewGVK("apiextensions.k8s.io/v1", "CustomResourceDefinition") {
			spec := o.Root.Get("spec")
			crds[groupKind{group: spec.Get("group").Str(), kind: spec.Get("names", "kind").Str()}] = o
		}
	}
	return crds
}

// define returns what a definition of a build says, or nil. Overlays that leave its spec alone share the answer.
func (r *run) define(crd *object.Object) *catalog.Definition {
	if crd == nil {
		return nil
	}
	d, _ := r.defined.Get(crd.Root.Get("spec"), func() (*catalog.Definition, error) {
		return catalog.Define(crd.Root), nil
	})
	return d
}

// checkValidity judges the objects whose schemas the target knows by itself, and leaves the rest to finishValidity.
func (t *target) checkValidity() {
	j := newJudge(t)
	if t.isInFocus() {
		for _, o := range t.Objects {
			j.judgeAlone(o)
		}
	}
	bases := t.Folders
	if t.all[t.index].Kind != deploy.App && len(bases) > 0 {
		bases = bases[1:]
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.judges[t.index] = j
	for _, f := range bases {
		t.included[f.Dir.String()] = true
	}
}

func (j *judge) judgeAlone(o *object.Object) {
	version := o.Root.Get("apiVersion").Str()
	switch crd := j.define(j.crds[groupKind{group: o.Group, kind: o.Kind}]); {
	case version == "":
		j.hold(o, rejected(o.Pos(), unknownKind, "%s has no `apiVersion`", called(o)).
			WithHelp("add one; `kubectl api-resources` lists them"))
	case version == builtin.APIVersion || validate.IsPlaceholder(version) || validate.IsPlaceholder(o.Kind):
	case crd != nil:
		j.judgeBy(o, crd, diag.Error)
	case isCustom(o.Group):
		j.waiting = append(j.waiting, o)
	default:
		j.checkServed(o)
		j.report(o, validate.Builtin(o.GVK), diag.Error)
	}
}

// isCustom is false of a group with no dot, which no definition can have.
func isCustom(group string) bool { return !schema.IsBuiltin(group) && strings.Contains(group, ".") }

// A clusterKind is a kind in one cluster or, if that is "", in any target.
type clusterKind struct {
	cluster string
	groupKind
}

// finishValidity judges the custom resources whose definitions are elsewhere, and reports what all judges hold.
func (r *run) finishValidity() {
	r.elsewhere = map[clusterKind][]*catalog.Definition{}
	for _, j := range r.judges {
		if j != nil {
			j.publishDefinitions()
		}
	}
	judges := slices.Concat(r.focusJudges(), r.judgesOfDefined())
	par.Each(len(judges), func(i int) {
		j := judges[i]
		for _, o := range j.waiting {
			j.judgeCustom(o)
		}
		j.release()
	})
}

func (j *judge) publishDefinitions() {
	for kind, crd := range j.crds {
		d := j.define(crd)
		for _, cluster := range []string{"", j.all[j.index].Destination()} {
			key := clusterKind{cluster: cluster, groupKind: kind}
			if d != nil && !slices.Contains(j.elsewhere[key], d) {
				j.elsewhere[key] = append(j.elsewhere[key], d)
			}
		}
	}
}

// focusJudges returns those of the targets in focus that were built.
func (r *run) focusJudges() []*judge {
	return slices.DeleteFunc(slices.Clone(r.judges[:len(r.chosen.focus)]), func(j *judge) bool { return j == nil })
}

func (j *judge) judgeCustom(o *object.Object) {
	key := clusterKind{cluster: j.all[j.index].Destination(), groupKind: groupKind{group: o.Group, kind: o.Kind}}
	if own := j.elsewhere[key]; key.cluster != "" && len(own) > 0 {
		j.judgeBy(o, bestFit(o, slices.Values(own)), diag.Error)
		return
	}
	named, err := j.catalog.Named(o.GVK)
	if err != nil {
		j.noteTrouble(err)
	}
	if named != nil {
		// A public catalog is often behind the cluster, and knows nothing of forks.
		severity := diag.Error
		if named.IsJSONSchema {
			severity = diag.Warning
		}
		j.judgeBy(o, named, severity)
	} else if nearest := bestFit(o, j.candidates(o)); nearest != nil {
		j.judgeBy(o, nearest, diag.Warning)
	} else {
		j.judgeUndefined(o)
	}
}

// judgeUndefined judges a custom resource for which no definition is found.
func (j *judge) judgeUndefined(o *object.Object) {
	shape := validate.Shipped(o.GVK)
	j.report(o, shape, diag.Warning)
	if shape != nil {
		return
	}
	j.noteSchemaless(o.GVK)
	if o.Group == "argoproj.io" {
		j.judgeArgoType(o)
	}
	if j.Notices && hasSpec(o) {
		j.oldBooleans(o)
	}
}

// judgeArgoType reports a slip in one of Argo CD's types. Their group has the kinds of other projects too.
func (j *judge) judgeArgoType(o *object.Object) {
	only := schema.GVK{Group: o.Group, Version: "v1alpha1", Kind: o.Kind}
	if schema.CustomTypeOf(only) != "" {
		j.hold(o, diag.Warnf(o.Root.Get("apiVersion").Pos, unknownKind, "%s has no kind %s", o.APIVersion(), o.Kind).
			WithHelp("did you mean `apiVersion: %s`?", only.APIVersion()))
	} else if meant := diag.Misspelt(o.Kind, []string{"Application", "ApplicationSet", "AppProject"}); meant != "" {
		j.hold(o, diag.Warnf(o.Root.Get("kind").Pos, unknownKind, "%s has no kind %s", o.Group, o.Kind).
			WithHelp("did you mean %q?", meant))
	}
}

// candidates yields the definitions of an object's kind in the other targets, and then in the checkout.
func (r *run) candidates(o *object.Object) iter.Seq[*catalog.Definition] {
	return func(yield func(*catalog.Definition) bool) {
		for _, d := range r.elsewhere[clusterKind{groupKind: groupKind{group: o.Group, kind: o.Kind}}] {
			if !yield(d) {
				return
			}
		}
		r.catalog.InCheckout(catalog.Kind{Group: o.Group, Kind: o.Kind})(yield)
	}
}

// bestFit returns the first definition that finds the fewest flaws in an object, or nil.
func bestFit(o *object.Object, candidates iter.Seq[*catalog.Definition]) *catalog.Definition {
	var best *catalog.Definition
	fewest := -1
	for d := range candidates {
		if !d.Serves(o.Version) {
			if best == nil {
				best = d
			}
			continue
		}
		if flaws := len(validate.Object(o.Root, d.Shape(o.Version))); fewest < 0 || flaws < fewest {
			best = d
			fewest = flaws
		}
		if fewest == 0 {
			break
		}
	}
	return best
}

// judgeBy holds a custom resource to a definition.
func (j *judge) judgeBy(o *object.Object, d *catalog.Definition, severity diag.Severity) {
	j.scopes[groupKind{group: o.Group, kind: o.Kind}] = d.Scope
	if !d.Serves(o.Version) {
		const format = "the definition of %s, at %s, does not serve the version %s"
		unserved := rejected(o.Root.Get("apiVersion").Pos, unknownKind, format, o.Kind, d.At.Short(), o.Version)
		unserved.Severity = severity
		j.hold(o, unserved.WithHelp("it serves %s", diag.Choices(d.Served)))
	}
	first := len(j.held)
	j.report(o, d.Shape(o.Version), severity)
	if severity == diag.Error {
		return
	}
	for i := first; i < len(j.held); i++ {
		const note = "the cluster may have another schema than the one at"
		j.held[i].Diagnostic = j.held[i].WithNoteAt(d.At.WholeLine(), note)
	}
}

// oldBooleans reports the words that kubectl would read as booleans, where no schema says what is wanted.
func (j *judge) oldBooleans(o *object.Object) {
	walk(o.Root, func(at spot) bool {
		if value, old := tree.OldBool(at.Text); old && !at.Quoted && len(at.Text) > 1 {
			const message = "this word is printed as a string, where kubectl would read the file's as a boolean"
			j.hold(o, diag.Noticef(at.Pos, oldBoolean, message).WithHelp("write %t, or put it in quotes", value))
		}
		return len(at.route) != 1 || at.key != "metadata" && at.key != "status" && at.key != "sops"
	})
}

func (r *run) noteSchemaless(t schema.GVK) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.schemaless[t] = true
}
