package template

import (
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"
	"text/template/parse"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/target"
)

// A program is a Go template that is ready to run within the limits.
type program struct {
	template  *template.Template
	functions []string   // that it calls
	fields    [][]string // the keys of each parameter that it may read
}

// execute renders a Go template.
func (s *Scope) execute(text string, at diag.Pos) (string, error) {
	r := s.renderer
	p := r.programs[text]
	if p == nil {
		var err error
		p, err = r.compile(text, at)
		if err != nil {
			return "", err
		}
		r.programs[text] = p
	}
	if s.data == nil {
		s.data = toGo(s.parameters)
		if err := r.budget.spend(maxWork - roomAfter(reflect.ValueOf(s.data), maxWork, maxDepth)); err != nil {
			return "", diag.Errorf(at, "%w", err)
		}
	}
	r.missing = nil
	r.data = s.data
	out := &limitedWriter{budget: &r.budget}
	if err := p.template.Execute(out, s.data); err != nil {
		return "", s.failure(err, at)
	}
	for _, keys := range p.fields {
		if value := s.parameters.Get(keys...); value != nil {
			s.use(at, strings.Join(keys, "."), value)
		}
	}
	for _, action := range r.missing {
		finding := s.unknown(at, action, "<no value>").
			WithHelp("`goTemplateOptions: [missingkey=error]` makes this an error")
		s.Findings = append(s.Findings, finding.Suggest(action, s.goNames()))
	}
	return out.text.String(), nil
}

// goNames returns the parameters as a Go template spells them.
func (s *Scope) goNames() []string {
	names := Flatten(s.parameters).Keys()
	for i, name := range names {
		names[i] = "." + name
	}
	return names
}

// errorPrefix matches what text/template says before the cause.
var errorPrefix = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^template: [^:]*:[\d:]* (executing "[^"]*" )?`)
})

// failure words an error of text/template.
func (s *Scope) failure(err error, at diag.Pos) error {
	for _, limit := range []error{errTooMuchWork, errValueTooLarge} {
		if errors.Is(err, limit) {
			return diag.Errorf(at, "%w", limit)
		}
	}
	if reason := s.renderer.unknowable(err, at); reason != nil {
		return &target.NotRendered{Reason: reason}
	}
	failure := diag.Errorf(at, "the template fails %s", causeOf(err, at))
	if _, key, ok := strings.Cut(err.Error(), "map has no entry for key "); ok {
		failure = failure.WithHelp("give every element this key, or test for it with `hasKey`")
		return failure.Suggest(strings.Trim(key, `"`), s.parameters.Keys())
	}
	return failure
}

func causeOf(err error, at diag.Pos) string {
	if at.Hidden() {
		return "(the cause is hidden: it may be secret)"
	}
	cause, _, _ := strings.Cut(errorPrefix().ReplaceAllString(err.Error(), ""), "\n")
	return cause
}

// compile parses a Go template, and gives it just the functions that it calls.
func (r *Renderer) compile(text string, at diag.Pos) (*program, error) {
	const name = "string"
	parser := parse.New(name)
	parser.Mode = parse.SkipFuncCheck
	trees := map[string]*parse.Tree{}
	if _, err := parser.Parse(text, r.dialect.opening, r.dialect.closing, trees); err != nil {
		return nil, diag.Errorf(at, "the template is not valid: %s", causeOf(err, at))
	}
	p := &program{template: template.New(name).Option(r.options...)}
	for _, t := range trees {
		if len(trees) > 1 || strings.Contains(text, "template") {
			p.guard(t.Root, callCost)
		} else {
			p.guard(t.Root, loopCost)
		}
		if _, err := p.template.AddParseTree(t.Name, t); err != nil {
			return nil, diag.Errorf(at, "the template is not valid: %s", causeOf(err, at))
		}
	}
	slices.SortFunc(p.fields, slices.Compare)
	slices.Sort(p.functions)

	functions := template.FuncMap{stepFunction: r.step, printFunction: r.print, weighFunction: r.weigh}
	for _, name := range slices.Compact(p.functions) {
		function := functionTable()[name]
		if own := r.dialect.functions[name]; own != nil {
			function = own
		}
		switch {
		case r.dialect.lacks(name):
			return nil, r.dialect.noSuchFunction(name, at)
		case name == inputsFunction && r.dialect.hasInputs:
			functions[name] = func() any { return r.data }
		case function != nil:
			functions[name] = r.budget.guard(name, function)
		case isOperator(name):
		case whyLacking(name) != "":
			reason := diag.Noticef(at, "", "the template calls `%s`, %s", name, whyLacking(name))
			return nil, &target.NotRendered{Reason: reason}
		default:
			return nil, r.dialect.noSuchFunction(name, at)
		}
	}
	p.template.Funcs(functions)
	return p, nil
}
