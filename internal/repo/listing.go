package repo

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/load"
)

// A listing is the files of a revision or of the working tree, with those of the submodules that are checked out.
type listing struct {
	files map[string]blob // by absolute path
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
	// folders returns each folder that holds a file, at any depth. It may be called once the files are all listed.
	folders func() map[string]bool
}

func newListing() *listing {
	l := &listing{
		files:      map[string]blob{},
		submodules: map[string]string{},
		stores:     map[*store]*store{},
		recoded:    map[string]bool{},
	}
	l.folders = sync.OnceValue(l.findFolders)
	return l
}

func (l *listing) findFolders() map[string]bool {
	folders := map[string]bool{}
	for path := range l.files {
		for dir := filepath.Dir(path); !folders[dir]; dir = filepath.Dir(dir) {
			folders[dir] = true
		}
	}
	return folders
}

// A blob is what git knows of a file.
type blob struct {
	id     string // "" if the file on disk may differ from every blob
	mode   fs.FileMode
	store  *store
	sparse bool // left out of the checkout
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
	return work, r.listWork(work, r.Top)
}

// listWork adds the files below top.
func (r *Repo) listWork(work *worktree, top string) error {
	s := r.newStore(top, nil)
	work.repositories[top] = s
	records, err := r.git(top, "ls-files", "-z", "-v", "--stage",
		"--cached", "--modified", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	for _, record := range records {
		if name, untracked := strings.CutPrefix(record, "? "); untracked {
			work.files[pathOf(top, name)] = blob{store: s}
			continue
		}
		head, name, _ := strings.Cut(record, "\t")
		fields := strings.Split(head, " ") // tag, mode, id, stage
		path := pathOf(top, name)
		b := blob{id: fields[2], mode: gitMode(fields[1]), store: s}
		switch tag := fields[0]; {
		case work.repositories[path] != nil:
			continue
		case b.mode.IsDir() && exists(filepath.Join(path, ".git")):
			work.submodules[path] = b.id
			if err := r.listWork(work, path); err != nil {
				return err
			}
			continue
		case strings.EqualFold(tag, "S") && !exists(path):
			b.sparse = true
		case tag != "H":
			// It is modified, deleted or unmerged, or git has been told not to look.
			b.id = ""
		}
		work.files[path] = b
	}
	return nil
}

// pathOf returns the absolute path of a name in git's list of the working tree. That of a folder ends in a slash.
func pathOf(top, name string) string {
	return load.Join(top, filepath.FromSlash(strings.TrimSuffix(name, "/")))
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
	return at, r.listTree(work, work.repositories[r.Top], id, at)
}

func (r *Repo) listTree(work *worktree, s *store, id string, into *listing) error {
	records, err := r.treeRecords(s.top, id)
	if err != nil {
		return err
	}
	for _, record := range records {
		head, name, _ := strings.Cut(record, "\t")
		if !filepath.IsLocal(name) {
			continue // git would refuse to check it out.
		}
		fields := strings.Split(head, " ") // mode, type, id
		path := filepath.Join(s.top, name)
		b := blob{id: fields[2], mode: gitMode(fields[0]), store: s}
		submodule := work.repositories[path]
		if submodule == nil || !b.mode.IsDir() {
			into.files[path] = b
			continue
		}
		into.submodules[path] = b.id
		if r.listTree(work, submodule, b.id, into) != nil {
			into.files[path] = b
			why := fmt.Sprintf("the submodule %s lacks the commit %s; fetch it there", r.disk.Show(path), b.id)
			into.blind = append(into.blind, BlindSpot{Path: path, Why: why})
		}
	}
	return nil
}
