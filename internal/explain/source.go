package explain

import (
	"slices"
	"strings"

	"github.com/knit/knit/internal/builtin"
	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/yaml"
)

// sources returns the values that a replacement or vars copied into a scalar.
// known is false if there is one that cannot be found, as when its object has been deleted since.
func (x *explainer) sources(v *version) (found []*version, known bool) {
	switch {
	case !v.node.IsScalar():
	case v.Step.Op == object.OpReplacements:
		return x.replacementSources(v)
	case v.Step.Op == object.OpVars && v.prev != nil:
		return x.varSources(v)
	}
	return nil, true
}

// A reading is one run of a replacement, on the way that one object came.
type reading struct {
	history     *history
	step        *object.Step
	replacement *config.Replacement
}

// replacementSources reads the entry that the step points at. A step does not
// record what it read, and an entry may have been patched before it ran, so a
// source counts only if its value is really there.
func (x *explainer) replacementSources(v *version) (found []*version, known bool) {
	for _, r := range x.replacementsAt(v.Step.At) {
		for _, t := range r.Targets {
			// `create` takes the key of a new item from the path.
			known = known || slices.ContainsFunc(t.FieldPaths, func(path config.String) bool {
				return strings.Contains(path.Text, "["+v.field.key+"="+v.node.Text+"]")
			})
		}
		if r.Source == nil {
			known = known || r.SourceValue != nil && strings.Contains(v.node.Text, r.SourceValue.Text)
			continue
		}
		key := reading{v.history, v.Step, r}
		source, read := x.readings[key]
		if !read {
			source = x.sourceOf(v, r.Source)
			x.readings[key] = source
		}
		if source != nil && !source.node.IsScalar() {
			source = source.history.first(v.node) // A map or a list is copied with its positions.
		}
		if source == nil {
			continue
		}
		text, o := source.node.Text, r.Source.Options
		if pieces := strings.Split(text, o.Delimiter); o.Delimiter != "" && o.Index >= 0 && o.Index < len(pieces) {
			text = pieces[o.Index]
		}
		if strings.Contains(v.node.Text, text) && source != v {
			found, known = append(found, source), true
		}
	}
	return found, known
}

// replacementsAt returns the replacements that have a target at a position. With YAML anchors there can be several.
func (x *explainer) replacementsAt(at diag.Pos) []*config.Replacement {
	if at.File == nil || x.replacements[at.File] != nil {
		return x.replacements[at.File][at]
	}
	byTarget := map[diag.Pos][]*config.Replacement{}
	var visit func(nodes ...*tree.Node)
	visit = func(nodes ...*tree.Node) {
		for _, n := range nodes {
			var r config.Replacement
			if n.Is(tree.String) && strings.Contains(n.Text, "targets") && strings.ContainsAny(n.Text, "\n{") {
				if docs, err := yaml.ParseInline(n.Text, n.Pos); err == nil {
					visit(slices.DeleteFunc(docs, (*tree.Node).IsScalar)...) // a plugin's inline configuration
				}
			} else if n.Get("targets") != nil && config.DecodeLeniently(n, &r) == nil {
				for _, t := range r.Targets {
					byTarget[t.At] = append(byTarget[t.At], &r)
				}
			}
			for i := range n.Len() {
				visit(n.Child(i))
			}
		}
	}
	docs, _ := yaml.Parse(at.File) // Without them the source is unknown.
	visit(docs...)
	x.replacements[at.File] = byTarget
	return byTarget[at]
}

// sourceOf finds the field that a replacement read, among the objects of its layer as they stood then.
func (x *explainer) sourceOf(v *version, source *config.Source) *version {
	step, candidates := v.Step, x.result.All
	if source.Name.Text != "" {
		candidates = x.named(source.Name.Text)
	}
	route, _ := routeTo(v.history.object, step.Layer)
	var then, now []*object.Object
	for _, o := range candidates {
		if theirs, inside := routeTo(o, step.Layer); !inside || !slices.Equal(route, theirs) {
			continue
		}
		for rev := range o.History() {
			if rev.Step.Layer == step.Layer && rev.Step.Seq < step.Seq {
				then, now = append(then, rev), append(now, o)
				break
			}
		}
	}
	slots := object.NewSet(step.Layer, nil, then).Find(source.Object(), true)
	if len(slots) != 1 {
		return nil
	}
	return x.lookup(now[slots[0]], then[slots[0]], tree.SplitPath(source.FieldPath.Text))
}

// routeTo returns the includes by which an object came up from a layer, and whether it was ever in that layer.
func routeTo(o *object.Object, layer *object.Layer) (route []*object.Step, inside bool) {
	for rev := range o.History() {
		if rev.Step.Layer == layer {
			return route, true
		}
		if rev.Step.Op == object.OpInclude {
			route = append(route, rev.Step)
		}
	}
	return route, false
}

func (x *explainer) varSources(v *version) (found []*version, known bool) {
	if x.vars == nil {
		x.vars = x.readVars()
	}
	for _, after := range strings.Split(v.prev.node.Str(), "$(")[1:] {
		name, _, _ := strings.Cut(after, ")")
		if read := x.vars[name]; read != nil {
			source := read()
			if source == nil {
				return found, false
			}
			if source.node.IsScalar() && !slices.Contains(found, source) {
				found = append(found, source)
			}
		}
	}
	return found, true
}

// readVars returns how to find the value of each var.
func (x *explainer) readVars() map[string]func() *version {
	paths := map[string]string{}
	for _, f := range x.result.Folders {
		for _, v := range f.Config.Vars {
			paths[v.Name.Text] = v.FieldRef.FieldPath.Text
		}
	}
	vars := map[string]func() *version{}
	for _, o := range x.result.All {
		for _, name := range o.Vars {
			vars[name] = func() *version {
				rev := o // Vars are read before any is substituted.
				for before := range o.History() {
					if before.Step.Op == object.OpVars && before.Prev.Root != before.Root {
						rev = before.Prev
					}
				}
				return x.lookup(o, rev, builtin.VarPath(paths[name]))
			}
		}
	}
	return vars
}

// lookup returns what a source's path, by default the name, leads to in one revision of an object.
func (x *explainer) lookup(o, rev *object.Object, segments []string) *version {
	if segments = slices.DeleteFunc(segments, func(s string) bool { return s == "" }); len(segments) == 0 {
		segments = []string{"metadata", "name"}
	}
	h := x.history(o)
	age := h.ageOf(rev)
	v := h.root.at(age)
	for _, segment := range segments {
		i := v.node.Index(segment)
		for j, item := range slices.Backward(v.node.Items) {
			if picks(segment, item, j, len(v.node.Items)) {
				i = j
			}
		}
		if i < 0 {
			return nil
		}
		v = v.children[i].at(age)
	}
	return v
}
