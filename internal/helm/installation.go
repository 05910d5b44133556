package helm

// A controller tells a chart every API that its cluster serves, and many charts leave out a ServiceMonitor or the like
// unless its API is among those. In git, the custom ones are the CustomResourceDefinitions that go to that cluster.
//
// Those that apps print are asked for as the target is made, so that a diff knows when they change. Those of other
// charts cost a pull each, and are sought only as the chart is rendered, if it still lacks an answer that matters:
// it is rendered once more, with a yes to all its questions, and prints something else.

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/par"
	"github.com/knit/knit/internal/tree"
)

const definitionKind = "CustomResourceDefinition"

// A Cluster is what a root deploys, by the destinations of its targets.
type Cluster interface {
	// DefinedAPIs returns, sorted, those that apps define in a destination and that some charts may ask for.
	// What the chart called except prints does not count, unless that is empty.
	DefinedAPIs(destination string, questions Questions, except string) []string
	// Enlist adds a chart whose output is not among those of apps. Installations returns such charts.
	Enlist(destination string, chart *Installation)
	Installations(destination string) []*Installation
}

// APIsDefinedBy returns GROUP/VERSION and GROUP/VERSION/KIND for all that an object makes a cluster serve.
func APIsDefinedBy(root *tree.Node) []string {
	if root.Get("kind").Str() != definitionKind {
		return nil
	}
	spec := root.Get("spec")
	var apis []string
	for _, version := range spec.Get("versions").Elements() {
		if version.Get("served").Str() != "false" {
			api := spec.Get("group").Str() + "/" + version.Get("name").Str()
			apis = append(apis, api, api+"/"+spec.Get("names", "kind").Str())
		}
	}
	return apis
}

// SpellAPIs returns a text that changes when a list does, and is empty if that is.
func SpellAPIs(apis []string) string {
	if len(apis) == 0 {
		return ""
	}
	return fmt.Sprintf("APIs: %x\n", sha256.Sum256([]byte(strings.Join(apis, " "))))
}

// An Installation is a chart that a controller installs in one destination of a cluster.
type Installation struct {
	Runner      *Runner
	Cluster     Cluster
	Destination string
	// Except is the chart's own name, if it is not to see what it defines itself.
	Except string
	// Defined are the Cluster's DefinedAPIs.
	Defined []string
	// Request returns what the controller applies. It pulls the chart if need be.
	Request func(ctx context.Context) (Request, error)

	atHand   atomic.Bool        // nothing more has to be pulled for it
	provided par.Lazy[[]string] // the APIs that it defines
	found    par.Lazy[[]string] // those that it asks for, and other charts define
}

// Render is Runner.Render, with the APIs that the cluster serves. The first request must have the true values.
func (in *Installation) Render(ctx context.Context, request Request) ([]*tree.Node, error) {
	questions, _, err := in.read(ctx, request)
	if err != nil {
		return nil, err
	}
	request.APIVersions = slices.Concat(request.APIVersions, questions.Select(in.Defined))
	var plain par.Lazy[[]*tree.Node]
	renderPlain := func() ([]*tree.Node, error) {
		return plain.Get(func() ([]*tree.Node, error) { return in.Runner.Render(ctx, request) })
	}
	found, err := in.found.Get(func() ([]string, error) { return in.seek(ctx, request, questions, renderPlain) })
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return renderPlain()
	}
	return in.Runner.Render(ctx, request.withAPIs(found))
}

func (r Request) withAPIs(more []string) Request {
	r.APIVersions = slices.Concat(r.APIVersions, more)
	return r
}

// read returns the questions of a request's chart, and the folders and archives that it consists of.
func (in *Installation) read(ctx context.Context, request Request) (Questions, []load.Entry, error) {
	dependencies, err := in.Runner.missingDependencies(ctx, request.Chart, request.At)
	if err != nil {
		return Questions{}, nil, err
	}
	in.atHand.Store(true)
	parts := append([]load.Entry{request.Chart.folder()}, dependencies...)
	var questions Questions
	for _, part := range parts {
		questions = questions.Plus(in.Runner.questionsIn(part))
	}
	return questions, parts, nil
}

