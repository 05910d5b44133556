package check

import (
	"path"
	"slices"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/schema"
)

const misspeltGroup = "misspelt-group"

// checkAPIGroups reports a custom resource whose API group is a slip for a well-known one.
func (t *target) checkAPIGroups() {
	for _, o := range t.Objects {
		// A group without a dot is no custom resource's, and the rule of unknown kinds has it.
		if schema.IsBuiltin(o.Group) || !strings.Contains(o.Group, ".") {
			continue
		}
		right, _ := t.meantGroup(o.Group)
		if right != "" && t.crds[groupKind{group: o.Group, kind: o.Kind}] == nil {
			t.add(o, diag.Warnf(o.Root.Get("apiVersion").Pos, misspeltGroup,
				"no well-known project has the API group %s", o.Group).
				WithHelp("did you mean `apiVersion: %s/%s`?", right, o.Version))
		}
	}
}

// meantGroup returns the API group that a word is a slip for.
func (r *run) meantGroup(word string) (group string, found bool) {
	meant, _ := r.meantGroups.Get(word, func() (meant meaning, _ error) {
		meant.group, meant.found = findMeantGroup(word)
		return meant, nil
	})
	return meant.group, meant.found
}

// A meaning is what a word stands for. The core group has no name.
type meaning struct {
	group string
	found bool
}

func findMeantGroup(word string) (group string, found bool) {
	known := builtinAPI().groups
	switch {
	case word == "*" || slices.Contains(known, word):
		return "", false
	case word == "core" || word == "v1" || word == "core/v1":
		return "", true
	case strings.Contains(word, "/"):
		group, _, _ = strings.Cut(word, "/")
		return group, true
	case !strings.Contains(word, ".") && slices.Contains(known, word+".k8s.io"):
		return word + ".k8s.io", true
	case word == "rbac" || word == "rbac.k8s.io":
		return "rbac.authorization.k8s.io", true
	}
	for _, other := range known {
		// As monitoring.coreos.io is for monitoring.coreos.com.
		if strings.Contains(word, ".") && strings.Contains(other, ".") &&
			strings.TrimSuffix(word, path.Ext(word)) == strings.TrimSuffix(other, path.Ext(other)) {
			return other, true
		}
		if isSlipInDomain(word, other) || !strings.Contains(word+other, ".") && diag.Misspelt(word, []string{other}) != "" {
			return other, true
		}
	}
	return "", false
}
