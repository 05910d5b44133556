package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/schema"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/yaml"
)

// oldName returns the renamed object that a field which is no reference seems to
// name: by its whole value, or a Service by a host name in it.
func (x *explainer) oldName(f *field) *OldName {
	v, referrer := f.now, f.now.history.object
	if !v.node.Is(tree.String) || x.masks(v) || !f.mayName() {
		return nil
	}
	text := v.node.Text
	if o := x.renamed(referrer, text, ""); o != nil {
		// A hash is added after replacements have run, so only a rule can follow it.
		if o.Hashed || !schema.IsBuiltin(referrer.Group) {
			return &OldName{text, x.id(o), "if it means that object, list a file with this under `configurations`:\n" + nameReference(f, o)}
		}
		return &OldName{text, x.id(o), "if it means that object, add this to " + x.result.Root.File.Path + ":\n" + x.replacement(f, o)}
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("/:@=,", r) }) {
		host, _, _ := strings.Cut(word, ".")
		if o := x.renamed(referrer, host, "Service"); o != nil && !strings.ContainsAny(text, " \n") {
			return &OldName{host, x.id(o), "if it means that Service, copy its name in with a replacement, whose `delimiter` and `index` choose a piece of the value"}
		}
	}
	return nil
}

// mayName is false for the fields that share an object's name by mere habit.
func (f *field) mayName() bool {
	if schema.IsBuiltin(f.now.Group) && (f.key == "name" || f.key == "image" || f.key == "subPath" || f.key == "mountPath") {
		return false
	}
	for p := f; p.parent != nil; p = p.parent {
		switch p.key {
		case "labels", "matchLabels", "matchExpressions", "selector", "apiVersion", "kind":
			return false
		case "name", "namespace":
			if p.parent.key == "metadata" || p.parent.item && (p.parent.parent.key == "containers" || p.parent.parent.key == "volumes") {
				return false
			}
		}
	}
	return true
}

// renamed returns the other object that once had a name, unless one has it still.
// Of several, it is the one that came through most of the same bases, unless that is deleted.
func (x *explainer) renamed(referrer *object.Object, name, kind string) (best *object.Object) {
	most := -1
	for _, o := range x.named(name) {
		if kind != "" && o.Kind != kind || o == referrer {
			continue
		}
		if o.Name == name {
			return nil
		}
		mine, theirs, shared := referrer.Includes(), o.Includes(), 0
		for shared < min(len(mine), len(theirs)) && mine[shared] == theirs[shared] {
			shared++
		}
		if shared > most {
			best, most = o, shared
		}
	}
	if x.deletions[best] != nil {
		return nil
	}
	return best
}

// nameReference returns the rule that would make a field a reference to objects like o.
func nameReference(f *field, o *object.Object) string {
	var keys []string
	for p := f; p.parent != nil; p = p.parent {
		if !p.item {
			keys = append(keys, strings.ReplaceAll(p.key, "/", `\/`))
		}
	}
	slices.Reverse(keys)
	return fmt.Sprintf("nameReference:\n- kind: %s\n  fieldSpecs:\n  - kind: %s\n    path: %s",
		scalar(o.Kind), scalar(f.now.Kind), scalar(strings.Join(keys, "/")))
}

// replacement returns the entry that would copy o's name into a field.
func (x *explainer) replacement(f *field, o *object.Object) string {
	selector := func(o *object.Object) string {
		o = asLeftBy(o, x.result.Layer) // It has no hash yet.
		text := "{kind: " + scalar(o.Kind) + ", name: " + scalar(o.Name)
		if o.Namespace != "" {
			text += ", namespace: " + scalar(o.Namespace)
		}
		return text + "}"
	}
	return fmt.Sprintf("replacements:\n- source: %s\n  targets:\n  - select: %s\n    fieldPaths:\n    - %s",
		selector(o), selector(f.now.history.object), scalar(x.path(f)))
}

// scalar spells a string in YAML.
func scalar(text string) string {
	if yaml.NeedsQuotes(text) {
		return string(yaml.AppendJSON(nil, &tree.Node{Kind: tree.String, Text: text}))
	}
	return text
}
