package repo

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/knit/knit/internal/load"
)

// Before returns the disk as it would be after a checkout of the first revision, with the same working directory.
func (c *Change) Before() *load.Volume { return newCheckout(c, c.from) }

// After is Before for the second revision.
func (c *Change) After() *load.Volume {
	if c.to == nil {
		return c.cwd.Volume
	}
	return newCheckout(c, c.to)
}

func newCheckout(change *Change, files listing) *load.Volume {
	c := &checkout{
		Change: change, files: files, root: filepath.VolumeName(change.top) + string(filepath.Separator),
		kept: map[string]bool{}, folders: map[string]map[string]fs.FileMode{},
	}
	for path, b := range files {
		c.add(path, b.mode)
	}
	for top := range c.stores {
		for _, path := range c.Ignored(top) {
			if info, err := os.Lstat(path); err == nil {
				c.kept[path] = true
				c.add(path, info.Mode())
			}
		}
	}
	return load.FS(c, strings.TrimPrefix(c.cwd.Path, c.root), "")
}

// A checkout is a file system whose root is the disk's. What a checkout would leave
// alone is read from the disk: files outside the repository, ignored files, and
// those that are the same in the working tree. The rest comes from git's objects.
type checkout struct {
	*Change
	files   listing
	root    string
	kept    map[string]bool                   // what git ignores
	folders map[string]map[string]fs.FileMode // the names in each
}

func (c *checkout) add(path string, mode fs.FileMode) {
	for path != c.top {
		dir := filepath.Dir(path)
		if c.folders[dir] == nil {
			c.folders[dir] = map[string]fs.FileMode{}
		}
		if _, known := c.folders[dir][filepath.Base(path)]; known {
			return
		}
		c.folders[dir][filepath.Base(path)] = mode
		path, mode = dir, fs.ModeDir
	}
}

// locate returns the path of a name, and whether the disk is the one to ask about it.
func (c *checkout) locate(name string) (path string, onDisk bool) {
	path = filepath.Join(c.root, name)
	if b, tracked := c.files[path]; tracked {
		now := c.work[path]
		return path, now.id == b.id && now.mode == b.mode && !now.sparse
	}
	if c.folders[path] != nil {
		return path, false
	}
	for above := path; above != c.top; above = filepath.Dir(above) {
		if c.kept[above] || above == filepath.Dir(above) {
			return path, true
		}
	}
	return path, false
}

func (c *checkout) Lstat(name string) (fs.FileInfo, error) {
	path, onDisk := c.locate(name)
	b, tracked := c.files[path]
	switch {
	case onDisk:
		return os.Lstat(path)
	case tracked:
		return fileInfo{filepath.Base(path), b.mode}, nil
	case c.folders[path] != nil || path == c.top:
		return fileInfo{filepath.Base(path), fs.ModeDir}, nil
	}
	return nil, &fs.PathError{Op: "lstat", Path: name, Err: fs.ErrNotExist}
}

func (c *checkout) ReadDir(name string) ([]fs.DirEntry, error) {
	path, onDisk := c.locate(name)
	if onDisk {
		return os.ReadDir(path)
	}
	var entries []fs.DirEntry
	for _, name := range slices.Sorted(maps.Keys(c.folders[path])) {
		entries = append(entries, fs.FileInfoToDirEntry(fileInfo{name, c.folders[path][name]}))
	}
	return entries, nil
}

func (c *checkout) content(path string) ([]byte, error) {
	b, tracked := c.files[path]
	if !tracked {
		return nil, fs.ErrNotExist
	}
	return b.store.read(b.id, path)
}

func (c *checkout) Open(name string) (fs.File, error) {
	path, onDisk := c.locate(name)
	if onDisk {
		return os.Open(path)
	}
	content, err := c.content(path)
	return blobFile{bytes.NewReader(content), fileInfo{filepath.Base(path), c.files[path].mode}}, err
}

// ReadLink makes every target relative, since a volume of files follows no other kind.
func (c *checkout) ReadLink(name string) (target string, err error) {
	path, onDisk := c.locate(name)
	if onDisk {
		target, err = os.Readlink(path)
	} else {
		var content []byte
		content, err = c.content(path)
		target = string(content)
	}
	if err == nil && filepath.IsAbs(target) {
		return filepath.Rel(filepath.Dir(path), target)
	}
	return target, err
}

// A fileInfo gives no size, which git knows only by reading the blob.
type fileInfo struct {
	name string
	mode fs.FileMode
}

func (i fileInfo) Name() string      { return i.name }
func (i fileInfo) Mode() fs.FileMode { return i.mode }
func (i fileInfo) IsDir() bool       { return i.mode.IsDir() }
func (fileInfo) Size() int64         { return 0 }
func (fileInfo) ModTime() time.Time  { return time.Time{} }
func (fileInfo) Sys() any            { return nil }

type blobFile struct {
	*bytes.Reader
	info fileInfo
}

func (f blobFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (blobFile) Close() error                 { return nil }
