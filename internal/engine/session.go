// Package engine runs the steps of kustomizations in order, and shares their work.
//
// A build has four stages. Every kustomization that the root reaches is loaded,
// and its files are parsed, on all cores (prefetch.go). The plan (plan.go) refuses
// cycles and builds past the limits. Evaluation (layer.go) runs each layer's
// steps, bases first. The root's result is then finished (finish.go): hashes,
// references, vars and order. An app may join several such results, and has steps
// of its own that follow (target.go).
//
// A Session caches three things, and each is valid for this reason:
//
//   - A Folder and a parsed file depend only on bytes, which are taken not to
//     change during a session, but see rewritten.go. store.go and cache.go say what sessions share.
//   - A layer depends on its folder and on what it inherits, all of which is in
//     its key. It must never look at its includer in any other way.
//   - Plugins can print anything, so no layer that may run one is cached.
//
// Cached values are shared between goroutines and must not be changed. No
// computation waits on another until the plan has shown that there is no cycle.
package engine

import (
	"cmp"
	"context"
	"io"
	"sync/atomic"

	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/par"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
)

// A Session builds any number of targets of one snapshot, at the same time if need be.
type Session struct {
	ctx      context.Context
	options  Options
	shared   Shared
	cwd      load.Dir
	own      *load.Volume // that of cwd, or the one that it is a view of
	programs *programState
	cache    *Cache

	files   *Store
	folders par.Memo[folderKey, *Folder]
	tops    par.Memo[*target.Kustomization, *Folder]
	trees   par.Memo[load.Dir, *Inputs]
	patches par.Memo[config.String, []*tree.Node]

	*counters
}

// NewSession returns a session whose work ends when ctx does.
func NewSession(ctx context.Context, volume *load.Volume, options Options) *Session {
	return Shared{}.NewSession(ctx, volume, options)
}

// NewSession returns a session that shares all this.
func (shared Shared) NewSession(ctx context.Context, volume *load.Volume, options Options) *Session {
	own, _ := volume.Origin(volume.Cwd().Path)
	cache := cmp.Or(shared.Cache, &Cache{})
	if cache.Keep {
		cache.rememberPrinting()
	}
	return &Session{
		ctx:      ctx,
		options:  options,
		shared:   shared,
		cwd:      volume.Cwd(),
		own:      own,
		programs: newProgramState(options, shared),
		cache:    cache,
		files:    cmp.Or(shared.Store, &Store{}),
		counters: &cache.counters,
	}
}

// Context returns what ends the session's work.
func (s *Session) Context() context.Context { return s.ctx }

// WorkDir returns the folder that the paths given to Open and Build start from.
func (s *Session) WorkDir() load.Dir { return s.cwd }

type counters struct{ filesParsed, layersEvaluated, targetsBuilt atomic.Int64 }

// Work counts what the sessions of a cache have done, so that tests can see a slowdown without a clock.
type Work struct{ FilesParsed, LayersEvaluated, TargetsBuilt int64 }

// Work returns the counts so far.
func (c *counters) Work() Work {
	return Work{
		FilesParsed:     c.filesParsed.Load(),
		LayersEvaluated: c.layersEvaluated.Load(),
		TargetsBuilt:    c.targetsBuilt.Load(),
	}
}

// Open returns the kustomization in a folder that the user named.
func (s *Session) Open(path string) (*Folder, error) {
	dir, err := s.FindFolder(path)
	if err != nil {
		return nil, err
	}
	return s.folder(dir, s.options.LoadAnywhere)
}

// Build builds the kustomization in a folder that the user named.
func (s *Session) Build(path string) (*Result, error) {
	root, err := s.Open(path)
	if err != nil {
		return nil, err
	}
	return root.Build()
}

// Build builds the kustomization, in the session that it came from.
func (f *Folder) Build() (*Result, error) {
	return f.buildIn(f.session.options.Order, target.Capabilities{}, &f.session.programs.stderr)
}

func (f *Folder) buildIn(order Order, capabilities target.Capabilities, log io.Writer) (*Result, error) {
	p, err := f.session.newPlan(f, order)
	if err != nil {
		return nil, err
	}
	for attempt := 1; ; attempt++ {
		top, err := p.layer(f, inherited{origin: rootOrigin(f), capabilities: capabilities, log: log})
		next := p.renewal(f, err, log)
		switch {
		case err != nil && (next == nil || attempt == maxAttempts):
			return nil, err
		case next == nil:
			return p.finish(f, top)
		case attempt == maxAttempts:
			return nil, neverSettles(f, next.outdated)
		case next.err != nil:
			return nil, next.err
		}
		f = next.root
		p = next.plan
	}
}
