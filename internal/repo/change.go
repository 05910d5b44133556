package repo

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/par"
)

// A Change is two revisions of a git repository, with the submodules that are checked out in it.
type Change struct {
	Paths []string // that differ, sorted. A rename gives both of its names

	ctx            context.Context
	cwd            load.Dir
	top            string
	stores         map[string]*store // by top folder
	work, from, to listing           // to is nil for the working tree
	ignored        par.Memo[string, []string]
}

// A listing is the files of a revision or of the working tree, by absolute path.
type listing map[string]blob

// A blob is what git knows of a file.
type blob struct {
	id     string // "" if the file on disk may differ from every blob
	mode   fs.FileMode
	store  *store
	sparse bool // left out of the checkout
}

// Open compares two revisions of the repository that cwd, a folder on disk, is in.
// If to is "", it is the working tree. The caller must Close the result.
func Open(ctx context.Context, cwd load.Dir, from, to string) (*Change, error) {
	if from == "" {
		// An unset variable in a script must not come out as "nothing changed".
		return nil, diag.Errorf(diag.Pos{}, "the revision to compare with is empty").WithHelp("name a branch, a tag or a commit")
	}
	out, err := gitRecords(ctx, cwd.Path, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, diag.Note(err, "comparing with a revision needs the working directory to be in a git repository")
	}
	c := &Change{ctx: ctx, cwd: cwd, stores: map[string]*store{}, work: listing{}}
	if c.top, err = filepath.EvalSymlinks(strings.TrimSuffix(strings.Join(out, ""), "\n")); err != nil {
		return nil, err
	}
	if err := c.listWork(c.top); err != nil {
		return nil, err
	}
	if c.from, err = c.listRevision(from); err != nil {
		return nil, err
	}
	if to == "" {
		c.Paths = differing(c.from, c.work)
		return c, nil
	}
	c.to, err = c.listRevision(to)
	c.Paths = differing(c.from, c.to)
	return c, err
}

// Close ends the git processes.
func (c *Change) Close() {
	for _, s := range c.stores {
		s.close()
	}
}

// Check returns an error unless each folder or pattern, which need not exist, is in the repository.
func (c *Change) Check(args []string) error {
	for _, arg := range args {
		dir, _ := CutPattern(arg)
		if found, err := c.cwd.Lookup(filepath.Clean(dir)); err == nil && !load.Within(c.top, found.Path) {
			return diag.Errorf(diag.Pos{}, "%s is outside the git repository that the working directory is in", dir).
				WithHelp("run the command from inside its own repository")
		}
	}
	return nil
}

// Ignored is GitIgnored for both revisions, which share the answers.
func (c *Change) Ignored(dir string) []string {
	paths, _ := c.ignored.Get(dir, func() ([]string, error) { return GitIgnored(c.ctx)(dir), nil })
	return paths
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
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

// listWork adds the tracked and untracked files below top.
func (c *Change) listWork(top string) error {
	c.stores[top] = &store{ctx: c.ctx, top: top}
	records, err := gitRecords(c.ctx, top, "ls-files", "-z", "-v", "--stage", "--cached", "--modified", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	for _, record := range records {
		if name, untracked := strings.CutPrefix(record, "? "); untracked {
			c.work[filepath.Join(top, name)] = blob{}
			continue
		}
		head, name, _ := strings.Cut(record, "\t")
		fields, path := strings.Fields(head), filepath.Join(top, name) // tag, mode, id, stage
		b := blob{id: fields[2], mode: gitMode(fields[1])}
		switch tag := fields[0]; {
		case c.stores[path] != nil:
			continue
		case b.mode.IsDir() && exists(filepath.Join(path, ".git")):
			if err := c.listWork(path); err != nil {
				return err
			}
			continue
		case strings.EqualFold(tag, "S") && !exists(path):
			b.sparse = true
		case tag != "H":
			// It is modified, deleted or unmerged, or git has been told not to look.
			b.id = ""
		}
		c.work[path] = b
	}
	return nil
}

// IsRevision reports whether git knows a revision by this name.
func (c *Change) IsRevision(name string) bool {
	_, err := c.listRevision(name)
	return err == nil
}

func (c *Change) listRevision(name string) (listing, error) {
	files := listing{}
	id, err := gitRecords(c.ctx, c.top, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{tree}")
	switch {
	case err != nil && name == "HEAD":
		return files, nil // There is no commit yet.
	case err != nil && strings.Contains(name, ".."):
		return nil, diag.Errorf(diag.Pos{}, "%q is a range, and one revision is needed", name).
			WithHelp(`for what a branch has changed since it left main, name "$(git merge-base main HEAD)"`)
	case err != nil || strings.HasPrefix(name, "^"):
		return nil, diag.Errorf(diag.Pos{}, "git knows no revision %q", name).
			WithHelp("name a branch, a tag or a commit; a shallow clone may have to fetch it first")
	}
	return files, c.listTree(c.stores[c.top], strings.TrimSpace(id[0]), files)
}

func (c *Change) listTree(s *store, id string, into listing) error {
	records, err := gitRecords(c.ctx, s.top, "ls-tree", "-r", "-z", id)
	if err != nil {
		return err
	}
	for _, record := range records {
		head, name, _ := strings.Cut(record, "\t")
		if !filepath.IsLocal(name) {
			continue // git would refuse to check it out.
		}
		fields, path := strings.Fields(head), filepath.Join(s.top, name) // mode, type, id
		b := blob{id: fields[2], mode: gitMode(fields[0]), store: s}
		if sub := c.stores[path]; sub == nil || !b.mode.IsDir() {
			into[path] = b
		} else if err := c.listTree(sub, b.id, into); err != nil {
			return diag.Note(err, "the submodule %s lacks the commit %s; fetch it there", name, b.id)
		}
	}
	return nil
}

func differing(from, to listing) []string {
	var paths []string
	for path, a := range from {
		if b := to[path]; (a.id != b.id || a.mode != b.mode) && !b.sparse {
			paths = append(paths, path)
		}
	}
	for path, b := range to {
		if _, known := from[path]; !known && !b.sparse {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}
