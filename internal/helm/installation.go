package helm

// A controller tells a chart every API that its cluster serves, and many charts leave out a ServiceMonitor or the like
// unless its API is among those. In git, the custom ones are the CustomResourceDefinitions that go to that cluster.
//
// Those that apps print are asked for as the target is made, so that a diff knows when they change. Those of other
// charts cost a pull each, and are sought only when they are needed (search.go). Whatever is still lacking
// may have been installed by hand, so a diff also renders the chart on the supposition that it is there.

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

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
	// Watch takes a chart that may be built before all others are enlisted. What
	// it then turns out to lack comes to be among the DefinedAPIs for its Except.
	Watch(chart *Installation)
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
	return fmt.Sprintf("%s%x\n", apisLabel, sha256.Sum256([]byte(strings.Join(apis, " "))))
}

const apisLabel = "\x00APIs: " // Its first byte sets it apart from what users write.

// WithoutAPIs returns a target's settings, less the texts of SpellAPIs that they end in.
func WithoutAPIs(settings string) string {
	rest, _, _ := strings.Cut(settings, apisLabel)
	return rest
}

// An Installation is a chart that a controller installs in one destination of a cluster.
type Installation struct {
	Runner      *Runner
	Cluster     Cluster
	Destination string
	// Name is what the chart is called, as far as that is known without pulling it.
	Name string
	// Except is the chart's own name, if it is not to see what it defines itself.
	Except string
	// Defined are the Cluster's DefinedAPIs.
	Defined []string
	// Request returns what the controller applies. It pulls the chart if need be.
	Request func(ctx context.Context) (Request, error)

	atHand   atomic.Bool // nothing more has to be pulled for it
	contents par.Lazy[*contents]
	provided par.Lazy[[]string] // the APIs that it defines
	// trials are the renderings with the true values that were made for no build. The next build may take one.
	trials par.Memo[trialKey, []*tree.Node]
	search search
}

// contents are what is known of an installation once its chart is at hand.
type contents struct {
	request   Request
	questions Questions
	parts     []load.Entry // the folders and archives that the chart consists of
}

type trialKey struct {
	includeCRDs bool
	apis        string
}

func keyOfTrial(request Request, apis []string) trialKey {
	return trialKey{includeCRDs: request.IncludeCRDs, apis: strings.Join(Union(apis), " ")}
}

// A Supposition is a cluster that has some APIs, beside those that have been found for a chart so far.
type Supposition struct {
	APIs []string
	// Anew asks for a run of helm of its own, which shows what is random.
	Anew bool
}

// Render is Runner.Render, with the APIs that the cluster serves, or else with those of a supposition.
// The request is the installation's own, but for its decoys and for IncludeCRDs.
func (in *Installation) Render(ctx context.Context, request Request, supposed *Supposition) ([]*tree.Node, error) {
	c, err := in.read(ctx)
	if err != nil {
		return nil, err
	}
	if supposed == nil {
		in.Seek(ctx)
	}
	request = request.withAPIs(c.questions.Select(in.Defined))
	found := in.found()
	switch {
	case supposed != nil && supposed.Anew:
		return in.renderQuietly(ctx, request, Union(found, supposed.APIs))
	case supposed != nil:
		return in.try(ctx, request, Union(found, supposed.APIs))
	case request.hasDecoys:
		return in.Runner.Render(ctx, request.withAPIs(found))
	}
	defer in.trials.Clear() // A second build is a search for random values.
	if in.trials.Has(keyOfTrial(request, found)) {
		if roots, err := in.try(ctx, request, found); err == nil {
			return roots, nil
		}
	}
	return in.Runner.Render(ctx, request.withAPIs(found))
}

// try renders a request with further APIs, once.
func (in *Installation) try(ctx context.Context, request Request, apis []string) ([]*tree.Node, error) {
	render := func() ([]*tree.Node, error) { return in.renderQuietly(ctx, request, apis) }
	return in.trials.Get(keyOfTrial(request, apis), render)
}

func (in *Installation) renderQuietly(ctx context.Context, request Request, apis []string) ([]*tree.Node, error) {
	request.HasSecrets = true // If this one fails, debug mode has nothing to show.
	return in.Runner.Render(ctx, request.withAPIs(apis))
}

func (r Request) withAPIs(more []string) Request {
	r.APIVersions = slices.Concat(r.APIVersions, more)
	return r
}

// read pulls the chart and its dependencies if need be.
func (in *Installation) read(ctx context.Context) (*contents, error) {
	return in.contents.Get(func() (*contents, error) {
		defer in.atHand.Store(true) // A pull that fails is not tried again either.
		request, err := in.Request(ctx)
		if err != nil {
			return nil, err
		}
		dependencies, err := in.Runner.missingDependencies(ctx, request.Chart, request.At)
		if err != nil {
			return nil, err
		}
		c := &contents{parts: append([]load.Entry{request.Chart.folder()}, dependencies...)}
		c.questions = request.Questions()
		for _, part := range c.parts {
			c.questions = c.questions.Plus(in.Runner.questionsIn(part))
		}
		c.request = request.withAPIs(c.questions.Select(in.Defined))
		return c, nil
	})
}

// Unanswered returns, sorted, the APIs that the chart names, and that neither apps nor the options give it.
func (in *Installation) Unanswered(ctx context.Context) ([]string, error) {
	c, err := in.read(ctx)
	if err != nil {
		return nil, err
	}
	return Without(c.questions.APIs, c.request.APIVersions), nil
}

// IsToldTheSameAs reports whether apps and the options give two charts, which can be read, the same answers.
func (in *Installation) IsToldTheSameAs(ctx context.Context, other *Installation) bool {
	own, ownErr := in.read(ctx)
	others, err := other.read(ctx)
	return ownErr == nil && err == nil && slices.Equal(own.request.APIVersions, others.request.APIVersions)
}

// Lacking returns those of Unanswered that have not been found in other charts so far. A build reports any error.
func (in *Installation) Lacking(ctx context.Context) []string {
	unanswered, _ := in.Unanswered(ctx)
	return Without(unanswered, in.found())
}

// Provides returns the APIs that the chart defines. It is rendered only if
// its text or its values seem to define a group that passes a test.
func (in *Installation) Provides(ctx context.Context, isWanted func(group string) bool) ([]string, error) {
	c, err := in.read(ctx)
	if err != nil {
		return nil, err
	}
	var groups []string
	for _, part := range c.parts {
		groups = append(groups, in.Runner.groupsIn(part)...)
	}
	for _, values := range c.request.Values {
		groups = append(groups, groupsInText(values.Text)...)
	}
	if !slices.Contains(groups, anyGroup) && !slices.ContainsFunc(groups, isWanted) {
		return nil, nil
	}
	return in.provided.Get(func() ([]string, error) {
		// It is not told of other charts in its turn, so no two wait for each other.
		roots, err := in.try(ctx, c.request, nil)
		if sought := in.sought(ctx); Refused(err) && len(sought) > 0 {
			// It may insist on an API of another chart. Where it is installed at all, it has that.
			roots, err = in.try(ctx, c.request, sought)
		}
		var apis []string
		for _, root := range roots {
			apis = append(apis, APIsDefinedBy(root)...)
		}
		return apis, err
	})
}
