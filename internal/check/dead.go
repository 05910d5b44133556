package check

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/knit/knit/internal/builtin"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/patch"
	"github.com/knit/knit/internal/tree"
)

// A use is what one entry has done in all the targets so far.
type use struct {
	matched, changed bool
	// Until it has done both, its first step in the first target.
	step   *object.Step
	target int
}

// tally notes what each patch, image entry and replacement did. idle is the revisions that equal the one before.
func (t *target) tally(idle map[*object.Object]bool) {
	unchanged := map[*object.Step]int{}
	for rev := range idle {
		unchanged[rev.Step]++
	}
	layers, seen := []*object.Layer{t.Layer}, map[*object.Layer]bool{nil: true}
	for i := 0; i < len(layers); i++ {
		for _, step := range layers[i].Steps {
			switch {
			case !seen[step.Base]:
				layers, seen[step.Base] = append(layers, step.Base), true
			case step.Op == object.OpPatch:
				// A deleted object leaves no revision, so it counts as changed.
				t.noteUse(step, step.Changed > unchanged[step] || step.Matched > 0 && t.isAssertion(step))
			case step.Op == object.OpImages || step.Op == object.OpReplacements:
				t.noteUse(step, step.Matched > 0)
			}
		}
	}
}

func (r *run) isAssertion(step *object.Step) bool {
	return step.JSONPatch != nil && !slices.ContainsFunc(r.operationsOf(step), func(op patch.Operation) bool { return op.Op != "test" })
}

func (t *target) noteUse(step *object.Step, changed bool) {
	at := placeOf(step.At)
	t.mu.Lock()
	defer t.mu.Unlock()
	u := t.uses[at]
	if u == nil {
		u = &use{target: len(t.targets)}
		t.uses[at] = u
	}
	if u.matched, u.changed = u.matched || step.Matched > 0, u.changed || changed; u.changed {
		u.step = nil
	} else if t.index < u.target {
		u.step, u.target = step, t.index
	}
}

// The search for a near miss looks at every object, so in a large layer only a file's first dead entries get one.
const largeLayer, maxSearches = 256, 16

// reportDead reports the user's entries that did nothing in any target.
func (r *run) reportDead(own map[string]bool) {
	// What a component does depends on who includes it, and a target that failed has not said.
	unsure, components := map[string]bool{}, map[string]bool{}
	for f, failed := range r.folders {
		for _, e := range f.Reads() {
			if f.Config.IsComponent() {
				components[e.String()], unsure[e.String()] = true, unsure[e.String()] || failed
			}
		}
	}
	searched := map[string]int{}
	for _, at := range slices.SortedFunc(maps.Keys(r.uses), place.compare) {
		u := r.uses[at]
		if u.changed || !own[at.path] || unsure[at.path] {
			continue
		}
		offered := u.step.Offered
		if len(offered) > largeLayer {
			if searched[at.path]++; searched[at.path] > maxSearches {
				offered = nil
			}
		}
		var d *diag.Diagnostic
		switch {
		case u.matched:
			d = diag.Noticef(u.step.At, idlePatch, "this patch changes nothing").WithHelp("remove it, unless it is there to pin what the base says today")
		case u.step.Op == object.OpImages:
			d = deadImage(u.step, offered, components[at.path])
		default:
			d = deadTarget(u.step, offered, components[at.path])
		}
		r.record(finding{Diagnostic: d})
	}
}

// deadTarget words a selector that matches nothing. Without a near miss, one in a component
// may be for its other users, and one for a whole kind may be for objects to come.
func deadTarget(step *object.Step, offered []*object.Object, inComponent bool) *diag.Diagnostic {
	what, sel := "the target of this patch", step.Selector
	if step.Op == object.OpReplacements {
		what = "this target of a replacement"
	}
	m := nearestMiss(step, offered)
	at := map[string]object.Pattern{"name": sel.Name, "kind": sel.Kind, "group": sel.Group, "version": sel.Version, "namespace": sel.Namespace}[m.part].At
	specific := sel.Name.Text != "" || len(sel.Labels)+len(sel.Annotations) > 0
	return graded(m.near || specific && !inComponent, at.Or(sel.At).Or(step.At), unmatchedTarget, "%s matches no object", what).WithHelp("%s", m.hint)
}

// A miss is how close a selector comes to an object.
type miss struct {
	part string // of the selector, which has to change
	hint string
	near bool // the object seems to be the one meant
}

func nearestMiss(step *object.Step, offered []*object.Object) miss {
	sel, named := step.Selector, map[string]*object.Object{}
	var names []string
	var best miss
	for _, o := range offered {
		parts, has := differences(sel, o)
		switch {
		case len(parts) == 0:
			return miss{hint: fmt.Sprintf("%s fits `select`; see `reject`, or remove the entry", from(o))}
		case len(parts) == 1 && parts[0] == "name":
			for p := range o.Pasts() {
				named[p.Name] = o
			}
			names, named[o.Name] = append(names, o.Name), o
		case best.near:
		case len(parts) == 1 && (parts[0] != "kind" || sel.Name.Text != "" || misspelt(sel.Kind.Text, []string{o.Kind}) != ""):
			// Labels are there to choose some objects and not others.
			if near := sel.Name.Text != "" || sel.Kind.Text != "" && parts[0] != "labels" && parts[0] != "namespace"; near || best.hint == "" {
				best = miss{parts[0], from(o) + " differs only in " + has[0], near}
			}
		case best.hint == "" && sel.Name.Text != "" && parts[0] != "name" && parts[0] != "kind":
			best = miss{parts[0], from(o) + " differs in " + strings.Join(has, ", and in "), false}
		}
	}
	if best.near {
		return best
	}
	return cmp.Or(missedName(step, names, named), best, miss{hint: "remove the entry, or add the object to this kustomization; it cannot reach those of one that includes it"})
}

