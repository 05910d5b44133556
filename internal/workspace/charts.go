package workspace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/knit/knit/internal/engine"
	"github.com/knit/knit/internal/helm"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/par"
	"github.com/knit/knit/internal/target"
)

// A valuesHolder is the kind and the name of an object that gives a chart its values.
type valuesHolder struct{ kind, name string }

// BuildOnce is Build for a target that ChartsOf may ask for too, so that helm runs once for both.
func (s *Snapshot) BuildOnce(t *target.Target) (*engine.Result, error) {
	if hasChart(t) {
		return s.keep(t)
	}
	return s.Build(t)
}

func hasChart(t *target.Target) bool {
	return t.NotRendered == nil && slices.ContainsFunc(t.Sources, func(s target.Source) bool { return s.Values != nil })
}

// ChartsOf returns what gives the builds of the charts that take values from an object in the cluster of t.
// A ResourceSet's templates count as a chart, and need no helm.
// It passes over the targets that skip, which may be nil, takes.
func (s *Snapshot) ChartsOf(t *target.Target, skip func(*target.Target) bool) func(*object.Object) []*engine.Result {
	if t == nil || s.Cluster(t) == nil {
		return nil
	}
	c := s.Cluster(t)
	return func(o *object.Object) []*engine.Result {
		var results []*engine.Result
		for _, reader := range c.chartReaders()[valuesHolder{kind: o.Kind, name: o.Name}] {
			if skip != nil && skip(reader) {
				continue
			}
			if result, err := s.keep(reader); err == nil {
				results = append(results, result)
			}
		}
		return results
	}
}

func (c *Cluster) findChartReaders() map[valuesHolder][]*target.Target {
	readers := map[valuesHolder][]*target.Target{}
	for _, t := range c.Targets {
		if !hasChart(t) {
			continue
		}
		holders := slices.Concat(slices.Compact([]*object.Object{t.Declarer, t.Object}), t.ValuesFrom)
		if t.Sources[0].Op == object.OpTemplate {
			holders = append(holders, t.Consulted...) // the providers of its inputs
		}
		for _, o := range holders {
			if o != nil {
				holder := valuesHolder{kind: o.Kind, name: o.Name}
				readers[holder] = append(readers[holder], t)
			}
		}
	}
	return readers
}

const definitionKind = "CustomResourceDefinition"

// ForCharts implements target.Cluster.
func (r *resolution) ForCharts() target.ChartCluster { return r }

// ForCharts implements target.Cluster. What is resolved after the walk is never built.
func (*Cluster) ForCharts() target.ChartCluster { return nil }

// A chartQuestion is what charts have asked of a destination and were told, or
// a chart that is installed there, or one whose search is watched.
type chartQuestion struct {
	destination string
	asked       helm.Questions
	except      string
	answer      []string
	installed   *helm.Installation
	watched     *helm.Installation
}

func (q *chartQuestion) isStale(x *index) bool {
	return !q.asked.IsEmpty() && !slices.Equal(q.answer, q.answerFrom(x))
}

func (q *chartQuestion) answerFrom(x *index) []string {
	return q.asked.Select(x.apisIn(apiScope{destination: q.destination, except: q.except}))
}

// signs returns what the files of an app mention if it prints a definition that is asked for. Where the groups
// are known, that is the end of its name. mayPrint passes over the first character, as it does that of a kind.
func (q *chartQuestion) signs() []string {
	if q.asked.Open {
		return []string{definitionKind}
	}
	var signs []string
	for _, api := range q.asked.APIs {
		group, _, _ := strings.Cut(api, "/")
		signs = append(signs, "*."+group)
	}
	return signs
}

// DefinedAPIs implements helm.Cluster, and keeps the question. It is asked only during the walk.
func (r *resolution) DefinedAPIs(destination string, asked helm.Questions, except string) []string {
	if asked.IsEmpty() {
		return nil
	}
	q := &chartQuestion{destination: cmp.Or(destination, r.host()), asked: asked, except: except}
	q.answer = q.answerFrom(&r.cluster.index)
	r.keep(question{forCharts: q})
	return q.answer
}

// Enlist implements helm.Cluster.
func (r *resolution) Enlist(destination string, chart *helm.Installation) {
	r.keep(question{forCharts: &chartQuestion{destination: cmp.Or(destination, r.host()), installed: chart}})
}

// Watch implements helm.Cluster.
func (r *resolution) Watch(chart *helm.Installation) {
	destination := cmp.Or(chart.Destination, r.host())
	r.keep(question{forCharts: &chartQuestion{destination: destination, except: chart.Except, watched: chart}})
}

// seekAgain has the charts that the walk has built look at those of the levels since then.
// What one finds there goes into the index, which makes its question stale.
func (c *Cluster) seekAgain() {
	type watch struct {
		*chartQuestion
		of *resolution
	}
	var all []watch
	for _, r := range c.asked {
		for _, q := range r.questions {
			if q.forCharts != nil && q.forCharts.watched != nil {
				all = append(all, watch{chartQuestion: q.forCharts, of: r})
			}
		}
	}
	found, _ := par.Map(all, func(w watch) ([]string, error) { return w.watched.SeekAgain(c.s.ctx), nil })
	for i, w := range all {
		if len(found[i]) == 0 {
			continue
		}
		c.index.addFoundLate(apiScope{destination: w.destination, except: w.except}, found[i])
		// The earlier side of a change starts with the same settings, and must not be given the outdated build.
		for _, t := range w.of.targets {
			c.s.known.Delete(c.s.identity(t))
		}
	}
}

// Installations implements helm.Cluster. During the walk it has those of the levels so far.
// It takes no lock of the cluster's, since a chart may be rendered under that.
func (r *resolution) Installations(destination string) []*helm.Installation {
	destination = cmp.Or(destination, r.host())
	var all []*helm.Installation
	for _, other := range r.cluster.asked {
		other.mu.Lock()
		for _, q := range other.questions {
			if q.forCharts != nil && q.forCharts.installed != nil && q.forCharts.destination == destination {
				all = append(all, q.forCharts.installed)
			}
		}
		other.mu.Unlock()
	}
	return all
}

// QuestionsOf implements target.ChartCluster.
func (r *resolution) QuestionsOf(app *target.Target, k *target.Kustomization) helm.Questions {
	s := r.cluster.s
	// As for the app itself, the earlier side of a change need not load what the later has.
	part := &target.Target{Kind: target.App, Name: "the charts of " + app.ID, Settings: app.Settings}
	part.Sources = []target.Source{{Kustomization: k}}
	s.announce(part)
	var questions helm.Questions
	for _, in := range s.Inputs(part) {
		if in.Charts {
			questions = questions.Plus(in.Folder.ChartQuestions(s.ctx, s.Session.Helm()))
		}
	}
	return questions
}
