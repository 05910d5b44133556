package schema

import (
	_ "embed"
	"iter"
	"slices"
	"strings"
	"sync"
)

// The tables are kustomize's defaults, and what Kubernetes has gained since, as facts. Each is parsed on first use.
var (
	//go:embed tables/annotations.tsv
	annotationsText string
	//go:embed tables/cluster-scoped.tsv
	clusterScopedText string
	//go:embed tables/cluster-scoped-newer.tsv
	newerClusterScopedText string
	//go:embed tables/common-labels.tsv
	commonLabelsText string
	//go:embed tables/images.tsv
	imagesText string
	//go:embed tables/merge-keys.tsv
	mergeKeysText string
	//go:embed tables/merge-keys-current.tsv
	currentMergeKeysText string
	//go:embed tables/name-references.tsv
	nameReferencesText string
	//go:embed tables/namespace.tsv
	namespaceText string
	//go:embed tables/replicas.tsv
	replicasText string
	//go:embed tables/template-labels.tsv
	templateLabelsText string
	//go:embed tables/var-references.tsv
	varReferencesText string
	//go:embed tables/volume-claim-template-labels.tsv
	volumeClaimTemplateLabelsText string
)

// rows yields the cells of each line of a table, less its header. The slice is reused.
func rows(text string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		_, body, _ := strings.Cut(text, "\n")
		var cells []string
		for line := range strings.Lines(body) {
			cells = slices.AppendSeq(cells[:0], strings.SplitSeq(strings.TrimRight(line, "\r\n"), "\t"))
			if !yield(cells) {
				return
			}
		}
	}
}

// A TableName is one of the tables of field specs.
type TableName int

// The tables that a `configurations` file can add to.
const (
	NamePrefix TableName = iota
	NameSuffix
	Namespace
	CommonLabels
	Labels
	TemplateLabels
	VolumeClaimTemplateLabels
	CommonAnnotations
	Images
	Replicas
	VarReference
	tableCount
)

func defaultsFrom(text string) func() Table {
	return sync.OnceValue(func() (table Table) {
		for c := range rows(text) {
			gvk := GVK{Group: c[0], Version: c[1], Kind: c[2]}
			table = append(table, FieldSpec{GVK: gvk, Path: c[3], Create: c[4] == "true", split: new(splitPath(c[3]))})
		}
		return slices.Clip(table)
	})
}

const namePath = "metadata/name"

func nameField() Table { return Table{{Path: namePath}} }

var defaults = [tableCount]func() Table{
	NamePrefix:                nameField,
	NameSuffix:                nameField,
	Namespace:                 defaultsFrom(namespaceText),
	CommonLabels:              defaultsFrom(commonLabelsText),
	Labels:                    func() Table { return nil },
	TemplateLabels:            defaultsFrom(templateLabelsText),
	VolumeClaimTemplateLabels: defaultsFrom(volumeClaimTemplateLabelsText),
	CommonAnnotations:         defaultsFrom(annotationsText),
	Images:                    defaultsFrom(imagesText),
	Replicas:                  defaultsFrom(replicasText),
	VarReference:              defaultsFrom(varReferencesText),
}

// A ReferenceRule says that a field holds the name of an object of the Target type.
type ReferenceRule struct {
	Target GVK
	FieldSpec
}

// DefaultReferences returns kustomize's rules, in the order that it applies them.
var DefaultReferences = sync.OnceValue(func() []ReferenceRule {
	rules := make([]ReferenceRule, 0, 168)
	for c := range rows(nameReferencesText) {
		rules = append(rules, ReferenceRule{
			Target:    GVK{Group: c[0], Version: c[1], Kind: c[2]},
			FieldSpec: FieldSpec{GVK: GVK{Group: c[3], Version: c[4], Kind: c[5]}, Path: c[6]},
		})
	}
	return rules
})
