package helm

import (
	"slices"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/tree"
)

// UseDecoys readies a request whose last values file holds all its values, with decoys in place of the secret ones.
// An entry of Set stays if it agrees with those: helm reads a number there as an integer, and in a file as a float.
func (r *Request) UseDecoys(values *tree.Node) {
	differs := func(a Assignment) bool {
		n := values
		for _, step := range a.Path {
			n = step.Follow(n)
		}
		return !tree.Equal(n, a.Value)
	}
	r.Set = slices.DeleteFunc(slices.Clone(r.Set), func(setting string) bool {
		assignments, err := ParseSet(setting, false, diag.Pos{})
		return err != nil || slices.ContainsFunc(assignments, differs)
	})
	r.SetString = nil
	r.hasDecoys = true
	r.SkipSchemaValidation = true
	r.HasSecrets = true // A decoy gives its value away.
}
