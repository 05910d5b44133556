package helm

// What is secret in a chart's output is found by rendering it again with other values. A controller's chart
// offers that through its target. That of a `helmCharts` entry may lie in any layer, so its step keeps its recipe.

import (
	"cmp"
	"slices"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/yaml"
)

// GivenValues merges values files, and leaves out what they only repeat of a chart's defaults, which may be nil.
// What does not parse is passed over: helm reports that.
func GivenValues(files []Values, defaults *diag.File) *tree.Node {
	var merged *tree.Node
	for _, file := range files {
		merged = overlayFile(merged, &diag.File{Path: file.Shown, Text: file.Text})
	}
	return without(merged, overlayFile(nil, cmp.Or(defaults, &diag.File{})))
}

func overlayFile(merged *tree.Node, file *diag.File) *tree.Node {
	docs, _ := yaml.Parse(file.Concealed())
	for _, doc := range docs {
		if doc.Is(tree.Map) {
			merged = Overlay(merged, doc.WithOldBools())
		}
	}
	return merged
}

func without(values, defaults *tree.Node) *tree.Node {
	if !values.Is(tree.Map) || !defaults.Is(tree.Map) {
		return values
	}
	inDefaults := defaults.Getter()
	fields := slices.DeleteFunc(slices.Clone(values.Fields), func(f tree.Field) bool {
		return tree.Equal(f.Value, inDefaults(f.Key))
	})
	for i, f := range fields {
		fields[i].Value = without(f.Value, inDefaults(f.Key))
	}
	return values.WithFields(fields)
}

// A Refusal is the cause of an entry's error where helm has refused the chart. Its words may quote the values.
type Refusal struct {
	Values  *tree.Node
	verdict *diag.Diagnostic
}

func (r *Refusal) Error() string { return r.verdict.Message }

// Unwrap returns how helm has exited.
func (r *Refusal) Unwrap() error { return r.verdict.Unwrap() }

// Explain gives an error of Render, which may be nil, a Refusal as its cause if it is one.
func Explain(err error, recipe *object.Recipe) error {
	if !Refused(err) {
		return err
	}
	verdict := diag.All(err)[0]
	explained := diag.Errorf(verdict.Pos, "%w", &Refusal{Values: recipe.Values(), verdict: verdict})
	explained.Help = verdict.Help
	explained.Notes = verdict.Notes
	return explained
}
