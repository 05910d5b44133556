package engine

// Files that a build's own plugins write.
//
// kustomize reads a file when a step needs it, so a generator can decrypt or download one for a later step.
// knit reads them all ahead. So after a build that has run a plugin it looks at the files again,
// and if any is not what it read, it builds once more from the files as they are now.
// Where the plugins ran in a copy, as for an old revision, it looks at that copy and builds from it.
//
// Targets that share a base each run its plugin, which may empty a file long before it fills it.
// So those plugins are paused while the files are looked at and read again.

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/object"
)

// maxAttempts leaves room for a plugin whose own configuration another writes.
const maxAttempts = 3

// A renewal is the plan that replaces one whose plugin has made or changed a file that it reads.
type renewal struct {
	outdated string // the path of that file
	root     *Folder
	plan     *plan
	err      error // of making the plan
}

// renewal returns nil if the plan's build stands. failure is that build's, and may be nil.
func (p *plan) renewal(root *Folder, failure error, log io.Writer) *renewal {
	if !p.extents[root].plugins || p.ctx.Err() != nil {
		return nil
	}
	lacksFile := errors.Is(failure, fs.ErrNotExist)
	if next := p.renewIfOutdated(root, lacksFile); next != nil || !lacksFile {
		return next
	}
	for _, f := range p.folders {
		if !f.awaitsGenerators() {
			continue
		}
		p.runGenerators(f, log)
		if next := p.renewIfOutdated(root, lacksFile); next != nil {
			return next
		}
	}
	return nil
}

func (p *plan) renewIfOutdated(root *Folder, lacksFile bool) *renewal {
	dirs := p.pluginDirs()
	if len(dirs) == 0 {
		return nil
	}
	defer p.Turns().take(dirs...)()
	next := &renewal{outdated: p.outdatedInput(lacksFile)}
	if next.outdated == "" {
		return nil
	}
	next.root = root.again()
	next.plan, next.err = next.root.session.newPlan(next.root, p.order)
	return next
}

// pluginDirs returns, sorted, the plan's folders in which a plugin has run.
func (p *plan) pluginDirs() []string {
	var dirs []string
	for _, f := range p.folders {
		if dir, ok := p.pathForPlugins(f.Dir.Volume, f.Dir.Path); ok && p.Turns().folders.Has(dir) {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// pathForPlugins returns where plugins find a path of a volume, if anywhere so far.
func (s *Session) pathForPlugins(volume *load.Volume, path string) (string, bool) {
	if found, onDisk := volume.OnDisk(path); onDisk {
		return found, true
	}
	root := s.shared.Copies.of(volume)
	return load.Below(root, path), root != ""
}

// outdatedInput returns the path of a file that has been made or changed since the plan read it, or "".
func (p *plan) outdatedInput(lacksFile bool) string {
	for _, f := range p.folders {
		reads := f.Reads()
		if i := slices.IndexFunc(reads, p.isRewritten); i >= 0 {
			return reads[i].String()
		}
		if !lacksFile {
			continue
		}
		if path := f.appeared(); path != "" {
			return path
		}
	}
	return ""
}

func (s *Session) isRewritten(e load.Entry) bool {
	path, ok := s.pathForPlugins(e.Volume, e.Path)
	// A file that only a plugin names, such as its log, is among a folder's reads and yet no step has read it.
	if !ok || !e.Mode.IsRegular() || !s.files.contents.Has(s.keyOf(e)) {
		return false
	}
	old, oldErr := s.read(e, diag.Pos{})
	now, err := os.ReadFile(path)
	// A plugin may well remove what it has read.
	return oldErr == nil && err == nil && !bytes.Equal(old.raw, now)
}

// appeared returns a path that the folder did not find and that is there now, or "".
func (f *Folder) appeared() string {
	for _, lookup := range f.paths() {
		path, ok := f.session.pathForPlugins(f.Dir.Volume, f.fullPath(lookup.Text))
		if !lookup.Failed || !ok {
			continue
		}
		if _, err := os.Stat(path); err == nil {
			return f.Dir.Volume.Show(f.fullPath(lookup.Text))
		}
	}
	return ""
}

// awaitsGenerators reports whether a folder's evaluation stops before its
// generators, for want of a file that kustomize would need only after them.
func (f *Folder) awaitsGenerators() bool {
	isMissing := func(e Entry) bool { return errors.Is(e.Err, fs.ErrNotExist) }
	isWanted := errors.Is(f.Load(), fs.ErrNotExist) ||
		slices.ContainsFunc(slices.Concat(f.Components, f.Transformers, f.Validators), isMissing)
	return isWanted && !slices.ContainsFunc(f.Resources, isMissing)
}

// runGenerators runs those of a folder for the files that they write. What they print is of no use yet.
func (p *plan) runGenerators(f *Folder, log io.Writer) {
	l := &layer{record: &object.Layer{File: f.File}}
	set := object.NewSet(l.record, nil, nil)
	e := &evaluation{plan: p, out: l, set: set, folder: f, in: inherited{origin: rootOrigin(f), log: log}}
	_ = e.generatorPlugins() // The missing file is the error to report.
}

// again returns the kustomization as its plugins see it, in a session that has read nothing yet.
func (f *Folder) again() *Folder {
	s := f.session
	dir := f.Dir
	dir.Volume.Refresh()
	if root := s.shared.Copies.of(dir.Volume); root != "" {
		dir = inCopy(dir, root)
	}
	shared := s.shared
	shared.Store = nil
	shared.Helm = s.Helm()
	shared.Turns = s.Turns()
	fresh := shared.NewSession(s.ctx, s.cwd.Volume, s.options).newFolder(dir, f.File, f.Config, f.anywhere)
	fresh.amended = f.amended
	if found, err := FindKustomization(dir, f.anywhere); err == nil {
		fresh.noteRead(found)
	}
	return fresh
}

// inCopy returns a folder in the copy of its volume.
func inCopy(dir load.Dir, root string) load.Dir {
	inside := func(path string) string {
		return filepath.Join(string(filepath.Separator), strings.TrimPrefix(load.Below(root, path), root))
	}
	volume := load.FS(os.DirFS(root), filepath.ToSlash(inside(dir.Volume.Cwd().Path)), root)
	origin, _ := dir.Volume.Origin(dir.Path)
	volume.Revision = origin.Revision
	return load.Dir{Volume: volume, Path: inside(dir.Path)}
}

func neverSettles(root *Folder, path string) error {
	return diag.Errorf(diag.Pos{File: root.File}, "the build reads %s, and a plugin changes that each time it runs", path).
		WithHelp("have the plugin print the object, or leave the file alone once it exists")
}
