package template

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/target"
)

const inputsFunction = "inputs"

// NewResourceSetRenderer returns a renderer for one of Flux Operator's ResourceSets.
func NewResourceSetRenderer() *Renderer {
	return &Renderer{
		dialect: dialect{
			owner:     "Flux Operator",
			opening:   "<<",
			closing:   ">>",
			functions: map[string]any{"slugify": slugifyLabel, "mustToYaml": toYAML},
			has:       isOperatorFunction,
			hasInputs: true,
		},
		goStyle:  true,
		options:  []string{"missingkey=error"},
		budget:   maxWork,
		programs: map[string]*program{},
	}
}

// isOperatorFunction reports whether Flux Operator has a function: text/template's, slim-sprig's and a few of its own.
func isOperatorFunction(name string) bool {
	const others = "html js print printf println urlquery inputs mustToYaml slugify toYaml"
	return slimSprig()[name] != nil || isOperator(name) || slices.Contains(strings.Fields(others), name)
}

// idLookup matches the ways to read an input's `id` that do not fail where there is none.
var idLookup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(get|index|hasKey) inputs "id"`) })

var action = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)<<.*?>>`) })

var lineBreak = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\n\s*`) })

// Unfold joins the lines of each action in a ResourceSet's template that has been printed as YAML.
// The printer folds a long line at any space, and a string inside an action cannot take that.
func Unfold(printed string) string {
	return action().ReplaceAllStringFunc(printed, func(text string) string {
		return lineBreak().ReplaceAllString(text, " ")
	})
}

// Documents renders the YAML text of a ResourceSet's template, which was written at a position.
func (s *Scope) Documents(text string, at diag.Pos) (string, error) {
	// The text is parsed once for each input, even if it has no action.
	if err := s.renderer.budget.spend(nodeCost * len(text)); err != nil {
		return "", diag.Errorf(at, "%w", err)
	}
	if s.parameters.Get("id") == nil && strings.Contains(text, `"id"`) && idLookup().MatchString(text) {
		return "", &target.NotRendered{Reason: unknownID(at)}
	}
	return s.execute(text, at)
}

func unknownID(at diag.Pos) *diag.Diagnostic {
	return diag.Noticef(at, "", "the template reads an input's `id`, which the operator makes up")
}

var errUnknownSlug = errors.New("knit's `slugify` takes only ASCII letters, digits, spaces, `-`, `.`, `/` and `:`")

// slugifyLabel is Flux Operator's `slugify`, whose docs do not say what becomes of other characters.
func slugifyLabel(text string) (string, error) {
	const maxLabel = 63
	isOther := func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789 -./:", r)
	}
	if strings.ContainsFunc(strings.ToLower(text), isOther) {
		return "", errUnknownSlug
	}
	return slugify(maxLabel, text)
}

// unknowable returns a reason if a template has failed on what the operator knows and knit does not, and else nil.
func (r *Renderer) unknowable(err error, at diag.Pos) *diag.Diagnostic {
	switch {
	case errors.Is(err, errUnknownSlug):
		return diag.Noticef(at, "", "%s", errUnknownSlug)
	case r.dialect.hasInputs && strings.HasSuffix(err.Error(), `map has no entry for key "id"`):
		return unknownID(at)
	}
	return nil
}