// seek returns the APIs that a request lacks, and that the cluster's charts define.
// It may return none if they would change nothing in what renderPlain returns.
func (in *Installation) seek(
	ctx context.Context, request Request, questions Questions, renderPlain func() ([]*tree.Node, error),
) ([]string, error) {
	lacking := slices.DeleteFunc(slices.Clone(questions.APIs), func(api string) bool {
		// OpenShift's own are what many charts tell it by, and no chart brings them.
		return slices.Contains(request.APIVersions, api) || strings.HasSuffix(groupOf(api), ".openshift.io")
	})
	others := slices.DeleteFunc(in.Cluster.Installations(in.Destination), func(other *Installation) bool {
		return in.Except != "" && other.Except == in.Except
	})
	if len(lacking) == 0 || len(others) == 0 {
		return nil, nil
	}
	needsPull := slices.ContainsFunc(others, func(other *Installation) bool { return !other.atHand.Load() })
	if needsPull && !in.matters(ctx, request, lacking, renderPlain) {
		return nil, nil
	}
	provided := make([][]string, len(others))
	errs := make([]error, len(others))
	par.EachOn(in.Runner.Parallel(), len(others), func(i int) {
		provided[i], errs[i] = others[i].provides(ctx, lacking)
	})
	found := questions.Select(union(provided...))
	unread := diag.Join(errs...)
	lacking = slices.DeleteFunc(lacking, func(api string) bool { return slices.Contains(found, api) })
	if unread == nil || len(lacking) == 0 {
		return found, nil
	}
	request = request.withAPIs(found)
	if !in.matters(ctx, request, lacking, func() ([]*tree.Node, error) { return in.Runner.Render(ctx, request) }) {
		return found, nil
	}
	reason := notRendered("the chart asks whether the cluster has " + strings.Join(lacking, ", ") +
		", and another chart, which may define that, cannot be rendered")
	return nil, diag.Errorf(request.At, "%w", reason).
		WithHelp("if the cluster has it, give the root a stand-in for its CRD, or pass --helm-api-versions").
		WithNoteAt(diag.All(unread)[0].Pos, "the other chart is at")
}

// matters reports whether a request would give something else with further APIs.
func (in *Installation) matters(
	ctx context.Context, request Request, apis []string, renderPlain func() ([]*tree.Node, error),
) bool {
	plain, plainErr := renderPlain()
	probe := request.withAPIs(apis)
	probe.HasSecrets = true // If this one fails, debug mode has nothing to show.
	probed, err := in.Runner.Render(ctx, probe)
	if plainErr != nil || err != nil {
		return (plainErr == nil) != (err == nil)
	}
	before := tree.NewList(request.At, plain...)
	after := tree.NewList(request.At, probed...)
	if tree.Equal(before, after) {
		return false
	}
	again, err := in.Runner.Render(ctx, request)
	return err != nil || !differsAtRandom(before, tree.NewList(request.At, again...), after)
}

// differsAtRandom reports whether other differs from first only where again, a second rendering of first, does too.
func differsAtRandom(first, again, other *tree.Node) bool {
	switch {
	case tree.Equal(first, other):
		return true
	case first.IsScalar():
		return !tree.Equal(first, again)
	case first.Len() != again.Len() || first.Len() != other.Len():
		return false
	}
	for i := range first.Len() {
		if !differsAtRandom(first.Child(i), again.Child(i), other.Child(i)) {
			return false
		}
	}
	return true
}

// provides returns the APIs that the chart defines. It is rendered only if its text has a group that is wanted.
func (in *Installation) provides(ctx context.Context, wanted []string) ([]string, error) {
	request, err := in.Request(ctx)
	if err != nil {
		return nil, err
	}
	questions, parts, err := in.read(ctx, request)
	if err != nil {
		return nil, err
	}
	mayDefine := func(part load.Entry) bool {
		groups := in.Runner.groupsIn(part)
		return slices.ContainsFunc(wanted, func(api string) bool { return slices.Contains(groups, groupOf(api)) })
	}
	if !slices.ContainsFunc(parts, mayDefine) {
		return nil, nil
	}
	return in.provided.Get(func() ([]string, error) {
		// It is not told of other charts in its turn, so no two wait for each other.
		roots, err := in.Runner.Render(ctx, request.withAPIs(questions.Select(in.Defined)))
		var apis []string
		for _, root := range roots {
			apis = append(apis, APIsDefinedBy(root)...)
		}
		return apis, err
	})
}
