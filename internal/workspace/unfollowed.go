package workspace

// A release's chart may print apps. Those are no targets, but a report must not pass over what they read.

import (
	"bytes"
	"slices"
	"sync"

	"github.com/knit/knit/internal/engine"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/secret"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/yaml"
)

// HidesApps reports whether a target is a release whose chart seems to print apps, without rendering it.
func (s *Snapshot) HidesApps(t *target.Target) bool {
	if t.Kind != target.Release {
		return false
	}
	spec := t.Object.Root.Get("spec")
	isTemplateOfApps := func(path string) bool { return yaml.HasFileExtension(path) && s.declaresApp(path) }
	return namesChartOfApps(spec.Get("chart", "spec", "chart").Str()+spec.Get("chartRef", "name").Str()) ||
		hasValuesForApps(t) || slices.ContainsFunc(s.Files(t), isTemplateOfApps)
}

// hasValuesForApps reports whether a release is given what an app would need.
func hasValuesForApps(t *target.Target) bool {
	values := t.Values
	if values == nil {
		values = t.Object.Root.Get("spec", "values")
	}
	return values != nil && namesSource(yaml.AppendJSON(nil, values))
}

// namesSource reports whether a text has one of the keys by which an app names its source.
func namesSource(text []byte) bool {
	return bytes.Contains(text, []byte("sourceRef")) || bytes.Contains(text, []byte("repoURL"))
}

// UnfollowedApps returns, as KIND/NAME, the apps and the releases that a release has printed.
func (s *Snapshot) UnfollowedApps(result *engine.Result) []string {
	return namesOfApps(result, s.declares)
}

func namesOfApps(result *engine.Result, test func(*object.Object) bool) []string {
	if result.Target.Kind != target.Release {
		return nil
	}
	var names []string
	secrets := sync.OnceValue(func() *secret.Finder { return secret.Of(result) })
	for _, o := range result.Objects {
		if test(o) {
			names = append(names, o.Kind+"/"+secrets().ID(o).Name)
		}
	}
	return names
}

// Unexplained returns those of the files of UnreadByApps that a report would else pass over: no folder reads them,
// and they are not Unreached. One that is excluded is not deployed.
func (c *Change) Unexplained(unreadByApps, unreached []string) []string {
	return slices.DeleteFunc(slices.Clone(unreadByApps), func(path string) bool {
		isReader := func(p *Pair) bool { return slices.Contains(p.Files, path) }
		return c.isExcluded(path) || slices.Contains(unreached, path) ||
			slices.ContainsFunc(c.Pairs, isReader) || c.hasSameData(path)
	})
}

// UnfollowedReaders renders a release, and returns as KIND/NAME the apps in it that may read one of some files.
func (s *Snapshot) UnfollowedReaders(release *target.Target, paths []string) ([]string, error) {
	result, err := s.BuildOnce(release)
	if err != nil {
		return nil, err
	}
	mayRead := func(t *target.Target) bool {
		if t.First {
			return false // It leads back to the root.
		}
		hidesMore := t.Kind == target.App && (t.NotRendered != nil || s.MayLead(t))
		return hidesMore || len(s.Readers([]*target.Target{t}, paths)) > 0
	}
	return namesOfApps(result, func(o *object.Object) bool {
		return slices.ContainsFunc(s.controllers(), func(c target.Controller) bool {
			return c.Declares(o) != "" && slices.ContainsFunc(c.Resolve(o, s.Cluster(release)), mayRead)
		})
	}), nil
}
