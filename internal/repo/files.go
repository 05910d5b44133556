package repo

import (
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"
)

// A blob is what git knows of a file.
type blob struct {
	id     string // "" if the file on disk may differ from every blob
	store  *store
	mode   fs.FileMode
	sparse bool // left out of the checkout
}

type file struct {
	path string // absolute
	blob
}

// A fileList is sorted by path. git lists files in that order, and a repository may have
// a hundred thousand that no target reads, so a map of them would be most of a diff's work.
type fileList []file

// sorted returns files in order, and of those that have one path the first.
func sorted(files []file) fileList {
	slices.SortStableFunc(files, func(a, b file) int { return strings.Compare(a.path, b.path) })
	return slices.CompactFunc(files, func(a, b file) bool { return a.path == b.path })
}

func (l fileList) search(path string) (int, bool) {
	return slices.BinarySearchFunc(l, path, func(f file, path string) int { return strings.Compare(f.path, path) })
}

func (l fileList) get(path string) (blob, bool) {
	if i, found := l.search(path); found {
		return l[i].blob, true
	}
	return blob{}, false
}

func (l fileList) has(path string) bool {
	_, found := l.search(path)
	return found
}

// below returns the files in a folder, at any depth.
func (l fileList) below(dir string) fileList {
	dir = strings.TrimSuffix(dir, string(filepath.Separator))
	from, _ := l.search(dir + string(filepath.Separator))
	count, _ := l[from:].search(dir + string(filepath.Separator+1))
	return l[from : from+count]
}

func (l fileList) hasFolder(path string) bool { return len(l.below(path)) > 0 }

// beside yields, in order, each path that either list has. A list that lacks it gives nil.
func (l fileList) beside(other fileList) iter.Seq2[*file, *file] {
	return func(yield func(mine, theirs *file) bool) {
		for a, b := l, other; len(a)+len(b) > 0; {
			var mine, theirs *file
			if len(b) == 0 || len(a) > 0 && a[0].path <= b[0].path {
				mine = &a[0]
				a = a[1:]
			}
			if mine == nil || len(b) > 0 && b[0].path == mine.path {
				theirs = &b[0]
				b = b[1:]
			}
			if !yield(mine, theirs) {
				return
			}
		}
	}
}

// isLike reports whether another file, which may be nil, has the same blob and mode.
func (f *file) isLike(other *file) bool {
	return other != nil && f.id == other.id && f.mode == other.mode
}
