// Package workspace is what every command works on: a snapshot of files, the targets
// in it, what each of those reads, and which of them a change affects.
//
// A Workspace lasts, and holds only caches that are keyed by content. Each use takes a new
// Snapshot, so it sees the files as they are then. select.go turns the user's words into
// targets, cluster.go follows a root to its apps, and change.go pairs the targets of two revisions.
package workspace

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/knit/knit/internal/argocd"
	"github.com/knit/knit/internal/engine"
	"github.com/knit/knit/internal/flux"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/par"
	"github.com/knit/knit/internal/remote"
	"github.com/knit/knit/internal/repo"
	"github.com/knit/knit/internal/target"
)

// controllers returns the finders of apps. A new kind of app is one more line here.
func controllers(env target.Env) []target.Controller {
	return []target.Controller{
		flux.New(env),
		argocd.New(env),
	}
}

// A Workspace is some files and the options to build them with. Any number of snapshots may use one at once.
type Workspace struct {
	files    func() (*load.Volume, error)
	confined bool
	options  engine.Options
	cache    *engine.Cache // nil if nothing is kept
}

// New returns a workspace on what files returns at each use. If it is
// confined, no build leaves their working directory.
func New(files func() (*load.Volume, error), confined bool, options engine.Options) *Workspace {
	w := &Workspace{files: files, confined: confined, options: options}
	if !options.NoReuse {
		w.cache = &engine.Cache{Keep: true}
	}
	return w
}

// OnDisk returns a workspace on the machine's files, from the working directory.
func OnDisk(options engine.Options) *Workspace {
	return New(func() (*load.Volume, error) { return load.Disk(".") }, false, options)
}

// A Mode suits a snapshot to its use.
type Mode struct {
	// Trace keeps what says why a step matched nothing, and lets no warning fail a build.
	Trace bool
	// Passive keeps folder targets from fetching and from running programs. So it does
	// for apps, but for those that have to be built since their files mention other apps.
	Passive bool
}

// A run is what the snapshots of one use share.
type run struct {
	*Workspace
	Mode
	ctx     context.Context
	options engine.Options
	shared  engine.Shared
	// Repo is nil if the files are not on disk.
	Repo *repo.Repo
	top  string
	// base is the revision that a change starts from, as the user named it.
	base string

	surveys par.Memo[load.Dir, *survey]
}

// A Snapshot is the files at one moment or revision. Whoever takes one must close it.
type Snapshot struct {
	*run
	// Session builds. scanner only looks at which files are read, and never fetches.
	Session, scanner *engine.Session

	// changed is set on both sides of a Change. It and twin are set on an earlier revision that shares the later's work.
	changed *pathIndex
	twin    *Snapshot
	// revisions is set on any snapshot that is one of two.
	revisions *repo.Change
	// frugal keeps it from fetching a remote base only to see whether that declares apps.
	frugal bool

	settings    func() (*Settings, error)
	controllers func() []target.Controller
	checkout    func() load.Dir
	roots       func() ([]*Cluster, error)
	passingOver func() *engine.Session

	fetched      par.Memo[fetchKey, load.Dir]
	layouts      par.Memo[string, *layout]
	clusters     par.Memo[rootKey, *Cluster]
	inputs       par.Memo[*target.Target, []*engine.Inputs]
	declaring    par.Memo[string, declaration]
	counterparts par.Memo[*target.Target, *target.Target]
	leading      par.Memo[*engine.Inputs, bool]
	built        sync.Map // *target.Target to *outcome, for those that were built to find others
	known        sync.Map // identity to *target.Target
	owners       sync.Map // a root's *target.Target to its *Cluster
}

