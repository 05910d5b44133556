package flux

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/helm"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/yaml"
)

// A valuesSource is an entry of `valuesFrom`.
type valuesSource struct {
	At                                diag.Pos
	Kind, Name, ValuesKey, TargetPath config.String
	Optional                          bool
}

func (s valuesSource) query(namespace string) target.Query {
	return target.Query{Kind: s.Kind.Text, Namespace: namespace, Name: s.Name.Text}
}

func (s valuesSource) hasValidKind() bool {
	return s.Kind.Text == "ConfigMap" || s.Kind.Text == "Secret"
}

func (s valuesSource) key() string { return cmp.Or(s.ValuesKey.Text, "values.yaml") }

func (s valuesSource) String() string { return "the " + s.Kind.Text + " " + s.Name.Quote() }

// releaseValues is the state of merging a release's values.
type releaseValues struct {
	merged *tree.Node // the entries of `valuesFrom` so far
	inline *tree.Node // `values`, which goes over them
	// integers are the PATH=NUMBER of each `targetPath` that sets one. A number
	// in a file is a float to a template, which prints a million as 1e+06.
	integers []string
	// incomplete is set if some value is encrypted or not in git, and a placeholder stands in for it.
	incomplete bool
	notices    diag.List
}

// mergeValues gives the target its values, and adds all that they are made from to its settings.
func (r *release) mergeValues() error {
	v := &r.values
	v.merged = tree.NewMap(r.spec.At)
	v.inline = r.spec.Values
	r.noteUnknownValues(r.object)
	var first error
	for _, from := range r.spec.ValuesFrom {
		first = firstFailure(first, r.takeValues(from))
	}
	merged := helm.Overlay(v.merged, v.inline)
	r.target.Values = merged
	v.integers = slices.DeleteFunc(v.integers, func(setting string) bool { return !holds(merged, setting) })
	if v.inline != nil && isEncrypted(setting(v.inline)) {
		v.incomplete = true
		r.notice(v.inline.Pos, "has encrypted values, which its chart gets as they are written")
	}
	return first
}

// holds reports whether values still have what PATH=NUMBER once set.
func holds(values *tree.Node, setting string) bool {
	assignments, _ := helm.ParseSet(setting, false, diag.Pos{}) // It has been read before.
	again, err := assignments[0].Apply(values)
	return err == nil && tree.Equal(again, values)
}

// noteUnknownValues notes whether substitution has left a variable as written in an object.
func (r *release) noteUnknownValues(o *object.Object) {
	for e := range expansionsIn(o) {
		r.values.incomplete = r.values.incomplete || e.Left
	}
}

// notice says how the rendering may differ from the cluster's. The release is the subject of the sentence.
func (r *release) notice(at diag.Pos, format string, args ...any) {
	notice := diag.Noticef(at, "", "%s %s", r.target.ID, fmt.Sprintf(format, args...))
	r.values.notices = append(r.values.notices, notice.WithHelp("a stand-in in the root gives the chart other values"))
}

// takeValues merges one entry of `valuesFrom`.
func (r *release) takeValues(from valuesSource) error {
	q := from.query(namespaceOf(r.object))
	if !from.hasValidKind() {
		return diag.Errorf(from.Kind.At.Or(from.At), "`kind` must be ConfigMap or Secret here")
	}
	source := find(r.cluster, q)
	if source == nil {
		r.target.Premises = append(r.target.Premises, originPremises(r.cluster, q, from.Optional)...)
		return r.takeAbsentValues(from, r.isMadeInCluster(r.cluster, q))
	}
	r.target.ValuesFrom = append(r.target.ValuesFrom, source)
	r.target.Consulted = append(r.target.Consulted, originalsOf(r.cluster, source)...)
	r.noteUnknownValues(source)
	d, found := lastDatum(source, from.key())
	r.target.Settings += fmt.Sprintf("%t %q\n", found, d.text)
	switch {
	case !found && from.Optional:
		return nil
	case !found:
		return missingKey(from, source)
	case isEncrypted(d.text) && from.TargetPath.Text == "":
		return unknownValues(from, "encrypted")
	case isEncrypted(d.text):
		return r.setPlaceholder(from, "encrypted", d.text)
	case from.TargetPath.Text != "":
		return r.setPath(from, d, source.IsSecret())
	}
	values, err := parseValues(from, d, source)
	if source.IsSecret() {
		r.keepSecret(values)
	} else {
		r.target.ValuesFiles = append(r.target.ValuesFiles, values)
	}
	r.values.merged = helm.Overlay(r.values.merged, values)
	return err
}

func lastDatum(o *object.Object, key string) (datum, bool) {
	for _, d := range slices.Backward(dataOf(o)) {
		if d.key == key {
			return d, true
		}
	}
	return datum{}, false
}

func missingKey(from valuesSource, source *object.Object) *diag.Diagnostic {
	var keys []string
	for _, d := range dataOf(source) {
		keys = append(keys, d.key)
	}
	return diag.Errorf(from.ValuesKey.At.Or(from.At), "%s has no key %q", from, from.key()).
		WithHelp("name one of its keys with `valuesKey`").
		Suggest(from.key(), keys).
		WithNoteAt(source.Pos().WholeLine(), "it is from")
}

