// Package template fills in the templates of ApplicationSets, in both of Argo CD's styles, and those
// of Flux Operator's ResourceSets (resourceset.go).
//
// A template is a tree, each of whose strings and keys is rendered by itself. What
// comes out keeps the position of the string that it came from. A template sees its
// parameters and nothing else, and limits.go bounds the work that it can ask for.
package template

import (
	"slices"
	"strings"

	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/tree"
)

// RuleUnknownParameter names the finding for a parameter that no generator gives.
const RuleUnknownParameter = "unknown-parameter"

// A dialect is what sets one program's Go templates apart.
type dialect struct {
	owner            string
	opening, closing string                     // empty for {{ and }}
	functions        map[string]any             // in place of those of functionTable
	has              func(function string) bool // nil if it has all those of Argo CD
	hasInputs        bool                       // the function `inputs` returns the parameters
}

// A Renderer serves one set, on one goroutine.
type Renderer struct {
	dialect  dialect
	goStyle  bool
	options  []string
	budget   budget
	programs map[string]*program // by their text
	// missing are the actions that the running program has printed no value for.
	missing []string
	// data is the parameters of the running program.
	data any
}

// NewRenderer returns a renderer for a set's `goTemplate` and `goTemplateOptions`.
func NewRenderer(goStyle bool, options []config.String) (*Renderer, error) {
	r := &Renderer{goStyle: goStyle, budget: maxWork, programs: map[string]*program{}}
	r.dialect.owner = "Argo CD"
	if !goStyle {
		return r, nil
	}
	known := []string{"missingkey=error", "missingkey=zero", "missingkey=default", "missingkey=invalid"}
	for _, option := range options {
		if !slices.Contains(known, option.Text) {
			return nil, diag.Errorf(option.At, "%s is not an option of Go templates", option.At.Quote(option.Text)).
				WithHelp("the options are %s", strings.Join(known, ", "))
		}
		r.options = append(r.options, option.Text)
	}
	return r, nil
}

// A Scope renders templates with one set of parameters.
type Scope struct {
	// Uses has, for the position of each string that was rendered, the parameters that it names.
	Uses map[diag.Pos][]tree.Field
	// Findings are the uses of parameters that the scope lacks.
	Findings diag.List

	renderer   *Renderer
	parameters *tree.Node
	data       any // the parameters as a Go template sees them, made on first use
}

// With returns a scope. In the default style, parameters is a flat map of strings.
func (r *Renderer) With(parameters *tree.Node) *Scope {
	return &Scope{renderer: r, parameters: parameters, Uses: map[diag.Pos][]tree.Field{}}
}

// Tree returns n with each string and each key rendered.
func (s *Scope) Tree(n *tree.Node) (*tree.Node, error) {
	// Copying the template is work too, and a matrix multiplies it.
	if err := s.renderer.budget.spend(nodeCost); err != nil {
		return nil, diag.Errorf(n.Pos, "%w", err)
	}
	if n.Is(tree.String) {
		text, err := s.Text(n.Text, n.Pos)
		if err != nil || text == n.Text {
			return n, err
		}
		return &tree.Node{Kind: tree.String, Quoted: true, Text: text, Pos: n.Pos}, nil
	}
	n, err := n.TryRewrite(func(_ string, child *tree.Node) (*tree.Node, error) { return s.Tree(child) })
	if err != nil || !slices.ContainsFunc(n.Entries(), func(f tree.Field) bool { return isTemplated(f.Key) }) {
		return n, err
	}
	rendered := tree.NewMap(n.Pos)
	for _, f := range n.Fields {
		f.Key, err = s.Text(f.Key, f.Pos())
		if err != nil {
			return nil, err
		}
		rendered = rendered.WithAll([]tree.Field{f})
	}
	return rendered, nil
}

// Text renders one template, which was written at a position.
// As in Argo CD, it stays as it is if there are no parameters at all.
func (s *Scope) Text(text string, at diag.Pos) (string, error) {
	switch {
	case !isTemplated(text) || s.parameters.Len() == 0:
		return text, nil
	case s.renderer.goStyle:
		return s.execute(text, at)
	}
	return s.substitute(text, at)
}

func isTemplated(text string) bool { return strings.Contains(text, "{{") }

// use notes that the template at a position names a parameter.
func (s *Scope) use(at diag.Pos, key string, value *tree.Node) {
	if !slices.ContainsFunc(s.Uses[at], func(f tree.Field) bool { return f.Key == key }) {
		s.Uses[at] = append(s.Uses[at], tree.Field{Key: key, Value: value})
	}
}

// unknown returns the finding for a parameter that the scope lacks, in whose place result is deployed.
func (s *Scope) unknown(at diag.Pos, name, result string) *diag.Diagnostic {
	return diag.Warnf(at, RuleUnknownParameter, "no generator gives the parameter %s, so Argo CD deploys the text `%s`",
		at.Quote(name), result)
}