// Snapshot returns the files as they are now. Its work ends when ctx does.
func (w *Workspace) Snapshot(ctx context.Context, mode Mode) (*Snapshot, error) {
	volume, err := w.files()
	if err != nil {
		return nil, err
	}
	r := &run{Workspace: w, Mode: mode, ctx: ctx, options: w.options, top: volume.Cwd().Path}
	if volume.IsDisk() {
		r.Repo = repo.Open(ctx, volume)
	}
	if r.Repo != nil && r.Repo.Top != "" && !w.confined {
		r.top = r.Repo.Top
	}
	r.shared = engine.Shared{Cache: cmp.Or(w.cache, &engine.Cache{}), Store: &engine.Store{}, Trace: mode.Trace}
	if r.Repo != nil && r.Repo.Top != "" && w.options.Plugins.Enabled {
		ignored := func() []string { return r.Repo.Ignored(r.top) }
		r.shared.Copies = &engine.Copies{Top: r.top, Ignored: sync.OnceValue(ignored)}
	}
	if w.options.Remote.Enabled {
		// One fetcher serves both sides of a change, so that they see a branch at the same commit.
		r.shared.Fetcher = remote.New(ctx, w.options.Remote)
	}
	r.options.Strict = r.options.Strict && !mode.Trace
	s := r.snapshot(volume, nil)
	r.shared.Helm = s.Session.Helm()
	r.shared.Turns = s.Session.Turns()
	return s, nil
}

// snapshot returns one of a volume. twin may be nil.
func (r *run) snapshot(volume *load.Volume, twin *engine.Twin) *Snapshot {
	if r.confined {
		volume = volume.Cwd().View(load.Filter{}).Volume
	}
	shared := r.shared
	shared.Twin = twin
	s := &Snapshot{run: r, frugal: r.Passive, Session: shared.NewSession(r.ctx, volume, r.options)}
	passive := r.options
	passive.Helm.Enabled = false
	passive.Plugins.Enabled = false
	scanning := engine.Shared{Cache: shared.Cache, Store: shared.Store, Twin: twin, Trace: r.Trace}
	s.scanner = scanning.NewSession(r.ctx, volume, passive)
	s.passingOver = sync.OnceValue(func() *engine.Session {
		passing := r.shared
		passing.Twin = twin
		passing.PassOver = true
		return passing.NewSession(r.ctx, volume, r.options)
	})
	s.settings = sync.OnceValues(s.readSettings)
	s.checkout = sync.OnceValue(func() load.Dir { return s.Top().View(load.Filter{}) })
	s.roots = sync.OnceValues(s.findRoots)
	s.controllers = sync.OnceValue(func() []target.Controller {
		return controllers(target.Env{
			Context:     r.ctx,
			Files:       s.Session,
			Repos:       sources{s: s},
			Helm:        s.Session.Helm(),
			KubeVersion: s.kubeVersion(),
		})
	})
	return s
}

// Close removes temporary clones and ends git's processes, for every snapshot that came from this one too.
func (s *Snapshot) Close() error {
	if s.Repo != nil {
		s.Repo.Close()
	}
	var errs []error
	if s.shared.Copies != nil {
		errs = append(errs, s.shared.Copies.Close())
	}
	if s.shared.Fetcher != nil {
		errs = append(errs, s.shared.Fetcher.Close())
	}
	return errors.Join(errs...)
}

// NewSession returns a session on the same files that has read none yet.
func (s *Snapshot) NewSession() *engine.Session {
	shared := s.shared
	shared.Store = nil
	return shared.NewSession(s.ctx, s.WorkDir().Volume, s.options)
}

// Options returns what the user has asked for.
func (s *Snapshot) Options() engine.Options { return s.options }

// Context returns what ends the snapshot's work.
func (s *Snapshot) Context() context.Context { return s.ctx }

// Fetcher returns what gets repositories and files, or nil if nothing may be fetched.
func (s *Snapshot) Fetcher() *remote.Fetcher { return s.shared.Fetcher }

// WorkDir returns the folder that the user's paths start from.
func (s *Snapshot) WorkDir() load.Dir { return s.Session.WorkDir() }

// Top returns the top folder of the checkout or, outside git, the working directory.
func (s *Snapshot) Top() load.Dir { return load.Dir{Volume: s.WorkDir().Volume, Path: s.top} }

// Show returns an absolute path as messages give it.
func (s *Snapshot) Show(path string) string { return s.WorkDir().Volume.Show(path) }
