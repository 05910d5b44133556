package load

// The machine's own files, each asked about once.
//
// Finding the roots, resolving an app and loading its kustomization all look at the same paths, on both sides of a
// change, and most of what they look for is not there: the other names of a kustomization, `.sourceignore`,
// `Chart.yaml`. So a folder is listed once, and its listing then answers for its names.

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/knit/knit/internal/par"
)

type disk struct {
	listings par.Memo[string, *listing]
	unlisted par.Memo[string, fs.FileInfo] // the paths that no listing answers for
}

// A listing is the entries of a folder, sorted by name.
type listing struct {
	entries []fs.DirEntry
	names   []string                // of each
	infos   []par.Lazy[fs.FileInfo] // of each
	// spellings has the names in small letters, where that is another spelling. It is sorted.
	spellings []string
	isPlain   bool // so is each name
}

// isPlain reports whether a disk can take a name for no other but one that differs in case. Those of macOS
// also take one accent for another, and those of Windows have short names and drop a closing dot or space.
func isPlain(name string) bool {
	isOdd := func(r rune) bool { return r >= '~' || r == ':' }
	return !strings.ContainsFunc(name, isOdd) && strings.TrimRight(name, ". ") == name
}

func (d *disk) list(path string) (*listing, error) {
	return d.listings.Get(path, func() (*listing, error) {
		entries, err := os.ReadDir(path)
		l := &listing{entries: entries, infos: make([]par.Lazy[fs.FileInfo], len(entries)), isPlain: true}
		l.names = make([]string, len(entries))
		for i, e := range entries {
			l.names[i] = e.Name()
			l.isPlain = l.isPlain && isPlain(e.Name())
			if small := strings.ToLower(e.Name()); small != e.Name() {
				l.spellings = append(l.spellings, small)
			}
		}
		slices.Sort(l.spellings)
		return l, err
	})
}

// lacks reports whether a name that is not listed is absent on every kind of disk.
func (l *listing) lacks(name string) bool {
	small := strings.ToLower(name)
	_, isListed := slices.BinarySearch(l.names, small)
	_, isSpelled := slices.BinarySearch(l.spellings, small)
	return l.isPlain && isPlain(name) && !isListed && !isSpelled
}

func (d *disk) lstat(path string) (fs.FileInfo, error) {
	ask := func() (fs.FileInfo, error) { return os.Lstat(path) }
	dir, name := Split(path)
	if name == "" || !d.listings.Has(dir) {
		return d.unlisted.Get(path, ask)
	}
	l, err := d.list(dir)
	i, isListed := slices.BinarySearch(l.names, name)
	switch {
	case isListed && l.entries[i].IsDir():
		return Info(name, fs.ModeDir, 0), nil
	case isListed:
		return l.infos[i].Get(ask)
	case err == nil && l.lacks(name):
		return nil, &fs.PathError{Op: "lstat", Path: path, Err: syscall.ENOENT}
	}
	return d.unlisted.Get(path, ask)
}

func (d *disk) readDir(path string) ([]fs.DirEntry, error) {
	l, err := d.list(path)
	return slices.Clone(l.entries), err
}

func (*disk) readLink(path string) (string, error) { return os.Readlink(path) }
func (*disk) onDisk(path string) (string, bool)    { return path, true }

func (*disk) open(path string) (fs.File, error) {
	// With this flag, a file that has just become a pipe cannot hang the
	// build, and the runtime spends no calls on switching the mode.
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// Refresh makes the volume look again at its folders, after something has been added to one.
func (v *Volume) Refresh() {
	if v.origin != nil {
		base, _ := v.origin(v.top)
		base.Refresh()
	}
	if d, ok := v.storage.(*disk); ok {
		d.listings.Clear()
		d.unlisted.Clear()
	}
	v.entries.Clear()
}

// Files returns the folder as a file system that knows what its volume knows.
func (d Dir) Files() fs.FS { return folderFiles{storage: d.Volume.storage, root: d.Path} }

type folderFiles struct {
	storage storage
	root    string
}

func (f folderFiles) path(name string) string {
	if name == "." {
		return f.root
	}
	return Join(f.root, filepath.FromSlash(name))
}

func (f folderFiles) Open(name string) (fs.File, error)      { return f.storage.open(f.path(name)) }
func (f folderFiles) Lstat(name string) (fs.FileInfo, error) { return f.storage.lstat(f.path(name)) }
func (f folderFiles) ReadLink(name string) (string, error)   { return f.storage.readLink(f.path(name)) }

func (f folderFiles) ReadDir(name string) ([]fs.DirEntry, error) {
	return f.storage.readDir(f.path(name))
}
