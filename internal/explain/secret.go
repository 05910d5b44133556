package explain

import (
	"slices"
	"strings"

	"github.com/knit/knit/internal/object"
)

// mask stands for a value that may be secret.
const mask = "(hidden)"

// masks reports whether a version must not be shown.
func (x *explainer) masks(v *version) bool {
	return !x.query.ShowSecrets && !v.node.IsNil() && v.node.IsScalar() && x.tainted(v)
}

// tainted reports whether a value is a Secret's, or may have been made from one.
func (x *explainer) tainted(v *version) bool {
	if !v.weighed {
		v.weighed, v.tainted = true, true // Should a value ever lead back to itself, it is hidden.
		// A step may change only a piece of a value, so a field that has held a secret stays hidden.
		v.tainted = v.prev != nil && x.tainted(v.prev) ||
			v.node.IsScalar() && (v.field.inSecret() || holdsSecret(v.node.Text) || v.age > 0 && x.copiesSecret(v))
	}
	return v.tainted
}

func (x *explainer) copiesSecret(v *version) bool {
	switch v.Step.Op {
	case object.OpPatch: // It may be a JSON patch's `copy` or `move`.
		first := v.history.first(v.node)
		return first.age < v.age && x.tainted(first)
	case object.OpTransformer:
		if x.secrets == nil {
			x.secrets = x.result.Layer.Secrets(x.result.All).Values()
		}
		return slices.ContainsFunc(x.secrets, func(secret string) bool { return strings.Contains(v.node.Text, secret) })
	default:
		sources, known := x.sources(v)
		return !known || slices.ContainsFunc(sources, x.tainted)
	}
}

// inSecret reports whether a field is, or is below, a Secret's data. A Secret may
// be embedded in another object. Of one that is not, only what is known to be harmless is shown.
func (f *field) inSecret() bool {
	for ; f.parent != nil; f = f.parent {
		switch top := f.parent.parent == nil; f.key {
		case "stringData":
			if f.now.Kind != "CustomResourceDefinition" {
				return true
			}
		case "data", "binaryData":
			if f.parent.isSecret() {
				return true
			}
		case "kubectl.kubernetes.io/last-applied-configuration":
			if f.now.history.root.isSecret() {
				return true
			}
		case "apiVersion", "kind", "metadata", "type", "immutable":
		default:
			// A value that has slipped out of `data` is at the top, or among the metadata.
			stray := !top && f.parent.key == "metadata" && f.parent.parent.parent == nil && !object.IsMetadataKey(f.key)
			if (top || stray) && f.now.history.root.isSecret() {
				return true
			}
		}
	}
	return false
}

// isSecret reports whether a map ever had the kind Secret.
func (f *field) isSecret() bool {
	if f.parent == nil && f.now.history.object.IsSecret() {
		return true
	}
	if kind := f.child("kind"); kind != nil {
		for v := range kind.versions() {
			if v.node.Str() == "Secret" {
				return true
			}
		}
	}
	return false
}

// holdsSecret reports whether a string looks like the manifest of a Secret.
func holdsSecret(text string) bool {
	if !strings.Contains(text, "Secret") {
		return false
	}
	text = strings.NewReplacer(`"`, "", "'", "", " ", "", "metadata", "").Replace(text)
	return strings.Contains(text, "kind:Secret") && (strings.Contains(text, "data:") || strings.Contains(text, "stringData:"))
}
