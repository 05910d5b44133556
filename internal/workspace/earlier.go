package workspace

// Some of what is supposed about a root rests on a fault in it: an app that cannot work is a sample, and a folder
// that Flux could not read is not one that it reads. A change must not be excused by a fault that it brings in.

import (
	"path/filepath"
	"slices"
	"strconv"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/target"
)

// earlier returns a new snapshot of the files that a change starts from, or nil if s is not the later side of one.
func (s *Snapshot) earlier() *Snapshot {
	switch {
	case s.base == "":
		return nil
	case s.revisions == nil:
		before, _ := s.At(s.base) // Whoever has named the revision reports the error.
		return before
	case s.twin != nil || s.changed == nil || len(s.changed.paths) == 0:
		return nil
	}
	before := s.snapshot(s.revisions.Before, twinOf(s.revisions, s.changed))
	before.revisions = s.revisions
	before.frugal = s.frugal
	return before
}

// hasWorkingApp reports whether a snapshot, which may be nil, has a root at a path with an app that may be deployed.
func (s *Snapshot) hasWorkingApp(path string) bool {
	if s == nil {
		return false
	}
	c, err := s.cluster(s.Top(), path, diag.Pos{}, false)
	return err == nil && c.hasWorkingApp()
}

func (c *Cluster) hasWorkingApp() bool {
	return slices.ContainsFunc(c.Targets[1:], func(t *target.Target) bool { return t.Err == nil })
}

// maxCommits is how far back an edit is looked for: the length of a long pull request.
const maxCommits = 20

// BeforeEditOf returns the latest recent commit in which one of some absolute paths is not as it is now, or nil.
// known is false if git cannot tell, since the history is absent or cut short.
func (s *Snapshot) BeforeEditOf(paths []string) (before *Snapshot, known bool) {
	for back := range maxCommits {
		before, err := s.At("HEAD~" + strconv.Itoa(back))
		if err != nil {
			return nil, back > 0 && !s.exists(filepath.Join(s.top, ".git", "shallow"))
		}
		if slices.ContainsFunc(paths, func(path string) bool { return slices.Contains(before.revisions.Paths, path) }) {
			return before, true
		}
	}
	return nil, true
}
