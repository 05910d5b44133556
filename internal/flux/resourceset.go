package flux

// A ResourceSet of Flux Operator is an app whose source is its own templates. The operator prints each
// template as YAML, fills in the text once for each input (inputs.go), and parses what comes out. So, as in
// substitution, a value may be of any type or shape, and the result is laid over the template for its positions.

import (
	"context"
	"regexp"
	"slices"
	"sync"

	"github.com/knit/knit/internal/argocd/template"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/yaml"
)

// A resourceSet is a ResourceSet while its target is made.
type resourceSet struct {
	object  *object.Object
	cluster target.Cluster
	target  *target.Target
}

func (c *controller) resourceSet(o *object.Object, cluster target.Cluster) *target.Target {
	t := &target.Target{
		Kind:       target.App,
		ID:         "resourceset/" + namespaceOf(o) + "/" + o.Name,
		Type:       "ResourceSet",
		Object:     o,
		Settings:   settingsOf(o),
		Deployment: setDeploymentOf(o),
	}
	t.SetFailure(resourceSet{object: o, cluster: cluster, target: t}.resolve())
	if t.NotRendered != nil {
		t.Watched = c.templatedPaths(o)
	}
	return t
}

// resolve gives the target its source and its steps.
func (s resourceSet) resolve() error {
	inputs, err := s.inputs()
	if err != nil {
		return err
	}
	completed := &completion{cluster: s.cluster}
	roots, err := s.objects(inputs, completed)
	if err != nil {
		return err
	}
	completed.addTo(s.target)
	makeWith := func(others *tree.Node) ([]*tree.Node, error) {
		return s.objects(others.Items, &completion{cluster: s.cluster})
	}
	at := s.object.Pos()
	s.target.Settings += setting(tree.NewList(at, roots...))
	s.target.Sources = []target.Source{{
		At:   at,
		Make: func(context.Context) ([]*tree.Node, error) { return roots, nil },
		// Like a chart, a template may cut up or encode a secret input.
		Values:   tree.NewList(at, inputs...),
		MakeWith: makeWith,
		Op:       object.OpTemplate,
		Opaque:   true,
	}}
	if common := specOf(s.object).Get("commonMetadata"); !common.IsNil() {
		s.target.Steps = []target.Step{commonMetadata(common)}
	}
	return nil
}

// objects returns what the operator applies for some inputs.
func (s resourceSet) objects(inputs []*tree.Node, c *completion) ([]*tree.Node, error) {
	roots, err := expandSet(s.object, inputs)
	if err != nil {
		return nil, err
	}
	return c.complete(roots)
}

// stepsOf returns the parts of a set that hold templates: its `spec`, and then its steps.
func stepsOf(set *object.Object) []*tree.Node {
	return append([]*tree.Node{specOf(set)}, specOf(set).Get("steps").Elements()...)
}

// templatesOf returns those of some steps, in the order of precedence. Each is one object, or the text of several.
func templatesOf(steps ...*tree.Node) []*tree.Node {
	var templates []*tree.Node
	for _, step := range steps {
		templates = append(templates, step.Get("resources").Elements()...)
		if text := step.Get("resourcesTemplate"); text.Is(tree.String) {
			templates = append(templates, text)
		}
	}
	return templates
}

// textOf returns what the operator fills in for a template.
func textOf(source *tree.Node) (string, error) {
	if source.Is(tree.String) {
		return source.Text, nil
	}
	printed, err := yaml.Marshal(source)
	return template.Unfold(string(printed)), err
}

// expandSet returns the objects that the templates of a set make of some inputs.
func expandSet(set *object.Object, inputs []*tree.Node) ([]*tree.Node, error) {
	steps := stepsOf(set)
	if len(steps) > 1 && len(templatesOf(steps[0])) > 0 {
		const fault = "a ResourceSet with `steps` has no `resources` or `resourcesTemplate` beside them"
		return nil, diag.Errorf(steps[1].Pos, fault).WithHelp("move those into a step")
	}
	renderer := template.NewResourceSetRenderer()
	var roots []*tree.Node
	earlier := map[object.ID]*tree.Node{}
	for _, step := range steps {
		made, err := expandStep(step, inputs, renderer)
		if err != nil {
			return nil, err
		}
		for _, root := range made {
			id := object.IDOf(root)
			if other := earlier[id]; other != nil {
				return nil, diag.Errorf(root.Pos, "two steps make this %s, which Flux Operator refuses", id.Kind).
					WithNoteAt(other.Pos, "the other is at")
			}
			earlier[id] = root
		}
		roots = append(roots, made...)
	}
	return roots, nil
}

