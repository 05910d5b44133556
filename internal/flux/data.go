package flux

import (
	"encoding/base64"
	"iter"
	"slices"
	"strings"

	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
)

// A datum is one key of a ConfigMap or a Secret, as a controller reads it from the cluster.
type datum struct {
	key   string
	text  string // decoded
	field string // `data` or `stringData`
	node  *tree.Node
}

// dataOf returns the keys of a ConfigMap or a Secret. Where one comes twice, the later wins.
func dataOf(o *object.Object) []datum {
	var data []datum
	for _, f := range o.Root.Get("data").Entries() {
		d := datum{key: f.Key, text: f.Value.Str(), field: "data", node: f.Value}
		if o.Kind == "Secret" {
			// What SOPS has encrypted is no base64, and stays as it is.
			if decoded, err := base64.StdEncoding.DecodeString(d.text); err == nil {
				d.text = string(decoded)
			}
		}
		data = append(data, d)
	}
	if o.Kind != "Secret" {
		return data
	}
	for _, f := range o.Root.Get("stringData").Entries() {
		data = append(data, datum{key: f.Key, text: f.Value.Str(), field: "stringData", node: f.Value})
	}
	if slices.ContainsFunc(data, func(d datum) bool { return d.key == "sops_mac" }) {
		// These are the bookkeeping of an encrypted env file, which Flux decrypts before the build.
		data = slices.DeleteFunc(data, func(d datum) bool { return strings.HasPrefix(d.key, "sops_") })
	}
	return data
}

// isEncrypted reports whether text is a value that SOPS has encrypted, or a document with such values.
func isEncrypted(text string) bool { return strings.Contains(text, "ENC[AES256_GCM,") }

// isEncryptedSecret reports whether Flux refuses to apply an object unless it is decrypted.
func isEncryptedSecret(o *object.Object) bool {
	exempt := strings.EqualFold(o.Root.Get("metadata", "annotations", kustomizeGroup+"/decrypt").Str(), "disabled")
	return o.Kind == "Secret" && o.Root.Get("sops", "mac") != nil && !exempt
}

// isMadeInCluster reports whether git has an object from which an operator makes the one that is asked for.
func (c *controller) isMadeInCluster(cluster target.Cluster, q target.Query) bool {
	return secretMaker(cluster, q) != nil || c.isCopiedBySet(cluster, q)
}

// secretMaker returns the object from which an operator makes a Secret, or nil.
func secretMaker(cluster target.Cluster, q target.Query) *object.Object {
	if q.Kind != "Secret" {
		return nil
	}
	for _, maker := range object.SecretMakers() {
		makes := func(o *object.Object) bool { return maker.SecretName(o) == q.Name }
		// A question by name has the apps built that may print the kind, which a list alone would not.
		named := target.Query{Group: maker.Group, Kind: maker.Kind, Namespace: q.Namespace, Name: q.Name}
		all := target.Query{Group: maker.Group, Kind: maker.Kind, Namespace: q.Namespace}
		for _, query := range [...]target.Query{named, all} {
			found := cluster.Find(query)
			if i := slices.IndexFunc(found, makes); i >= 0 {
				return found[i]
			}
		}
	}
	return nil
}

// expansionsIn yields what substitution has done to an object.
func expansionsIn(o *object.Object) iter.Seq[object.Expansion] {
	return func(yield func(object.Expansion) bool) {
		for revision := range o.History() {
			for _, e := range revision.Step.Expansions {
				if !yield(e) {
					return
				}
			}
		}
	}
}
