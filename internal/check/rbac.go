package check

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/schema"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/validate"
)

const emptyGrant = "empty-grant"

// An api is the groups and the resources that a role can name.
type api struct {
	groups    []string            // built-in ones, and those of well-known projects
	resources []string            // built-in ones
	servedBy  map[string][]string // the built-in groups that have each resource
}

var builtinAPI = sync.OnceValue(func() *api {
	a := &api{servedBy: map[string][]string{}}
	groups := map[string]bool{"extensions": true}
	for _, t := range schema.StableTypes() {
		resource := pluralOf(t.Kind)
		if !slices.Contains(a.servedBy[resource], t.Group) {
			a.servedBy[resource] = append(a.servedBy[resource], t.Group)
		}
		groups[t.Group] = true
	}
	for group := range schema.ReferenceGroups() {
		groups[group] = true
	}
	delete(groups, "")
	a.groups = slices.Sorted(maps.Keys(groups))
	a.resources = slices.Sorted(maps.Keys(a.servedBy))
	return a
})

func pluralOf(kind string) string {
	kind = strings.ToLower(kind)
	switch {
	case kind == "endpoints":
		return kind
	case strings.HasSuffix(kind, "s"):
		return kind + "es"
	case strings.HasSuffix(kind, "y") && !strings.HasSuffix(kind, "ay"):
		return strings.TrimSuffix(kind, "y") + "ies"
	}
	return kind + "s"
}

// checkRoles reports the rules of roles that grant nothing, for a slip in a group, a resource or a verb.
// The API server takes any word there.
func (t *target) checkRoles() {
	for _, o := range t.Objects {
		if o.Group != "rbac.authorization.k8s.io" {
			continue
		}
		for _, rule := range o.Root.Get("rules").Elements() {
			if t.checkGroups(o, rule) {
				t.checkResources(o, rule)
			}
			t.checkVerbs(o, rule)
		}
	}
}

// checkGroups reports whether a rule's groups are all built in, so that its resources can be judged.
func (t *target) checkGroups(o *object.Object, rule *tree.Node) (allBuiltin bool) {
	groups := rule.Get("apiGroups").Elements()
	allBuiltin = len(groups) > 0
	for _, group := range groups {
		if schema.IsBuiltin(group.Text) {
			continue
		}
		allBuiltin = false
		meant, found := t.meantGroup(group.Text)
		// With the right one beside it, the slip does no harm.
		if found && !hasWord(rule.Get("apiGroups"), meant) && !validate.IsPlaceholder(group.Text) {
			t.add(o, diag.Warnf(group.Pos, emptyGrant, "there is no API group %s, so %s grants nothing in it",
				t.quote(o, group), called(o)).
				WithHelp("did you mean %q? A group is written without its version", meant))
		}
	}
	return allBuiltin
}

func (t *target) checkResources(o *object.Object, rule *tree.Node) {
	all := builtinAPI()
	for _, resource := range rule.Get("resources").Elements() {
		name, sub, _ := strings.Cut(resource.Text, "/")
		groups := all.servedBy[name]
		if groups == nil {
			meant := diag.Misspelt(name, all.resources)
			if plural := pluralOf(name); all.servedBy[plural] != nil {
				meant = plural
			}
			inGroup := slices.ContainsFunc(all.servedBy[meant], func(group string) bool {
				return hasWord(rule.Get("apiGroups"), group)
			})
			whole := strings.TrimSuffix(meant+"/"+sub, "/")
			if inGroup && !grants(o, all.servedBy[meant], whole) {
				t.add(o, diag.Warnf(resource.Pos, emptyGrant, "there is no resource %s, so %s grants nothing on it",
					t.quote(o, resource), called(o)).WithHelp("did you mean %q?", whole))
			}
			continue
		}
		if grants(o, groups, resource.Text) {
			continue
		}
		// A rule that is of use for its other resources often lists a few more than it needs.
		// `extensions` is for old clusters.
		useless := !hasWord(rule.Get("apiGroups"), "extensions") &&
			!slices.ContainsFunc(rule.Get("resources").Elements(), func(other *tree.Node) bool {
				name, _, _ := strings.Cut(other.Text, "/")
				return all.servedBy[name] == nil || grants(o, all.servedBy[name], other.Text)
			})
		t.add(o, graded(useless, resource.Pos, emptyGrant,
			"%s are not in this rule's API groups, so %s grants nothing on them",
			name, called(o)).WithHelp("they are in %q", groups[0]))
	}
}

// grants reports whether some rule of a role is for a resource in one of some groups.
func grants(role *object.Object, groups []string, resource string) bool {
	return slices.ContainsFunc(role.Root.Get("rules").Elements(), func(rule *tree.Node) bool {
		inGroup := slices.ContainsFunc(groups, func(group string) bool { return hasWord(rule.Get("apiGroups"), group) })
		return inGroup && hasWord(rule.Get("resources"), resource)
	})
}

// hasWord reports whether a list of a rule takes in a word.
func hasWord(list *tree.Node, word string) bool {
	return slices.ContainsFunc(list.Elements(), func(item *tree.Node) bool {
		return item.Str() == word || item.Text == "*"
	})
}

func (t *target) checkVerbs(o *object.Object, rule *tree.Node) {
	verbs := []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection", "impersonate",
		"escalate"}
	if rule.Get("nonResourceURLs") != nil {
		return // Those take HTTP's verbs.
	}
	for _, verb := range rule.Get("verbs").Elements() {
		// Among words of three letters, `use`, `set` and `put` are no slips.
		if slices.Contains(verbs, verb.Text) || len(verb.Text) < 4 && verb.Text == strings.ToLower(verb.Text) {
			continue
		}
		if meant := diag.Misspelt(verb.Text, verbs); meant != "" && !hasWord(rule.Get("verbs"), meant) {
			t.add(o, diag.Warnf(verb.Pos, emptyGrant, "there is no verb %s, so %s grants nothing by it",
				t.quote(o, verb), called(o)).WithHelp("did you mean %q?", meant))
		}
	}
}
