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
