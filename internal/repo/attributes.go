package repo

// A .gitattributes file says how git converts a blob as it checks it out: line ends, encodings and
// filters. So a change to one can change a generator's input although no blob of that differs, and
// the copy on disk is not converted anew either. git takes attributes from the working tree only.
// For a revision whose attributes differ, it is therefore given a temporary working tree that holds
// nothing but that revision's .gitattributes files.

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/safefile"
)

const attributesFile = ".gitattributes"

// settleAttributes makes a revision read its blobs with its own attributes, and notes where those are not the disk's.
func (r *Repo) settleAttributes(work *worktree, side *listing) error {
	for _, s := range work.repositories {
		files := attributeFiles(s, work.listing, side)
		if !differsIn(files, work.listing, side) {
			continue
		}
		own, err := r.storeWithAttributes(s, side, files)
		if err != nil {
			return err
		}
		side.stores[s] = own
		if err := differingAttributes(side, s, own, side.recoded); err != nil {
			return err
		}
	}
	return nil
}

// compareAttributes adds to recoded the files that both sides have, and convert in different ways.
func (r *Repo) compareAttributes(work *worktree, before, after *listing, recoded map[string]bool) error {
	if err := cmp.Or(r.settleAttributes(work, before), r.settleAttributes(work, after)); err != nil {
		return err
	}
	for _, s := range work.repositories {
		if !differsIn(attributeFiles(s, before, after), before, after) {
			continue
		}
		if err := differingAttributes(before, before.storeOf(s), after.storeOf(s), recoded); err != nil {
			return err
		}
	}
	for path := range recoded {
		before.recoded[path] = true
		after.recoded[path] = true
	}
	return nil
}

func (l *listing) storeOf(s *store) *store { return cmp.Or(l.stores[s], s) }

// attributeFiles returns the paths of a repository's .gitattributes files on any of the sides.
func attributeFiles(s *store, sides ...*listing) (paths []string) {
	for _, side := range sides {
		for _, f := range side.files {
			if f.store == s && strings.HasSuffix(f.path, string(filepath.Separator)+attributesFile) {
				paths = append(paths, f.path)
			}
		}
	}
	return paths
}

func differsIn(paths []string, a, b *listing) bool {
	for _, path := range paths {
		inA, existsInA := a.files.get(path)
		inB, existsInB := b.files.get(path)
		if inA.id != inB.id || existsInA != existsInB {
			return true
		}
	}
	return false
}

// storeWithAttributes returns a store of the same repository that converts as a checkout of side would.
func (r *Repo) storeWithAttributes(s *store, side *listing, files []string) (*store, error) {
	gitDir, err := r.line(s.top, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return nil, err
	}
	tree, err := safefile.TempDir(r.ctx, "", "knit-attributes-")
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, "a changed %s needs a temporary folder: %w", attributesFile, err)
	}
	r.onClose(func() { _ = os.RemoveAll(tree) })
	for _, path := range files {
		// An empty file stands for an absent one, or git would look in the index.
		var content []byte
		if b, ok := side.files.get(path); ok {
			content, err = s.read(b.id, path)
			if err != nil {
				return nil, err
			}
		}
		path = filepath.Join(tree, strings.TrimPrefix(path, s.top))
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o600)); err != nil {
			return nil, err
		}
	}
	return r.newStore(s.top, []string{"-C", tree, "--git-dir=" + gitDir, "--work-tree=" + tree}), nil
}

// differingAttributes adds to found the files of side that two stores of one repository convert in different ways.
func differingAttributes(side *listing, a, b *store, found map[string]bool) error {
	var paths []string
	for _, f := range side.files {
		if f.store.top == a.top && f.mode.IsRegular() {
			paths = append(paths, f.path)
		}
	}
	inA, errA := a.conversions(paths)
	inB, errB := b.conversions(paths)
	if err := cmp.Or(errA, errB); err != nil {
		return err
	}
	for i, path := range paths {
		if inA[i] != inB[i] {
			found[path] = true
		}
	}
	return nil
}

// conversions returns, for each path, the values of the attributes that change a file as it is checked out.
func (s *store) conversions(paths []string) ([]string, error) {
	attributes := []string{"text", "eol", "crlf", "ident", "filter", "working-tree-encoding"}
	var names strings.Builder
	for _, path := range paths {
		names.WriteString(s.nameOf(path) + "\x00")
	}
	cmd := s.command(append([]string{"check-attr", "-z", "--stdin"}, attributes...)...)
	cmd.Stdin = strings.NewReader(names.String())
	out, err := cmd.Output()
	// Each answer is a path, an attribute and its value.
	fields := strings.Split(string(out), "\x00")
	size := 3 * len(attributes)
	if err != nil || len(fields) <= size*len(paths) {
		return nil, diag.Errorf(diag.Pos{}, "git cannot tell the attributes of the files in %s", s.top)
	}
	values := make([]string, len(paths))
	for i := range paths {
		values[i] = strings.Join(fields[i*size:(i+1)*size], "\x00")
	}
	return values, nil
}
