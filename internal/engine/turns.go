package engine

import (
	"io"
	"sync"

	"github.com/knit/knit/internal/par"
	"github.com/knit/knit/internal/target"
)

// Turns says when a plugin may run, and where its log goes. Plugins are written for kustomize, which runs one
// at a time, and one may well keep a scratch file in its working directory. So those of one folder take turns.
type Turns struct {
	slots   chan struct{} // holds a value for each plugin that is running
	folders par.Memo[string, *sync.Mutex]
	logs    sync.Map // *target.Target to io.Writer, while Each is at work on it
}

// Turns returns what the session's plugins take turns by, for other sessions to share.
func (s *Session) Turns() *Turns { return s.programs.turns }

// take waits until a plugin may run in some folders, and returns what ends its turn.
// They must be sorted, so that no two callers wait for each other.
func (t *Turns) take(dirs ...string) (release func()) {
	folders := make([]*sync.Mutex, len(dirs))
	for i, dir := range dirs {
		folders[i], _ = t.folders.Get(dir, func() (*sync.Mutex, error) { return new(sync.Mutex), nil })
		folders[i].Lock()
	}
	t.slots <- struct{}{}
	return func() {
		<-t.slots
		for _, folder := range folders {
			folder.Unlock()
		}
	}
}

// Each calls do(0) to do(n-1) side by side. Call i may build the i-th target of each list,
// and what their functions log is printed in the order of the calls.
func (s *Session) Each(n int, do func(i int), lists ...[]*target.Target) {
	if !s.options.Plugins.Enabled {
		par.EachOn(Builders(), n, do)
		return
	}
	logs := par.NewLogs(&s.programs.stderr, n)
	par.EachOn(max(Builders(), s.options.Plugins.Parallel()), n, func(i int) {
		defer logs.Done(i)
		for _, targets := range lists {
			s.programs.turns.logs.Store(targets[i], logs.Of(i))
		}
		do(i)
		for _, targets := range lists {
			s.programs.turns.logs.Delete(targets[i])
		}
	})
}

// logOf returns where the functions of a target log.
func (s *Session) logOf(t *target.Target) io.Writer {
	if log, ok := s.programs.turns.logs.Load(t); ok {
		return log.(io.Writer)
	}
	return &s.programs.stderr
}

// bases evaluates the folders among the resources, side by side, and returns their results in order.
func (e *evaluation) bases(entries []*Entry) ([]*layer, []error) {
	if !e.extents[e.folder].plugins {
		return par.Map(entries, e.base)
	}
	layers := make([]*layer, len(entries))
	errs := make([]error, len(entries))
	logs := par.NewLogs(e.in.log, len(entries))
	par.EachOn(e.options.Plugins.Parallel(), len(entries), func(i int) {
		defer logs.Done(i)
		branch := *e
		branch.in.log = logs.Of(i)
		layers[i], errs[i] = branch.base(entries[i])
	})
	return layers, errs
}
