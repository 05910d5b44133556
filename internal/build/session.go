// Package build runs the steps of kustomizations in order, and shares their work.
//
// A build has three stages. The plan (plan.go) loads every kustomization that
// the root reaches, parses their files on all cores, and refuses cycles and
// builds past the limits. Evaluation (layer.go) runs each layer's steps, bases
// first. The root's result is then finished (finish.go): hashes, references,
// vars and order.
//
// A Session caches three things, and each is valid for this reason:
//
//   - A Folder and a parsed file depend only on bytes, which are taken not to
//     change during a session.
//   - A layer depends on its folder and on what it inherits, all of which is in
//     its key. It must never look at its includer in any other way.
//   - Plugins can print anything, so no layer that may run one is cached.
//
// Cached values are shared between goroutines and must not be changed. No
// computation waits on another until the plan has shown that there is no cycle.
package build

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/par"
)

// Options are the settings of a session. The zero value is kustomize's default.
type Options struct {
	// LoadAnywhere lets a kustomization read files outside its folder.
	LoadAnywhere bool
	// Order is that of the output where the root has no `sortOptions`.
	Order Order
	// ManagedByLabel labels every object as kustomize's.
	ManagedByLabel bool
	// Strict makes knit's own warnings errors.
	Strict bool
	// Trace keeps what `check` needs to say why a step matched nothing.
	Trace bool

	Remote   RemoteOptions
	Programs ProgramOptions
}

// A Session builds any number of folders of one volume, at the same time if need be.
type Session struct {
	ctx      context.Context
	options  Options
	cwd      load.Dir
	programs *programState

	folders par.Memo[load.Dir, *Folder]
	files   par.Memo[fileKey, *parsedFile]

	mu      sync.Mutex
	readers map[fileKey]int // how many folders may still want each file

	filesParsed, layersEvaluated atomic.Int64
}

// NewSession returns a session whose work ends when ctx does.
func NewSession(ctx context.Context, volume *load.Volume, options Options) *Session {
	return &Session{ctx: ctx, options: options, cwd: volume.Cwd(), programs: newProgramState(options.Programs), readers: map[fileKey]int{}}
}

// Work counts what a session has done, so that tests can see a slowdown without a clock.
type Work struct{ FilesParsed, LayersEvaluated int64 }

// Work returns the counts so far.
func (s *Session) Work() Work { return Work{s.filesParsed.Load(), s.layersEvaluated.Load()} }

// Open returns the kustomization in a folder that the user named.
func (s *Session) Open(path string) (*Folder, error) {
	dir, err := s.findRoot(config.String{Text: path})
	if err != nil {
		return nil, err
	}
	return s.folder(dir)
}

// Build builds the kustomization in a folder that the user named.
func (s *Session) Build(path string) (*Result, error) {
	root, err := s.Open(path)
	if err != nil {
		return nil, err
	}
	return s.BuildFolder(root)
}

// BuildFolder builds a kustomization.
func (s *Session) BuildFolder(root *Folder) (*Result, error) {
	p, err := s.newPlan(root)
	if err != nil {
		return nil, err
	}
	top, err := p.layer(root, inherited{origin: rootOrigin(root)})
	if err != nil {
		return nil, err
	}
	return p.finish(root, top)
}

// BuildEach builds several folders on all cores, and hands each outcome to done
// as it comes, from any goroutine. What no remaining folder needs is dropped
// from the caches, so memory does not grow with the number already built.
func (s *Session) BuildEach(paths []string, done func(i int, result *Result, err error)) {
	roots, errs := par.Map(paths, s.Open)
	reached, _ := par.Map(roots, func(root *Folder) ([]*Folder, error) { return s.Reach(root), nil })
	for _, folders := range reached {
		for _, f := range folders {
			f.pending.Add(1)
		}
	}
	par.Each(len(paths), func(i int) {
		if errs[i] != nil {
			done(i, nil, errs[i])
			return
		}
		result, err := s.BuildFolder(roots[i])
		done(i, result, err)
		for _, f := range reached[i] {
			if f.pending.Add(-1) == 0 {
				f.release()
			}
		}
	})
}
