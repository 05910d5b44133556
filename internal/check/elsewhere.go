package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/refs"
	deploy "github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/validate"
)

// A digest is what a target leaves for the judging of references across targets.
type digest struct {
	cluster  string // that it is deployed to; "" for a folder, which may share one with any other
	listings []*listing
	open     []*openReference
	dir      string          // of its own kustomization
	files    map[string]bool // all that it reaches
}

func (t *target) publish(open []*openReference) {
	d := &digest{
		cluster: t.all[t.index].Destination(), listings: t.lookup().listings, open: open, files: map[string]bool{},
	}
	for _, l := range d.listings {
		l.hidden = len(t.all) > 1 && (t.holdsSecret(l.name, l.namespace, l.maker) || t.hidesPorts(l.ports))
	}
	for _, ref := range open {
		ref.hidden = t.holdsSecret(ref.name, ref.namespace)
		ref.hint = t.secrets.Scrub(ref.hint)
	}
	if t.partial {
		d.open = nil // What was left out may well meet them.
	}
	if len(t.Folders) > 0 {
		d.dir = t.Folders[0].Dir.Path
	}
	for _, f := range t.Folders {
		d.files[placeOf(diag.Pos{File: f.File}).path] = true
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.digests[t.index] = d
}

func (t *target) holdsSecret(texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return text != "" && t.secrets.Scrub(text) != text })
}

func (t *target) hidesPorts(ports *tree.Node) bool {
	return slices.ContainsFunc(ports.Elements(), func(port *tree.Node) bool {
		return t.holdsSecret(nameOf(port), port.Get("port").Str(), port.Get("targetPort").Str())
	})
}

// hold returns the finding that addHere would report, for the run to decide on once all targets are built.
func (t *target) hold(o *object.Object, d *diag.Diagnostic) finding { return t.findingOf(o, t.here(d)) }

// openNamespaces returns a reference to each namespace that the build puts something in, and does not declare.
func (t *target) openNamespaces() (open []*openReference) {
	seen := map[string]bool{}
	add := func(o *object.Object, namespace *tree.Node) {
		name := namespace.Str()
		if name == "" || seen[name] {
			return
		}
		seen[name] = true
		if validate.IsPlaceholder(name) || everyClusterHas("Namespace", name) ||
			t.lookup().named[kindName{kind: "Namespace", name: name}] != nil {
			return
		}
		d := diag.Noticef(namespace.Pos, danglingReference, "%s names the namespace %s, which no target declares",
			called(o), t.quote(o, namespace))
		open = append(open, &openReference{
			finding: t.hold(o, d), kinds: []string{"Namespace"}, name: name, declarer: declarerOf(o),
		})
	}
	for _, o := range t.Objects {
		if !o.Cluster {
			add(o, o.Root.Get("metadata", "namespace"))
		}
		for _, subject := range o.Root.Get("subjects").Elements() {
			add(o, subject.Get("namespace"))
		}
		add(o, o.Root.Get("spec", "targetNamespace"))
		add(o, o.Root.Get("spec", "destination", "namespace"))
	}
	for _, ref := range t.lookup().references {
		if !ref.IsBound() && ref.Basis < refs.ByShape {
			add(ref.Referrer, ref.Holder.Get(ref.NamespaceKey()))
		}
	}
	return open
}

// A neighbourhood is the targets that may share a cluster.
type neighbourhood struct {
	*directory
	digests map[int]*digest
	// wanted has the places of the references that name nothing in their own build.
	wanted map[kindName]map[place]bool
	// popular has the objects that several of those name, which are surely there even if no target has them.
	popular        *directory
	built, unbuilt int // of its targets, but for releases
}

// several is how many references must agree before one that differs is taken for a slip.
const several = 3

// neighbourhoods returns those of the run, by cluster.
func (r *run) neighbourhoods() map[string]*neighbourhood {
	clusters := map[string]*neighbourhood{}
	for _, t := range r.all {
		if name := t.Destination(); clusters[name] == nil {
			clusters[name] = &neighbourhood{
				directory: newDirectory(), popular: newDirectory(),
				digests: r.digests, wanted: map[kindName]map[place]bool{},
			}
		}
	}
	for i, t := range r.all {
		n := clusters[t.Destination()]
		d := r.digests[i]
		switch {
		case t.Kind == deploy.Release:
		case d == nil || r.outcomes[i].partial:
			n.unbuilt++
		default:
			n.built++
		}
		if d == nil {
			continue
		}
		for _, l := range d.listings {
			n.add(l)
			// A folder that no app deploys may be applied to any of the clusters.
			if folders := clusters[""]; folders != nil && folders != n {
				folders.add(l)
			}
		}
		for _, ref := range d.open {
			n.want(ref)
		}
	}
	return clusters
}

func (n *neighbourhood) want(ref *openReference) {
	key := kindName{kind: ref.kinds[0], name: ref.name}
	if n.wanted[key] == nil {
		n.wanted[key] = map[place]bool{}
	}
	n.wanted[key][placeOf(ref.Pos)] = true
	if len(n.wanted[key]) == several && !ref.hidden && n.popular.named[key] == nil {
		n.popular.add(&listing{kindName: key, at: ref.Pos})
	}
}

// finishReferences reports the references that no target meets.
func (r *run) finishReferences() {
	clusters := r.neighbourhoods()
	for i, d := range r.digests {
		if i < len(r.chosen.focus) || len(r.chosen.files) > 0 {
			for _, ref := range d.open {
				r.judgeOpen(ref, clusters[d.cluster])
			}
		}
	}
}