// expandStep is expandSet for one step. Of two objects with one identity, it keeps the first.
func expandStep(step *tree.Node, inputs []*tree.Node, renderer *template.Renderer) ([]*tree.Node, error) {
	var roots []*tree.Node
	seen := map[object.ID]bool{}
	for _, source := range templatesOf(step) {
		text, err := textOf(source)
		if err != nil {
			return nil, err
		}
		for _, input := range inputs {
			made, err := fillIn(source, text, renderer.With(input))
			if err != nil && target.ReasonOf(err) == nil && input.Len() > 0 {
				err = diag.NoteAt(err, input.Pos, "with the input at")
			}
			if err != nil {
				return nil, err
			}
			for _, root := range made {
				if id := object.IDOf(root); !seen[id] && operatorSetting(root, "reconcile") != "disabled" {
					seen[id] = true
					roots = append(roots, root)
				}
			}
		}
	}
	return roots, nil
}

// fillIn returns the objects that the text of a template makes of one input.
func fillIn(source *tree.Node, text string, scope *template.Scope) ([]*tree.Node, error) {
	filled, err := scope.Documents(text, source.Pos)
	if err != nil {
		return nil, err
	}
	docs, err := yaml.ParsePrinted(filled)
	if err != nil {
		// The parser's message may quote a value, which may be secret.
		return nil, diag.Errorf(source.Pos, "once it is filled in, this template is not valid YAML").
			WithHelp("pass a string through `quote`, and a map or a list through `toYaml | nindent N`")
	}
	var roots []*tree.Node
	for _, doc := range slices.DeleteFunc(docs, (*tree.Node).IsEmpty) {
		root := placed(yaml.AsVersion11(doc), source.Pos)
		if source.Is(tree.Map) {
			root = graft(source, doc)
		}
		if err := object.Validate(root); err != nil {
			return nil, err
		}
		roots = append(roots, root)
	}
	return roots, nil
}

// operatorAnnotation returns one of those that Flux Operator reads, or nil.
func operatorAnnotation(root *tree.Node, name string) *tree.Node {
	return root.Get("metadata", "annotations", operatorGroup+"/"+name)
}

func operatorSetting(root *tree.Node, name string) string {
	return operatorAnnotation(root, name).Str()
}

// pathField matches a `path` in the text of a template, in block or flow style, and before any comment.
var pathField = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(?:^|[{,])[ \t]*"?path"?:[ \t]+["']?([^\s"',}]+)`)
})

// templatedPaths returns the folders that the apps of a set which is not rendered may read.
// Whatever its source, a template's path may well be here, so a change below it is named.
func (c *controller) templatedPaths(set *object.Object) []target.Path {
	var paths []target.Path
	for _, source := range templatesOf(stepsOf(set)...) {
		if object.TypeOf(source).Group == kustomizeGroup {
			paths = append(paths, c.upToPlaceholder(source.Get("spec", "path").Str(), "<<"))
		}
		for _, match := range pathField().FindAllStringSubmatch(source.Str(), -1) {
			paths = append(paths, c.upToPlaceholder(match[1], "<<"))
		}
	}
	return paths
}

// setDeploymentOf returns what the operator does with the objects of a set.
func setDeploymentOf(set *object.Object) target.Deployment {
	var d target.Deployment
	if operatorSetting(set.Root, "reconcile") == "disabled" {
		d.Paused = operatorGroup + "/reconcile: disabled"
	}
	d.Fate = func(root *tree.Node, setDeleted bool) target.Fate {
		switch {
		case operatorSetting(root, "prune") == "disabled":
			return target.Fate{Why: operatorGroup + "/prune: disabled"}
		case d.Paused != "" && !setDeleted:
			return target.Fate{Why: d.Paused}
		}
		return target.Fate{Deleted: true, Why: "a ResourceSet prunes"}
	}
	d.Recreates = func(root *tree.Node) string {
		if operatorSetting(root, "force") == "enabled" || operatorSetting(set.Root, "force") == "enabled" {
			return operatorGroup + "/force: enabled"
		}
		return ""
	}
	return d
}
