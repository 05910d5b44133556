package repo

import (
	"bytes"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/knit/knit/internal/load"
)

// checkout returns the disk as it would be after a checkout of side: an overlay of the files that differ,
// from git's objects. Files outside the repository stay, and so do the ignored ones if keepIgnored is set.
func (r *Repo) checkout(work *worktree, side *listing, keepIgnored bool) *load.Volume {
	root := filepath.VolumeName(r.Top) + string(filepath.Separator)
	top := &blobs{root: root, side: side, modes: map[string]fs.FileMode{}, names: map[string][]string{}}
	for f, now := range side.files.beside(work.files) {
		if f != nil && f.id != "" && (!f.isLike(now) || now.sparse || side.recoded[f.path]) {
			top.add(f.path, f.mode)
		}
	}
	absent := &absence{top: r.Top, work: work, side: side}
	absent.ignored = sync.OnceValue(func() map[string]bool {
		ignored := map[string]bool{}
		for dir := range work.repositories {
			for _, path := range r.Ignored(dir) {
				ignored[path] = keepIgnored
			}
		}
		return ignored
	})
	overlay := load.Overlay{
		Base:    load.Dir{Volume: r.disk, Path: root}.Files(),
		Top:     top,
		Removes: func(name string) bool { return absent.has(top.path(name)) },
	}
	return load.FS(wholeDisk{Overlay: overlay, root: root}, strings.TrimPrefix(r.disk.Cwd().Path, root), "")
}

// An absence tells what a checkout would take off the disk.
type absence struct {
	top     string
	work    *worktree
	side    *listing
	ignored func() map[string]bool
}

func (a *absence) has(path string) bool {
	if path == a.top || !load.Within(a.top, path) {
		return false
	}
	if a.side.files.has(path) {
		return false
	}
	if a.side.files.hasFolder(path) {
		now, replaced := a.work.files.get(path)
		return replaced && !now.mode.IsDir() // by a file, or by a link
	}
	if a.side.leftovers[path] {
		return true
	}
	for ; path != a.top; path = filepath.Dir(path) {
		if a.ignored()[path] {
			return false
		}
	}
	return true
}

// wholeDisk is an overlay whose root is the disk's.
type wholeDisk struct {
	load.Overlay
	root string
}

// ReadLink makes every target relative, since a volume of files follows no other kind.
func (d wholeDisk) ReadLink(name string) (string, error) {
	target, err := d.Overlay.ReadLink(name)
	if err == nil && filepath.IsAbs(target) {
		return filepath.Rel(filepath.Dir(filepath.Join(d.root, name)), target)
	}
	return target, err
}

// blobs is a file system of some of a revision's files. It gives no sizes, which git knows only by reading.
type blobs struct {
	root  string
	side  *listing
	modes map[string]fs.FileMode // of each file, and each folder above one
	names map[string][]string    // in each folder
}

// path takes a name of io/fs, which is clean already.
func (b *blobs) path(name string) string {
	if name == "." {
		return b.root
	}
	return b.root + filepath.FromSlash(name)
}

func (b *blobs) add(path string, mode fs.FileMode) {
	for path != b.root {
		if _, known := b.modes[path]; known {
			return
		}
		b.modes[path] = mode
		dir := filepath.Dir(path)
		b.names[dir] = append(b.names[dir], filepath.Base(path))
		path = dir
		mode = fs.ModeDir
	}
}

func (b *blobs) Lstat(name string) (fs.FileInfo, error) {
	path := b.path(name)
	mode, known := b.modes[path]
	if !known {
		return nil, &fs.PathError{Op: "lstat", Path: name, Err: fs.ErrNotExist}
	}
	return load.Info(filepath.Base(path), mode, 0), nil
}

func (b *blobs) ReadDir(name string) ([]fs.DirEntry, error) {
	dir := b.path(name)
	var entries []fs.DirEntry
	for _, name := range slices.Sorted(slices.Values(b.names[dir])) {
		entries = append(entries, fs.FileInfoToDirEntry(load.Info(name, b.modes[filepath.Join(dir, name)], 0)))
	}
	return entries, nil
}

func (b *blobs) content(name string) ([]byte, error) {
	path := b.path(name)
	if mode, known := b.modes[path]; !known || mode.IsDir() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	f, _ := b.side.files.get(path)
	return b.side.storeOf(f.store).read(f.id, path)
}

func (b *blobs) ReadLink(name string) (string, error) {
	content, err := b.content(name)
	return string(content), err
}

func (b *blobs) Open(name string) (fs.File, error) {
	content, err := b.content(name)
	if err != nil {
		return nil, err
	}
	info, err := b.Lstat(name)
	return blobFile{Reader: bytes.NewReader(content), info: info}, err
}

type blobFile struct {
	*bytes.Reader
	info fs.FileInfo
}

func (f blobFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (blobFile) Close() error                 { return nil }