func (r *run) judgeOpen(ref *openReference, n *neighbourhood) {
	// Another overlay of the same base is an alternative to this one, and no companion.
	companion := func(l *listing) bool {
		other := n.digests[l.target]
		return l.target == ref.target || other.cluster != "" || !other.files[ref.declarer]
	}
	var met []*listing
	for _, kind := range ref.kinds {
		for _, l := range n.named[kindName{kind: kind, name: ref.name}] {
			if len(met) < maxAlike && ref.reaches(l) && (companion(l) || kind == "Namespace") {
				met = append(met, l)
			}
		}
	}
	if len(met) > 0 {
		parts := slices.Clone(ref.parts)
		for i := range parts {
			parts[i].caused = slices.ContainsFunc(met, r.isOfFocus)
		}
		r.judgeParts(parts, met)
		return
	}
	f := ref.finding
	hint := ref.hint
	if ref.spare != nil && n.wanted[ref.spare.kindName] != nil {
		hint = ""
	}
	if hint == "" && !ref.hidden && (ref.sure || ref.kinds[0] == "Namespace") {
		hint = n.meant(ref, func(l *listing) bool { return companion(l) && !l.hidden })
		if hint != "" && ref.target >= len(r.chosen.focus) {
			// The targets in focus are the cause if the evidence is gone without them.
			f.caused = hint != n.meant(ref, func(l *listing) bool { return companion(l) && !l.hidden && !r.isOfFocus(l) })
		}
	}
	if hint == "" && r.baseline != nil && !ref.hidden && ref.sure {
		hint = r.removedReferent(ref)
		f.caused = hint != ""
	}
	if hint != "" {
		f.Diagnostic = f.WithHelp("%s", hint)
		f.Severity = diag.Warning
	}
	// A map with a kind and a name is often no reference at all, and most namespaces are made outside git.
	if hint != "" || ref.sure && !ref.guess {
		r.record(f)
	}
}

// meant returns the fix for a reference if some target has an object that it seems meant for, or else "".
func (n *neighbourhood) meant(ref *openReference, companion func(*listing) bool) string {
	kind := ref.kinds[0]
	fits := func(l *listing) bool { return ref.reaches(l) && companion(l) }
	if !isShared(kind) {
		// Each app has its own of these, so only an unused one in the very namespace says anything.
		unused := func(l *listing) bool {
			together := kind == "ClusterRole" || l.namespace != "" && l.namespace == ref.namespace
			return fits(l) && together && !l.used && n.wanted[l.kindName] == nil
		}
		if l := n.misspelt(kind, ref.name, unused); l != nil {
			return fmt.Sprintf("did you mean %q, from %s? Nothing refers to it", l.name, l.at.Short())
		}
		return ""
	}
	if l := n.misspelt(kind, ref.name, fits); l != nil {
		return fmt.Sprintf("did you mean %q, from %s?", l.name, l.at.Short())
	}
	alone := len(n.wanted[kindName{kind: kind, name: ref.name}]) == 1
	if l := n.popular.misspelt(kind, ref.name, func(*listing) bool { return alone }); l != nil {
		return fmt.Sprintf("did you mean %q, as at %s and elsewhere?", l.name, l.at.Short())
	}
	if kind == "Namespace" {
		return ""
	}
	if l := n.twin(ref, kind); l != nil && companion(l) &&
		(l.namespace == ref.namespace || isClusterTwin(kind, l.kind)) {
		return fmt.Sprintf("%s has the name, and another kind; write `kind: %s` here", l, l.kind)
	}
	if !isDeclaredOnce(kind) {
		return ""
	}
	anywhere := func(l *listing) bool { return companion(l) && cmp.Or(ref.group, l.group) == l.group }
	if l := n.first(kind, ref.name, anywhere); l != nil {
		return fmt.Sprintf("%s is in the namespace %s, and this looks in %s", l, l.namespace, ref.namespace)
	}
	return n.knowsAll(ref, fits)
}

// knowsAll returns the fix for a reference to a kind that is declared once, if the targets seem to
// declare all of that kind.
func (n *neighbourhood) knowsAll(ref *openReference, fits func(*listing) bool) string {
	kind := ref.kinds[0]
	all := n.byKind[kind]
	all = slices.DeleteFunc(slices.Clone(all[:min(len(all), 4*maxAlike)]), func(l *listing) bool { return !fits(l) })
	// A target that is not built may have it, and so may a chart.
	if len(all) == 0 || n.unbuilt*10 > n.built ||
		ref.guess && len(n.wanted[kindName{kind: kind, name: ref.name}]) >= several {
		return ""
	}
	if i := slices.IndexFunc(all, func(l *listing) bool { return hasWordsOf(ref.name, l.name) }); i >= 0 {
		return fmt.Sprintf("did you mean %q, from %s?", all[i].name, all[i].at.Short())
	}
	var names []string
	inUse := false
	for _, l := range all {
		names = append(names, l.name)
		inUse = inUse || len(n.wanted[l.kindName]) >= several
	}
	if inUse && n.unbuilt == 0 && len(n.wanted[kindName{kind: kind, name: ref.name}]) == 1 {
		return "nothing else names it, and the targets declare " + diag.Choices(names)
	}
	return ""
}

func isClusterTwin(a, b string) bool { return a == "Cluster"+b || b == "Cluster"+a }

// isDeclaredOnce reports whether a cluster has few of a kind, which one team declares and all others name.
func isDeclaredOnce(kind string) bool {
	switch kind {
	case "Gateway", "AppProject", "ClusterIssuer", "ClusterSecretStore", "Middleware",
		"Kustomization", "HelmRepository", "GitRepository":
		return true
	}
	return false
}
