package helm

import (
	"slices"
	"testing"
)

func TestAClusterNamesItsVersionsAndItsKinds(t *testing.T) {
	apis := (&Runner{}).ClusterAPIs()
	for _, want := range []string{"apiregistration.k8s.io/v1", "apiregistration.k8s.io/v1/APIService", "v1/Pod"} {
		if !slices.Contains(apis, want) {
			t.Errorf("a cluster lacks %s", want)
		}
	}
}

// An open question has every app with a definition built, and the chart rendered twice.
func TestACommentAmongValuesAsksNothing(t *testing.T) {
	for text, want := range map[string]bool{
		"# This spares a look at .Capabilities.APIVersions\nmode: always\n":   false,
		"extra: |\n  # {{ .Capabilities.APIVersions.Has .Values.api }}\n":     true,
		"extra: |\n  {{ if\n  .Capabilities.APIVersions.Has .Values.api }}\n": true,
	} {
		if got := QuestionsInValues([]byte(text)); got.Open != want {
			t.Errorf("%q asks %+v", text, got)
		}
	}
}