// missedName chooses among the objects that differ from a selector in name alone. named has their earlier names too.
func missedName(step *object.Step, names []string, named map[string]*object.Object) miss {
	sel := step.Selector
	if o := named[sel.Name.Text]; o != nil {
		return miss{"name", from(o) + " had that name for a while, and a target is compared with the first name and the current one", true}
	}
	if slices.ContainsFunc(step.Layer.Steps[step.Seq:], func(s *object.Step) bool { return s.Op == object.OpPrefix || s.Op == object.OpSuffix }) {
		if i := slices.IndexFunc(names, func(name string) bool { return strings.Contains(sel.Name.Text, name) }); i >= 0 {
			return miss{"name", fmt.Sprintf("did you mean %q? `namePrefix` and `nameSuffix` apply after this step", names[i]), true}
		}
	}
	if name := diag.Nearest(sel.Name.Text, names); name != "" {
		return miss{"name", from(named[name]) + " differs only in name: " + name, misspelt(sel.Name.Text, []string{name}) != ""}
	}
	if len(names) > 0 && sel.Kind.Text != "" {
		return miss{"name", "remove the entry, or name one of these: " + someOf(names), false}
	}
	return miss{}
}

func from(o *object.Object) string { return called(o) + ", from " + o.Pos().Short() + "," }

// differences returns the parts of a selector that an object fails, and what the object has there.
func differences(sel *object.Selector, o *object.Object) (parts, has []string) {
	first := cmp.Or(o.Original, &object.Past{Name: o.Name, Space: o.Space()})
	for _, part := range [...]struct {
		key, has string
		fits     bool
	}{
		{"name", o.Name, sel.Name.Matches(o.Name) || sel.Name.Matches(first.Name)},
		{"kind", o.Kind, sel.Kind.Matches(o.Kind)},
		{"group", cmp.Or(o.Group, "it has none"), sel.Group.Matches(o.Group)},
		{"version", o.Version, sel.Version.Matches(o.Version)},
		{"namespace", cmp.Or(o.Namespace, "it has none at this step"), sel.Namespace.Matches(o.Space()) || sel.Namespace.Matches(first.Space)},
		{"labels", "it lacks the labels or annotations at this step", sel.MatchesLabels(o)},
	} {
		if !part.fits {
			parts, has = append(parts, part.key), append(has, part.key+": "+part.has)
		}
	}
	return parts, has
}

func someOf(names []string) string {
	if names = slices.Compact(slices.Sorted(slices.Values(names))); len(names) > 5 {
		names = append(names[:5], "...")
	}
	return strings.Join(names, ", ")
}

// deadImage words an entry of `images` that matches nothing.
func deadImage(step *object.Step, offered []*object.Object, inComponent bool) *diag.Diagnostic {
	hint := nearestImage(step, offered)
	return graded(hint != "" || !inComponent, step.Image.Pos.Or(step.At), unmatchedImage, "this entry matches no image").
		WithHelp("%s", cmp.Or(hint, "remove the entry, or correct its name"))
}

// nearestImage returns the fix if an object has, or was written with, the image that seems meant, or else "".
func nearestImage(step *object.Step, offered []*object.Object) string {
	name := step.Image.Text
	last, seen := path.Base(builtin.SplitImage(name).Name), map[string]bool{}
	var elsewhere, near, renamed string
	for _, o := range offered {
		eachImage(o, func(image *tree.Node, reached bool) {
			switch text := image.Text; {
			case !reached && text == name:
				elsewhere = cmp.Or(elsewhere, fmt.Sprintf("it is at %s, outside any list of containers; declare that field under `images` in `configurations`", image.Pos.Short()))
			case !reached || seen[text] || near != "":
			case path.Base(text) == last || text == step.NewImage.Text || misspelt(name, []string{text}) != "":
				near = fmt.Sprintf("did you mean %s, from %s? The name must be whole, with its registry, and as earlier entries left it", newQuoter(step.Layer, offered)(o, image), image.Pos.Short())
			default:
				seen[text] = true
			}
		})
	}
	for _, o := range offered {
		eachImage(o.First(), func(image *tree.Node, reached bool) {
			if reached && image.Text == name {
				renamed = cmp.Or(renamed, fmt.Sprintf("an earlier step has changed the one at %s; write the name that it has by now", image.Pos.Short()))
			}
		})
	}
	return cmp.Or(elsewhere, near, renamed)
}

// eachImage visits what looks like an image, without its tag. reached is whether it is in a list of containers.
func eachImage(o *object.Object, visit func(image *tree.Node, reached bool)) {
	walk(o.Root, func(at spot) bool {
		if at.Kind == tree.String && (at.key == "image" || strings.ContainsAny(at.Text, ":@")) {
			if image := untagged(at.Node); at.key == "image" || image != at.Node {
				visit(image, at.key == "image" && strings.HasSuffix(strings.ToLower(at.parent), "containers"))
			}
		}
		return hasSpec(o)
	})
}

func untagged(image *tree.Node) *tree.Node {
	return image.WithString(builtin.SplitImage(image.Text).Name, image.Pos)
}