// takeAbsentValues is for an object that git does not have. made says that an operator makes it.
func (r *release) takeAbsentValues(from valuesSource, made bool) error {
	r.target.Settings += fmt.Sprintln("absent", made)
	switch {
	case from.Optional && !made:
		r.notice(from.At, "is rendered without %s, which is optional and not in git", from)
		return nil
	case from.TargetPath.Text == "":
		return unknownValues(from, "not in git")
	}
	return r.setPlaceholder(from, "not in git", "unknown-"+from.Name.Text+"-"+from.key())
}

// unknownValues is for an entry that may set anything at all, so that no rendering could be trusted.
func unknownValues(from valuesSource, why string) error {
	reason := diag.Noticef(from.At, "", "its values from %s are %s", from, why).
		WithHelp("give the root a stand-in for it")
	return &target.NotRendered{Reason: reason}
}

// setPlaceholder sets the `targetPath` of an entry whose value is not known.
func (r *release) setPlaceholder(from valuesSource, why, text string) error {
	r.values.incomplete = true
	r.notice(from.At, "has a placeholder at %q, since the value from %s is %s", from.TargetPath.Text, from, why)
	assignments, err := helm.ParseSet(from.TargetPath.Text+"=", true, from.At)
	if err == nil {
		assignments[0].Value = tree.NewString(text, from.At)
		err = r.values.assign(assignments)
	}
	return wrongPath(from, err)
}

// setPath sets the `targetPath` of an entry, as `helm --set` would. Quotes around the text make it a string.
func (r *release) setPath(from valuesSource, d datum, secret bool) error {
	text := d.text
	quoted := text != "" && (text[0] == '"' || text[0] == '\'') && text[0] == text[len(text)-1]
	if quoted {
		text = strings.Trim(text, `"'`)
	}
	assignments, err := helm.ParseSet(from.TargetPath.Text+"="+text, quoted, d.node.Pos)
	if err != nil {
		return wrongPath(from, err)
	}
	for _, a := range assignments {
		if secret {
			r.keepSecret(a.Value)
		}
	}
	if len(assignments) == 1 && assignments[0].Value.Is(tree.Int) {
		r.values.integers = append(r.values.integers, from.TargetPath.Text+"="+text)
	}
	return wrongPath(from, r.values.assign(assignments))
}

func wrongPath(from valuesSource, err error) error {
	if err == nil {
		return nil
	}
	return diag.Errorf(from.TargetPath.At, "Flux cannot set the value from %s: %w", from, err).
		WithHelp("`targetPath` and the value are read as `helm --set PATH=VALUE` reads them; escape a comma with \\")
}

// assign makes the assignments of one `targetPath`. Flux lays the inline values over the rest before
// it does so, and again at the end. Where that first merge has taken a map or a list of theirs
// whole, the assignment edits it in place, and so wins. Elsewhere an inline value does.
func (v *releaseValues) assign(assignments []helm.Assignment) error {
	before := v.merged
	v.merged = helm.Overlay(v.merged, v.inline)
	for _, a := range assignments {
		var err error
		v.merged, err = a.Apply(v.merged)
		if err == nil && editsInline(a.Path, before, v.inline) {
			v.inline, err = a.Apply(v.inline)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// editsInline reports whether a path leads through a part of inline that a merge with under takes whole.
func editsInline(path []helm.PathStep, under, inline *tree.Node) bool {
	for i, step := range path[:len(path)-1] {
		under = step.Follow(under)
		inline = step.Follow(inline)
		switch {
		case inline.Is(tree.List):
			return path[i+1].Follow(inline) != nil // A list that grows is copied.
		case !inline.Is(tree.Map):
			return false
		case !under.Is(tree.Map):
			return true
		}
	}
	return false
}

// parseValues reads a key that holds a values file.
func parseValues(from valuesSource, d datum, source *object.Object) (*tree.Node, error) {
	secret := source.IsSecret()
	var docs []*tree.Node
	var err error
	if path := source.GeneratorFile(d.node.Pos); path != "" && !secret {
		// The key itself has the position of the generator's entry. Any value in the file may be a password.
		docs, err = yaml.Parse((&diag.File{Path: path, Text: []byte(d.text)}).Concealed())
	} else {
		docs, err = yaml.ParseInline(d.text, d.node.Pos)
	}
	var values *tree.Node
	if err == nil {
		values, err = valuesIn(docs)
	}
	if err != nil && secret {
		// The parser's own message may quote the text.
		return nil, diag.Errorf(from.At, "the key %q of %s does not hold a map in YAML", from.key(), from).
			WithHelp("for a single value, give a `targetPath`")
	}
	return values, diag.NoteAt(err, from.At, "it is read as values at")
}

// valuesIn returns the values in the documents of a file, or nil. Flux reads only the first, and as YAML 1.1.
func valuesIn(docs []*tree.Node) (*tree.Node, error) {
	if len(docs) == 0 || docs[0].IsNil() {
		return nil, nil
	}
	if docs[0].Kind != tree.Map {
		return nil, diag.Errorf(docs[0].Pos, "a chart's values must be a map, and this is %s", docs[0].Kind)
	}
	return yaml.AsVersion11(docs[0]), nil
}

// keepSecret notes each scalar of some values from a Secret.
func (r *release) keepSecret(values *tree.Node) {
	if values == nil {
		return
	}
	values.RewriteScalars(func(scalar *tree.Node) *tree.Node {
		if scalar.Str() != "" {
			r.target.Secrets = append(r.target.Secrets, scalar.Canonical())
		}
		return scalar
	})
}
