package helm

import (
	"cmp"
	"slices"
	"sync"

	"github.com/knit/knit/internal/schema"
)

// defaultKubeVersion is that of a cluster about which nothing is said.
const defaultKubeVersion = "1.34"

// ClusterVersion returns the version that a controller's charts see. configured is the repository's own word, if any.
func (r *Runner) ClusterVersion(configured string) string {
	return cmp.Or(r.KubeVersion, configured, defaultKubeVersion)
}

// ClusterAPIs returns the APIs that a controller's charts see, beside helm's own.
// A cluster names each of its kinds too, which helm by itself does not.
func (r *Runner) ClusterAPIs() []string { return slices.Concat(builtinKinds(), r.APIVersions) }

var builtinKinds = sync.OnceValue(func() []string {
	var kinds []string
	for _, t := range schema.StableTypes() {
		// helm lacks the version too where its client has no such kinds, as for an APIService.
		kinds = append(kinds, t.APIVersion(), t.APIVersion()+"/"+t.Kind)
	}
	return Union(kinds)
})

var builtinGroups = sync.OnceValue(func() map[string]bool {
	groups := map[string]bool{}
	for _, t := range schema.StableTypes() {
		groups[t.Group] = true
	}
	return groups
})
