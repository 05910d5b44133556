package appset

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/par"
)

// A Walker finds names in repositories. Names have slashes, and start at the top.
// It lists each folder once, which is valid for one snapshot: a volume copies and filters its listing at each
// call, and a matrix globs one folder for each element. The zero value is ready to use.
type Walker struct {
	listings par.Memo[load.Dir, []fs.DirEntry]
}

// List returns what is in a folder, sorted by name. One that cannot be read holds nothing,
// unless that is because it is a submodule that is not checked out.
func (w *Walker) List(dir load.Dir) ([]fs.DirEntry, error) {
	entries, err := w.listings.Get(dir, func() ([]fs.DirEntry, error) { return dir.Volume.ReadDir(dir.Path) })
	if errors.Is(err, load.ErrNotCheckedOut) {
		return nil, err
	}
	return entries, nil
}

// listIn lists a folder that no link leads to.
func (w *Walker) listIn(top load.Dir, folder string) ([]fs.DirEntry, error) {
	return w.List(load.Dir{Volume: top.Volume, Path: filepath.Join(top.Path, filepath.FromSlash(folder))})
}

// FixedPart returns the segments of a pattern that come before any wildcard, or "." for none.
func FixedPart(pattern string) string {
	if i := strings.IndexAny(pattern, `*?[{\`); i >= 0 {
		return path.Dir(pattern[:i] + "*")
	}
	return path.Clean(pattern)
}

// Glob returns the folders and the files that path.Match finds, but for names that start with a dot.
func (w *Walker) Glob(top load.Dir, pattern string) (folders, files []string, err error) {
	folders = []string{"."}
	for segment := range strings.SplitSeq(pattern, "/") {
		parents := folders
		folders = nil
		files = nil
		for _, parent := range parents {
			entries, err := w.listIn(top, parent)
			if err != nil {
				return nil, nil, err
			}
			for _, e := range matching(entries, segment) {
				if e.IsDir() {
					folders = append(folders, path.Join(parent, e.Name()))
				} else {
					files = append(files, path.Join(parent, e.Name()))
				}
			}
		}
	}
	return folders, files, nil
}

func matching(entries []fs.DirEntry, pattern string) []fs.DirEntry {
	if !strings.ContainsAny(pattern, `*?[\`) {
		i, found := slices.BinarySearchFunc(entries, pattern, func(e fs.DirEntry, name string) int {
			return strings.Compare(e.Name(), name)
		})
		if !found {
			return nil
		}
		entries = entries[i : i+1]
	}
	return slices.DeleteFunc(slices.Clone(entries), func(e fs.DirEntry) bool {
		matches, _ := path.Match(pattern, e.Name()) // Argo CD passes over a pattern that is not valid.
		return !matches || strings.HasPrefix(e.Name(), ".")
	})
}

// FilesAt returns the file of a name, or every file below the folder of that name. It enters no link.
func (w *Walker) FilesAt(top load.Dir, name string) ([]string, error) {
	if !filepath.IsLocal(name) {
		return nil, nil
	}
	found, err := top.Lookup(filepath.FromSlash(name))
	switch {
	case errors.Is(err, load.ErrNotCheckedOut):
		return nil, err
	case err != nil || found.Mode.IsDir() && len(found.Links) > 0:
		return nil, nil
	case found.Mode.IsDir():
		return w.appendFiles(nil, top, name)
	}
	return []string{name}, nil
}

func (w *Walker) appendFiles(names []string, top load.Dir, folder string) ([]string, error) {
	entries, err := w.listIn(top, folder)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if !e.IsDir() {
			names = append(names, path.Join(folder, e.Name()))
			continue
		}
		names, err = w.appendFiles(names, top, path.Join(folder, e.Name()))
		if err != nil {
			return nil, err
		}
	}
	return names, nil
}

// holdsFile reports whether git would have a folder, which it does not if there is no file or submodule below it.
func (w *Walker) holdsFile(top load.Dir, folder string) bool {
	entries, absentSubmodule := w.listIn(top, folder)
	return absentSubmodule != nil || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() }) ||
		slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return w.holdsFile(top, path.Join(folder, e.Name())) })
}
