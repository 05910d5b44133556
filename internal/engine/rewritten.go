package engine

// Files that a build's own plugins write.
//
// kustomize reads a file when a step needs it, so a generator can decrypt or download one for a later step.
// knit reads them all ahead. So after a build that may have run a plugin it looks at the files again,
// and if any is not what it read, it builds once more from the files as they are now.

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/object"
)

// maxAttempts leaves room for a plugin whose own configuration another writes.
const maxAttempts = 3

// outdatedInput returns the path of a file that a plugin has made or changed since the plan read it, or "".
// failure is the build's, and may be nil.
func (p *plan) outdatedInput(failure error, log io.Writer) string {
	if !p.extents[p.folders[0]].plugins || p.ctx.Err() != nil {
		return ""
	}
	for _, f := range p.folders {
		reads := f.Reads()
		if i := slices.IndexFunc(reads, p.isRewritten); i >= 0 {
			return reads[i].String()
		}
	}
	if !errors.Is(failure, fs.ErrNotExist) {
		return ""
	}
	for _, f := range p.folders {
		if path := f.appeared(); path != "" {
			return path
		}
		if p.runGeneratorsFor(f, log); f.appeared() != "" {
			return f.appeared()
		}
	}
	return ""
}

func (s *Session) isRewritten(e load.Entry) bool {
	if _, onDisk := e.Volume.OnDisk(e.Path); !onDisk || !e.Mode.IsRegular() {
		return false
	}
	old, oldErr := s.read(e, diag.Pos{})
	now, err := e.Read(diag.Pos{})
	// A plugin may well remove what it has read.
	return oldErr == nil && err == nil && !bytes.Equal(old.raw, now)
}

// appeared returns a path that the folder did not find and that is there now, or "".
func (f *Folder) appeared() string {
	for _, lookup := range f.paths() {
		path, onDisk := f.Dir.Volume.OnDisk(f.fullPath(lookup.Text))
		if !lookup.Failed || !onDisk {
			continue
		}
		if _, err := os.Stat(path); err == nil {
			return f.Dir.Volume.Show(f.fullPath(lookup.Text))
		}
	}
	return ""
}

// runGeneratorsFor runs those of a folder whose evaluation has stopped before them, for want
// of a file that kustomize would need only after them. What they print is of no use yet.
func (p *plan) runGeneratorsFor(f *Folder, log io.Writer) {
	isMissing := func(e Entry) bool { return errors.Is(e.Err, fs.ErrNotExist) }
	isWanted := errors.Is(f.Load(), fs.ErrNotExist) ||
		slices.ContainsFunc(slices.Concat(f.Components, f.Transformers, f.Validators), isMissing)
	if !isWanted || slices.ContainsFunc(f.Resources, isMissing) {
		return
	}
	l := &layer{record: &object.Layer{File: f.File}}
	set := object.NewSet(l.record, nil, nil)
	e := &evaluation{plan: p, out: l, set: set, folder: f, in: inherited{origin: rootOrigin(f), log: log}}
	_ = e.generatorPlugins() // The missing file is the error to report.
}

// again returns the kustomization in a session that has read nothing yet.
func (f *Folder) again() *Folder {
	s := f.session
	f.Dir.Volume.Refresh()
	shared := s.shared
	shared.Store = nil
	shared.Helm = s.Helm()
	shared.Turns = s.Turns()
	fresh := shared.NewSession(s.ctx, s.cwd.Volume, s.options).newFolder(f.Dir, f.File, f.Config, f.anywhere)
	fresh.amended = f.amended
	if found, err := FindKustomization(f.Dir, f.anywhere); err == nil {
		fresh.noteRead(found)
	}
	return fresh
}

func neverSettles(root *Folder, path string) error {
	return diag.Errorf(diag.Pos{File: root.File}, "the build reads %s, and a plugin changes that each time it runs", path).
		WithHelp("have the plugin print the object, or leave the file alone once it exists")
}
