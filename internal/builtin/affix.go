package builtin

import (
	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/schema"
	"github.com/knit/knit/internal/tree"
)

// affix adds a prefix or a suffix to names.
type affix struct {
	op   object.Op
	text config.String
}

func (a affix) apply(s *object.Set, table schema.Table) error {
	s.Begin(a.op, a.text.At)
	prefix, suffix := a.text.Text, ""
	if a.op == object.OpSuffix {
		prefix, suffix = suffix, prefix
	}
	walk := schema.Walk{Create: true, At: a.text.At, Change: func(old *tree.Node) (*tree.Node, error) {
		return old.WithText(prefix+old.Str()+suffix, a.text.At), scalarOnly(old)
	}}
	return s.Update(table, func(_ int, o *object.Object, fieldsOf schema.Finder) (change object.Change, err error) {
		original := o.OriginalType()
		if change.Root = o.Root; nameIsFixed(original) {
			return change, nil
		}
		for _, f := range fieldsOf(original) {
			if f.Path == "metadata/name" && a.text.Text != "" {
				change.Record, change.Prefix, change.Suffix = true, prefix, suffix
			}
			if f.Matches(o.GVK) && err == nil {
				change.Root, err = walk.Apply(change.Root, f)
			}
		}
		return change, err
	})
}

// nameIsFixed reports whether Kubernetes gives the name of such an object a meaning that an affix would break.
func nameIsFixed(t schema.GVK) bool {
	return t.Kind == "Namespace" || t.Kind == "CustomResourceDefinition" || t.Kind == "APIService" && t.Group == "apiregistration.k8s.io"
}
