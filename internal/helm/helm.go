// Package helm renders charts by running the helm program, version 3 or 4.
//
// A Request says what to render, for a kustomization, Flux or Argo CD alike. The chart is
// a folder of any volume, or is pulled (pull.go) and then is a folder in memory. helm works
// in a private temporary folder, which holds the values and, if need be, a copy of the chart.
// Nothing here writes to the folder that a chart came from.
package helm

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os/exec"
	"regexp"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/knit/knit/internal/cache"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/par"
)

// Options are the settings for charts.
type Options struct {
	// Enabled lets a build run helm, which may pull charts.
	Enabled bool
	// Command is the program: a path, or a name in PATH. The default is helm.
	Command string
	// KubeVersion and APIVersions serve the charts that do not set their own.
	KubeVersion string
	APIVersions []string
	// Debug acts as `debug: true` on every chart.
	Debug bool
	// Offline allows only the charts that are on disk or in the cache.
	Offline bool
}

// A Runner is the helm program, as all the builds of one run share it. It is safe for concurrent use.
type Runner struct {
	Options
	store cache.Store
	slots chan struct{} // holds a value for each helm that is pulling or rendering

	version par.Lazy[struct{}]
	pulls   par.Memo[Source, *Pulled] // a range is resolved once, so both sides of a diff see one version
	logins  par.Lazy[*logins]

	questions par.Memo[load.Dir, Questions] // by a chart's folder or archive
	groups    par.Memo[load.Dir, []string]
	probes    atomic.Int32 // how often a search has had to choose between a rendering and pulls

	debugTurn sync.Mutex
	debug     io.Writer
}

// NewRunner returns a Runner, which has touched neither disk nor network yet and needs no closing.
// store keeps pulled charts between runs. debug, which may be nil, gets what a
// chart rendered before it failed in debug mode.
func NewRunner(options Options, store cache.Store, debug io.Writer) *Runner {
	options.Command = cmp.Or(options.Command, "helm")
	return &Runner{
		Options: options,
		store:   store,
		debug:   debug,
		// helm waits on the network as well as computing, so small machines get more than one a core.
		slots: make(chan struct{}, max(4, runtime.GOMAXPROCS(0))),
	}
}

// Parallel returns how many charts are worked on at once. Further calls wait their turn.
func (r *Runner) Parallel() int { return cap(r.slots) }

// ErrNotRendered is what errors.Is finds where nothing is known to be wrong with a chart, but this
// run may not render it: helm is not enabled, or the chart would have to be pulled offline.
var ErrNotRendered = errors.New("the chart is not rendered")

// Refused reports whether an error of Render is helm's own verdict, and not a failure to run it.
func Refused(err error) bool {
	_, exited := errors.AsType[*exec.ExitError](err)
	return exited
}

// notRendered is ErrNotRendered in other words.
type notRendered string

func (n notRendered) Error() string { return string(n) }
func (notRendered) Unwrap() error   { return ErrNotRendered }

// Disabled returns why the chart that is asked for at a position is not rendered, or nil if helm is enabled.
func (r *Runner) Disabled(at diag.Pos) *diag.Diagnostic {
	if r != nil && r.Enabled {
		return nil
	}
	return diag.Errorf(at, "%w", notRendered("must specify --enable-helm to render a chart"))
}

// checkVersion returns an error unless the program is helm 3 or 4. It asks once.
func (r *Runner) checkVersion(ctx context.Context, j *job) error {
	_, err := r.version.Get(func() (struct{}, error) {
		asker := job{runner: r, scratch: j.scratch}
		out, err := asker.run(ctx, asker.configuredIn(""), "version", "--short")
		if err != nil {
			return struct{}{}, err
		}
		return struct{}{}, r.judgeVersion(string(out))
	})
	return placed(err, j.at)
}

func (r *Runner) judgeVersion(printed string) error {
	found := regexp.MustCompile(`(\d+)(\.\d+)+`).FindStringSubmatch(printed)
	switch {
	case found == nil:
		return diag.Errorf(diag.Pos{}, "`%s version --short` printed no version", r.Command).
			WithHelp("--helm-command must name helm 3 or 4")
	case found[1] != "3" && found[1] != "4":
		return diag.Errorf(diag.Pos{}, "charts need helm 3 or 4, and %s is version %s", r.Command, found[0]).
			WithHelp("name another with --helm-command")
	}
	return nil
}

// placed gives a position to the error of work that several charts share.
// Each reports it at its own entry, so that scheduling does not show.
func placed(err error, at diag.Pos) error {
	shared, ok := errors.AsType[*diag.Diagnostic](err)
	if !ok {
		return err
	}
	return shared.WithPos(at)
}
