package secret

import (
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/tree"
)

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// A place is the part that a node plays in an object.
type place interface {
	// of returns the place of n, which n itself may tell.
	of(n *tree.Node) place
	// below returns the place of what a map has under a key, or a list under "".
	below(key string) place
}

// A role is a place that needs nothing but its name. Only an optionList needs more.
type role uint8

const (
	elsewhere         role = iota
	inDefinition           // in a CRD, where `stringData` names a field and holds no value
	wholeSecret            // the top of a Secret
	secretReference        // a map with `kind: Secret` and no metadata, which may only name one
	patchForSecret         // an entry of an app's `patches` whose target is a Secret
	secretMetadata         // of a whole Secret
	secretAnnotations      // of a whole Secret
	secretData             // a map whose keys are shown and whose values are not
	secretValue
	wholeConfigMap
	chartValues // what a chart is given, in which the names of the keys tell
	settings    // the same for a program: a container's `env`, a ConfigMap's `data`, Flux's variables
	arguments   // of a container
	credential  // under such a key, or the entry with such a `name`; if it is a map, its `value` is meant
)

func placeOfRoot(kind string, wasSecret bool) place {
	switch {
	case wasSecret:
		return wholeSecret
	case kind == "CustomResourceDefinition":
		return inDefinition
	}
	return elsewhere
}

// of goes by the fields of n, since a Secret may be nested, as in a Template or a policy.
func (p role) of(n *tree.Node) place {
	switch {
	case p == secretData && !n.Is(tree.Map):
		return secretValue
	case (p == arguments || p.goesByNames()) && hasPasswordOption(n):
		return optionList{role: p, list: n}
	case p != elsewhere && p != arguments && !p.goesByNames() || !n.Is(tree.Map):
		return p
	case n.Get("kind").Str() == "Secret" && n.Get("metadata") != nil:
		return wholeSecret
	case n.Get("kind").Str() == "Secret":
		return secretReference
	case n.Get("target", "kind").Str() == "Secret":
		return patchForSecret
	case !p.goesByNames() && n.Get("kind").Str() == "ConfigMap":
		return wholeConfigMap
	case p.goesByNames() && (diag.NamesCredential(n.Get("name").Str()) || mayPatchCredential(n)):
		return credential
	}
	return p
}

func (p role) goesByNames() bool { return p == chartValues || p == settings || p == credential }

func (p role) below(key string) place {
	switch p {
	case inDefinition:
		return inDefinition
	case secretData:
		return secretValue
	case wholeSecret:
		switch key {
		case "apiVersion", "kind", "type", "immutable":
			return elsewhere
		case "metadata":
			return secretMetadata
		}
		return secretData // A field that is unknown may be a value that is misspelt or misindented.
	case secretMetadata:
		if key == "annotations" {
			return secretAnnotations
		}
		if !object.IsMetadataKey(key) {
			return secretValue
		}
	case secretAnnotations:
		if key == lastApplied {
			return secretValue
		}
	case secretReference:
		if strings.Contains(strings.ToLower(key), "data") {
			return secretData
		}
	case patchForSecret:
		if key == "patch" {
			return secretValue
		}
	}
	switch {
	case strings.EqualFold(key, "stringData"):
		return secretData
	case p == credential && (key == "value" || key == "" || diag.Misspelt(key, []string{"value"}) != ""):
		return credential
	case p.goesByNames() && diag.NamesCredential(key):
		return credential
	case p == chartValues, p == credential, diag.HoldsChartValues(key):
		return chartValues
	case p == settings, p == wholeConfigMap && key == "data", key == "env", key == "substitute", key == lastApplied:
		return settings
	case p == arguments && key == "", key == "args", key == "command":
		return arguments
	}
	return elsewhere
}

// These find YAML or JSON in a string, also where that is in a string in its turn.
var (
	secretKind    = lazily(`kind[\\"']*\s*:[\s\\"']*Secret\b`)
	dataKey       = lazily(`(\b|\\n)(data|binaryData)[\\"']*\s*:|path[\\"']*\s*:[\s\\"']*/data\b`)
	stringDataKey = lazily(`stringData[\\"']*\s*:|path[\\"']*\s*:[\s\\"']*/stringData\b`)
)

// holdsSecret reports whether a string is SOPS ciphertext, or has a manifest in it that has a secret value.
// It goes by the text, since such a manifest is often a template, which does not parse.
func holdsSecret(text string) bool {
	switch {
	case len(text) < len("stringData:"):
		return false
	case strings.Contains(text, "ENC[AES256_GCM,"),
		strings.Contains(text, "stringData") && stringDataKey().MatchString(text),
		strings.Contains(text, "secretGenerator") && strings.Contains(text, "literals"),
		strings.Contains(text, "Secret") && secretKind().MatchString(text) && dataKey().MatchString(text):
		return true
	}
	// One of these is in the base64 of any text that has the word Secret, wherever in the text it is.
	if strings.Contains(text, "U2VjcmV0") || strings.Contains(text, "NlY3Jld") || strings.Contains(text, "TZWNyZX") {
		decoded, ok := decode(text)
		return ok && holdsSecret(decoded)
	}
	return false
}
