package repo

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/load"
)

// A Change is two revisions of a repository.
type Change struct {
	// Before and After are the disk as a checkout of each would leave it, with the same working directory.
	Before, After *load.Volume
	// Paths are those that differ, sorted. A rename gives both of its names.
	Paths []string
	// Recoded are those of Paths that nobody has edited, but whose attributes have changed.
	Recoded map[string]bool
	Blind   []BlindSpot

	sides [2]*listing
}

// Tracks reports whether either revision has a file or a folder.
func (c *Change) Tracks(path string) bool {
	return slices.ContainsFunc(c.sides[:], func(side *listing) bool {
		return side.files.has(path) || side.files.hasFolder(path)
	})
}

// A BlindSpot is a folder that has changed in a way that the checkout cannot show.
type BlindSpot struct {
	Path string
	Why  string // names the folder, and what to do
}

// Compare returns what differs between two revisions. If to is "", it is the working tree.
func (r *Repo) Compare(from, to string) (*Change, error) {
	return r.changes.Get([2]string{from, to}, func() (*Change, error) { return r.compare(from, to) })
}

func (r *Repo) compare(from, to string) (*Change, error) {
	if from == "" {
		// An unset variable in a script must not come out as "nothing changed".
		return nil, diag.Errorf(diag.Pos{}, "the revision to compare with is empty").
			WithHelp("name a branch, a tag or a commit")
	}
	work, err := r.listAhead(from)
	if err != nil {
		return nil, err
	}
	before, err := r.listRevision(work, from)
	if err != nil {
		return nil, err
	}
	after := work.fresh()
	if to != "" {
		after, err = r.listRevision(work, to)
	}
	if err != nil {
		return nil, err
	}
	c := &Change{Recoded: map[string]bool{}, Blind: slices.Concat(before.blind, after.blind)}
	c.sides = [2]*listing{before, after}
	if err := r.compareAttributes(work, before, after, c.Recoded); err != nil {
		return nil, err
	}
	c.Paths = differing(before, after, c.Recoded)
	c.Blind = append(c.Blind, r.absentSubmodules(c, before, after)...)
	before.leftovers = work.leftovers(before, c.Paths)
	after.leftovers = work.leftovers(after, c.Paths)
	c.Before = r.checkout(work, before, true)
	c.After = r.disk
	if to == "" {
		c.Blind = append(c.Blind, r.staleSubmodules(work, before)...)
	}
	if to != "" || len(after.recoded) > 0 || len(after.leftovers) > 0 || work.isSparse() {
		c.After = r.checkout(work, after, true)
	}
	return c, nil
}

// listAhead lists the working tree, and meanwhile has git answer what is about to be asked.
func (r *Repo) listAhead(revision string) (*worktree, error) {
	if r.Top == "" {
		return r.work()
	}
	var ahead sync.WaitGroup
	defer ahead.Wait()
	ahead.Go(func() { r.Ignored(r.Top) })
	ahead.Go(func() {
		// Errors are kept, and met again by the caller.
		id, _ := r.treeOf(revision)
		_, _ = r.treeRecords(r.Top, id)
	})
	return r.work()
}

// fresh returns the working tree as one side of a change.
func (w *worktree) fresh() *listing {
	side := newListing()
	side.files = w.files
	return side
}

// leftovers returns what `git rm --cached` has left of the changed paths that a side lacks. No cluster gets those.
func (w *worktree) leftovers(side *listing, changed []string) map[string]bool {
	found := map[string]bool{}
	for _, path := range changed {
		if side.files.has(path) || w.files.has(path) {
			continue
		}
		if info, err := os.Lstat(path); err != nil || info.IsDir() {
			continue
		}
		for ; !found[path]; path = filepath.Dir(path) {
			found[path] = true
		}
	}
	return found
}

func (w *worktree) isSparse() bool {
	return slices.ContainsFunc(w.files, func(f file) bool { return f.sparse })
}

// differing returns the paths whose blobs differ, and takes them out of recoded, whose others it adds.
func differing(before, after *listing, recoded map[string]bool) []string {
	var paths []string
	for old, now := range before.files.beside(after.files) {
		if old == nil {
			paths = append(paths, now.path)
		} else if !old.isLike(now) {
			paths = append(paths, old.path)
			delete(recoded, old.path)
		}
	}
	paths = slices.AppendSeq(paths, maps.Keys(recoded))
	slices.Sort(paths)
	return paths
}

// absentSubmodules returns those that the change moves to another commit, and whose files are not here.
func (r *Repo) absentSubmodules(c *Change, before, after *listing) (spots []BlindSpot) {
	for _, path := range c.Paths {
		old, _ := before.files.get(path)
		now, _ := after.files.get(path)
		isSubmodule := old.mode.IsDir() || now.mode.IsDir()
		if isSubmodule && !slices.ContainsFunc(c.Blind, func(spot BlindSpot) bool { return spot.Path == path }) {
			why := "the submodule %s changes, and is not checked out; run `git submodule update --init`"
			spots = append(spots, BlindSpot{Path: path, Why: fmt.Sprintf(why, r.disk.Show(path))})
		}
	}
	return spots
}

// staleSubmodules returns those that the change moves, and whose files are still the old commit's, as after `git pull`.
func (r *Repo) staleSubmodules(work *worktree, before *listing) (spots []BlindSpot) {
	for path, recorded := range work.submodules {
		old := before.submodules[path]
		if old == "" || old == recorded {
			continue
		}
		if head, _ := r.line(path, "rev-parse", "HEAD"); head == old {
			why := "the submodule %s changes, and is still checked out at its old commit; run `git submodule update`"
			spots = append(spots, BlindSpot{Path: path, Why: fmt.Sprintf(why, r.disk.Show(path))})
		}
	}
	slices.SortFunc(spots, func(a, b BlindSpot) int { return strings.Compare(a.Path, b.Path) })
	return spots
}
