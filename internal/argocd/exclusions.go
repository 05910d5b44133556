package argocd

import (
	"slices"

	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/yaml"
)

// The keys of argocd-cm that make Argo CD blind to some kinds. It neither applies nor prunes those.
const (
	exclusionsKey = "resource.exclusions"
	inclusionsKey = "resource.inclusions"
)

// A kindFilter is an entry of one of those. A list that is empty takes all.
type kindFilter struct {
	At        diag.Pos
	APIGroups []string `key:"apiGroups"`
	Kinds     []string
	Clusters  []string
}

func (f kindFilter) takes(id object.ID, g *globs) bool {
	takesKind := len(f.Kinds) == 0 || slices.Contains(f.Kinds, "*") || slices.Contains(f.Kinds, id.Kind)
	return takesKind && (len(f.APIGroups) == 0 || g.matchesAny(f.APIGroups, id.Group))
}

// covers reports whether the entry is known to be for a cluster. server is empty if it is not known.
func (f kindFilter) covers(server string, g *globs) bool {
	return len(f.Clusters) == 0 || slices.Contains(f.Clusters, "*") || server != "" && g.matchesAny(f.Clusters, server)
}

// findFilters reads the settings that say which kinds Argo CD manages in the app's cluster.
func (a *application) findFilters() error {
	var errs [2]error
	a.exclusions, errs[0] = a.filtersOf(exclusionsKey, "resourceExclusions")
	a.inclusions, errs[1] = a.filtersOf(inclusionsKey, "resourceInclusions")
	return diag.Join(errs[:]...)
}

func (a *application) filtersOf(key, operatorField string) ([]kindFilter, error) {
	text := a.argo.ownSetting(key, operatorField)
	if text.Str() == "" {
		return nil, nil
	}
	a.dependOn(key, text.Text)
	return a.filters.Get(text, func() ([]kindFilter, error) {
		var filters []kindFilter
		err := decodeSetting(text, &filters)
		return filters, diag.Note(err, "Argo CD syncs nothing while it cannot read `%s`", key)
	})
}

// decodeSetting reads the list in YAML that a key of argocd-cm holds.
func decodeSetting[T any](text *tree.Node, into *[]T) error {
	docs, err := yaml.ParseInline(text.Text, text.Pos)
	if err != nil || len(docs) == 0 || docs[0].IsNil() {
		return err
	}
	var holder struct{ Setting []T }
	err = config.DecodeLeniently(tree.NewMap(text.Pos).With("setting", docs[0]), &holder)
	*into = holder.Setting
	return err
}

// exclusionOf returns why Argo CD passes over an object, and where that is set. It is "" for one that it manages.
// Where the cluster is not known, an object is kept unless it is excluded from all.
func (a *application) exclusionOf(id object.ID) (why string, at diag.Pos) {
	if id.Group == "events.k8s.io" || id.Group == "metrics.k8s.io" || id.Group == "" && id.Kind == "Event" ||
		id.Group == "coordination.k8s.io" && id.Kind == "Lease" {
		return "Argo CD's built-in exclusions", diag.Pos{}
	}
	for _, f := range a.exclusions {
		if f.takes(id, &a.globs) && f.covers(a.server, &a.globs) {
			return exclusionsKey, f.At
		}
	}
	covers := func(f kindFilter) bool { return f.covers(a.server, &a.globs) }
	includes := func(f kindFilter) bool { return f.takes(id, &a.globs) && (a.server == "" || covers(f)) }
	i := slices.IndexFunc(a.inclusions, covers)
	if i >= 0 && !slices.ContainsFunc(a.inclusions, includes) {
		return inclusionsKey, a.inclusions[i].At
	}
	return "", diag.Pos{}
}

// exclude drops the objects that Argo CD passes over.
func (a *application) exclude(run *target.Run) error {
	for slot, o := range run.Set.All() {
		why, at := a.exclusionOf(o.ID)
		if why == "" {
			continue
		}
		finding := diag.Warnf(o.Pos(), RuleExcludedObject, "%s is never applied, because of %s", o.ID, why).
			WithHelp("remove it, or deploy it in some other way")
		if at.File != nil {
			finding = finding.WithHelp("remove it, or change that setting").WithNoteAt(at, "the setting is at")
		}
		run.Findings = append(run.Findings, finding)
		run.Set.Begin(object.OpDestination, at.Or(a.object.Pos()))
		run.Set.Put(slot, nil)
	}
	return nil
}
