package repo

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/load"
)

// A listing is the files of a revision or of the working tree, with those of the submodules that are checked out.
type listing struct {
	files fileList
	// submodules has the commit that is recorded for each that is checked out.
	submodules map[string]string
	blind      []BlindSpot

	// stores read its blobs with its own attributes, where those are not the working tree's.
	stores map[*store]*store
	// recoded are the files that a checkout would write otherwise than they are on disk, though git has the same blob.
	recoded map[string]bool
	// leftovers are the files that only the other side of a change has in git, and that still lie
	// on the disk, ignored. They have the folders above them too.
	leftovers map[string]bool
}

func newListing() *listing {
	return &listing{submodules: map[string]string{}, stores: map[*store]*store{}, recoded: map[string]bool{}}
}

// A worktree is the tracked and untracked files on disk.
type worktree struct {
	*listing
	repositories map[string]*store // the checkout and its submodules, by top folder
}

// gitMode turns the modes of git's trees into Go's. A submodule is a folder.
func gitMode(octal string) fs.FileMode {
	switch octal {
	case "120000":
		return fs.ModeSymlink
	case "160000":
		return fs.ModeDir
	case "100755":
		return 0o755
	}
	return 0o644
}

func (r *Repo) listWorktree() (*worktree, error) {
	if r.Top == "" {
		return nil, diag.Errorf(diag.Pos{}, "not a git repository").
			WithNote("comparing with a revision needs the working directory to be in a git repository")
	}
	work := &worktree{listing: newListing(), repositories: map[string]*store{}}
	err := r.listWork(work, r.Top)
	work.files = sorted(work.files)
	return work, err
}

// listWork adds the files below top.
func (r *Repo) listWork(work *worktree, top string) error {
	s := r.newStore(top, nil)
	work.repositories[top] = s
	var untracked []string
	var untrackedErr error
	var beside sync.WaitGroup
	beside.Go(func() { untracked, untrackedErr = r.others(top) })
	modified, modifiedErr := r.git(top, "ls-files", "-z", "--modified")
	tracked, err := r.index(top)
	beside.Wait()
	if err := cmp.Or(err, modifiedErr, untrackedErr); err != nil {
		return err
	}
	files := slices.Clone(tracked.files)
	for _, name := range modified {
		if i, found := files.search(filepath.Join(top, name)); found {
			files[i].id = ""
		}
	}
	work.files = slices.Grow(work.files, len(files)+len(untracked))
	for _, f := range files {
		f.store = s
		if commit := tracked.submodules[f.path]; commit == "" {
			work.files = append(work.files, f)
		} else if err := r.listSubmodule(work, f.path, commit); err != nil {
			return err
		}
	}
	for _, path := range untracked {
		work.files = append(work.files, file{path: path, blob: blob{store: s}})
	}
	return nil
}

func (r *Repo) listSubmodule(work *worktree, top, commit string) error {
	work.submodules[top] = commit
	return r.listWork(work, top)
}

// An index is the files that one repository tracks.
type index struct {
	files fileList
	// submodules has the commit that is recorded for each that is checked out.
	submodules map[string]string
}

func (r *Repo) index(top string) (*index, error) {
	return r.indexes.Get(top, func() (*index, error) {
		records, err := r.git(top, "ls-files", "-z", "-v", "--stage")
		x := &index{files: make(fileList, 0, len(records)), submodules: map[string]string{}}
		for _, record := range records {
			tag, mode, id, name := splitRecord(record)
			f := file{path: load.Join(top, filepath.FromSlash(name)), blob: blob{id: id, mode: gitMode(mode)}}
			switch {
			case f.mode.IsDir() && exists(filepath.Join(f.path, ".git")):
				x.submodules[f.path] = cmp.Or(x.submodules[f.path], id)
			case strings.EqualFold(tag, "S") && !exists(f.path):
				f.sparse = true
			case tag != "H":
				f.id = "" // It is unmerged, or git has been told not to look.
			}
			x.files = append(x.files, f)
		}
		x.files = sorted(x.files)
		return x, err
	})
}

// splitRecord returns the first three words of a record in one of git's lists, and the name that follows the tab.
func splitRecord(record string) (first, second, third, name string) {
	head, name, _ := strings.Cut(record, "\t")
	first, head, _ = strings.Cut(head, " ")
	second, head, _ = strings.Cut(head, " ")
	third, _, _ = strings.Cut(head, " ")
	return first, second, third, name
}

// treeOf returns the id of a revision's tree, or "" for HEAD before the first commit.
func (r *Repo) treeOf(name string) (string, error) {
	id, err := r.line(r.Top, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{tree}")
	switch {
	case err != nil && name == "HEAD":
		return "", nil
	case err != nil && strings.Contains(name, ".."):
		return "", diag.Errorf(diag.Pos{}, "%q is a range, and one revision is needed", name).
			WithHelp(`for what a branch has changed since it left main, name "$(git merge-base main HEAD)"`)
	case err != nil || strings.HasPrefix(name, "^"):
		return "", diag.Errorf(diag.Pos{}, "git knows no revision %q", name).
			WithHelp("name a branch, a tag or a commit; a shallow clone may have to fetch it first")
	}
	return id, nil
}

func (r *Repo) treeRecords(top, id string) ([]string, error) {
	if id == "" {
		return nil, nil
	}
	return r.git(top, "ls-tree", "-r", "-z", id)
}

func (r *Repo) listRevision(work *worktree, name string) (*listing, error) {
	id, err := r.treeOf(name)
	if err != nil {
		return nil, err
	}
	at := newListing()
	err = r.listTree(work, work.repositories[r.Top], id, at)
	at.files = sorted(at.files)
	return at, err
}

func (r *Repo) listTree(work *worktree, s *store, id string, into *listing) error {
	records, err := r.treeRecords(s.top, id)
	if err != nil {
		return err
	}
	into.files = slices.Grow(into.files, len(records))
	for _, record := range records {
		mode, _, id, name := splitRecord(record)
		if !filepath.IsLocal(name) {
			continue // git would refuse to check it out.
		}
		f := file{path: filepath.Join(s.top, name), blob: blob{id: id, mode: gitMode(mode), store: s}}
		if !f.mode.IsDir() || work.repositories[f.path] == nil {
			into.files = append(into.files, f)
			continue
		}
		into.submodules[f.path] = f.id
		if r.listTree(work, work.repositories[f.path], f.id, into) != nil {
			into.files = append(into.files, f)
			why := fmt.Sprintf("the submodule %s lacks the commit %s; fetch it there", r.disk.Show(f.path), f.id)
			into.blind = append(into.blind, BlindSpot{Path: f.path, Why: why})
		}
	}
	return nil
}
