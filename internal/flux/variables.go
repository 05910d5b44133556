package flux

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/target"
)

// postBuild is the field of that name.
type postBuild struct {
	At                 diag.Pos
	Substitute         config.Pairs
	SubstituteFrom     []variableSource
	SubstituteStrategy string
}

// A variableSource is an entry of `substituteFrom`.
type variableSource struct {
	At         diag.Pos
	Kind, Name config.String
	Optional   bool
}

func (s variableSource) query(namespace string) target.Query {
	return target.Query{Kind: s.Kind.Text, Namespace: namespace, Name: s.Name.Text}
}

// A variable is one name's value, and where that is set.
type variable struct {
	value     string
	source    object.Source
	encrypted bool
}

// A variableSet is the variables that one object sets.
type variableSet struct {
	byName      map[string]variable
	secrets     []string
	digest      string            // a line of Target.Settings
	ciphertexts map[string]string // for Target.Encrypted
}

// variables are all that an app has.
type variables struct {
	sets []*variableSet // later ones win
	// open is set if a source is not in git, so that any name may have a value in the cluster.
	open bool
	// always is set if Flux substitutes even when there is no variable.
	always bool
	// undecided are the names that the app's parent has left as written in the app's own object.
	undecided []string
}

// lookup returns a variable. One that is set nowhere is empty, and has no source object.
// known is false if only the cluster knows the value.
func (v *variables) lookup(name string) (found variable, known bool) {
	for _, set := range slices.Backward(v.sets) {
		if found, ok := set.byName[name]; ok {
			return found, !found.encrypted
		}
	}
	return variable{source: object.Source{Var: name}}, !v.open && !slices.Contains(v.undecided, name)
}

// active reports whether Flux substitutes at all. With no variable, even defaults stay as written.
func (v *variables) active() bool {
	return v.always || v.open || slices.ContainsFunc(v.sets, func(set *variableSet) bool { return len(set.byName) > 0 })
}

func (v *variables) names() []string {
	var names []string
	for _, set := range v.sets {
		names = slices.AppendSeq(names, maps.Keys(set.byName))
	}
	slices.Sort(names)
	return names
}

// findVariables gathers the app's variables, and notes them in its target.
func (a *app) findVariables() (*variables, error) {
	spec := a.spec.PostBuild
	v := &variables{always: spec.SubstituteStrategy == "Always"}
	var errs []error
	for _, from := range spec.SubstituteFrom {
		q := from.query(namespaceOf(a.object))
		if q.Kind != "ConfigMap" && q.Kind != "Secret" {
			errs = append(errs, diag.Errorf(from.Kind.At.Or(from.At), "`kind` must be ConfigMap or Secret here"))
			continue
		}
		source := find(a.cluster, q)
		if source == nil {
			a.target.Premises = append(a.target.Premises, originPremises(a.cluster, q, from.Optional)...)
			v.open = v.open || !from.Optional || a.isMadeInCluster(a.cluster, q)
			continue
		}
		a.target.Consulted = append(a.target.Consulted, source)
		a.target.Consulted = append(a.target.Consulted, originalsOf(a.cluster, source)...)
		set, err := a.variables.Get(source, func() (*variableSet, error) {
			return newVariableSet(source, dataOf(source))
		})
		v.sets = append(v.sets, set)
		errs = append(errs, diag.NoteAt(err, from.At, "its keys are made variables at"))
	}
	if len(spec.Substitute) > 0 {
		set, err := newVariableSet(a.object, inlineData(spec.Substitute))
		v.sets = append(v.sets, set)
		errs = append(errs, err)
	}
	for e := range expansionsIn(a.object) {
		if e.Left {
			for _, source := range e.Sources {
				v.undecided = append(v.undecided, source.Var)
			}
		}
	}
	for _, set := range v.sets {
		a.target.Settings += set.digest
		if len(set.ciphertexts) > 0 {
			a.target.Encrypted = append(a.target.Encrypted, set.ciphertexts)
		}
		a.target.Secrets = append(a.target.Secrets, set.secrets...)
	}
	if v.open || len(v.undecided) > 0 {
		a.target.Settings += fmt.Sprintln(v.open, v.undecided)
	}
	return v, diag.Join(errs...)
}

const inlineField = "substitute"

func inlineData(pairs config.Pairs) []datum {
	data := make([]datum, len(pairs))
	for i, f := range pairs {
		data[i] = datum{key: f.Key, text: f.Value.Text, field: inlineField, node: f.Value}
	}
	return data
}

// newVariableSet makes variables of an object's keys. It returns the set even if a name is not valid.
func newVariableSet(o *object.Object, data []datum) (*variableSet, error) {
	set := &variableSet{byName: make(map[string]variable, len(data)), ciphertexts: map[string]string{}}
	var errs []error
	var withVariables []string
	hash := sha256.New()
	for _, d := range data {
		v := variable{
			value:     strings.ReplaceAll(d.text, "\n", ""),
			source:    object.Source{Var: d.key, Object: o, Path: []string{d.field, d.key}},
			encrypted: isEncrypted(d.text),
		}
		if d.field == inlineField {
			v.source.Path = []string{"spec", "postBuild", inlineField, d.key}
		}
		if o.IsSecret() && !v.encrypted && v.value != "" {
			set.secrets = append(set.secrets, v.value)
		}
		if !isVariableName(d.key) {
			at := d.node.Pos
			errs = append(errs, diag.Errorf(at, "%s is not a valid name for a variable", at.Quote(d.key)).
				WithHelp("Flux takes only ASCII letters, digits and _, with no digit first, even in an unused key"))
		}
		if v.encrypted {
			set.ciphertexts[d.key] = v.value
		}
		if strings.Contains(v.value, "${") {
			withVariables = append(withVariables, v.value)
		}
		set.byName[d.key] = v
		fmt.Fprintf(hash, "%q %q %t\n", d.key, v.value, o.IsSecret())
	}
	set.digest = fmt.Sprintf("%x %q\n", hash.Sum(nil), withVariables)
	return set, diag.Join(errs...)
}

func isVariableName(name string) bool {
	for i, r := range name {
		isLetter := r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		if !isLetter && (i == 0 || r < '0' || r > '9') {
			return false
		}
	}
	return name != ""
}
