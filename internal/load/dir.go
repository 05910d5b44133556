package load

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/knit/knit/internal/diag"
)

// MaxFileSize is the largest file that is read, in bytes.
const MaxFileSize = 256 << 20

// A Dir is a folder, with its links resolved.
type Dir struct {
	Volume *Volume
	Path   string
}

// String returns the path as messages give it.
func (d Dir) String() string { return d.Volume.Show(d.Path) }

// Dir returns the entry, which is a folder, as one.
func (e Entry) Dir() Dir { return Dir{Volume: e.Volume, Path: e.Path} }

// String returns the path as messages give it.
func (e Entry) String() string { return e.Volume.Show(e.Path) }

// Find returns the file or folder that a path written at pos leads to; what
// names it in messages. As in kustomize, `link/..` cancels before links are followed.
func (d Dir) Find(what, path string, pos diag.Pos) (Entry, error) {
	if path == "" {
		return Entry{}, diag.Errorf(pos, "the path of this %s is empty", what).WithHelp("give a path, or remove the entry")
	}
	clean := filepath.Clean(filepath.FromSlash(path))
	found, err := d.Volume.resolve(d.Path, clean)
	switch {
	case err == nil:
		return found, nil
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return found, d.missing(what, path, pos, found)
	case errors.Is(err, errOutside) && d.Volume.Repo != "":
		return found, diag.Errorf(pos, "%s %s leads out of the repository, which a remote base may never leave",
			what, pos.Quote(path))
	}
	return found, Unreadable(what, path, pos, err)
}

// Lookup is Find for a name that may well be absent. Its errors are those of io/fs.
func (d Dir) Lookup(name string) (Entry, error) {
	return d.Volume.resolve(d.Path, filepath.FromSlash(name))
}

// Unreadable words the failure to reach or read a path that was written at pos.
func Unreadable(what, path string, pos diag.Pos, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return diag.Errorf(pos, "%s %s cannot be read: %w", what, pos.Quote(path), err)
}

// missing words the error for a path that led as far as reached.
func (d Dir) missing(what, path string, pos diag.Pos, reached Entry) error {
	err := diag.Errorf(pos, "%s %s %w", what, pos.Quote(path), notExist{})
	switch {
	case pos.Hidden():
		return err
	case strings.ContainsAny(path, "*?"):
		return err.WithHelp("patterns are not expanded; list each file")
	case strings.Contains(path, `\`) && filepath.Separator == '/':
		return err.WithHelp("separate folders with /")
	case len(reached.Links) > 0:
		return err.WithHelp("the path passes the symbolic link %s", d.Volume.Show(reached.Links[0]))
	}
	// The first name that is missing is the likely misspelling.
	rest, relErr := filepath.Rel(reached.Path, filepath.Join(d.Path, path))
	word, _, _ := strings.Cut(rest, separator)
	if hint := d.Volume.leftOut(filepath.Join(reached.Path, word)); hint != "" {
		return err.WithHelp("%s", hint)
	}
	if near := diag.Nearest(word, reached.Dir().Names()); near != "" && relErr == nil {
		if i := strings.LastIndex(path, word); i >= 0 {
			return err.WithHelp("did you mean %q?", path[:i]+near+path[i+len(word):])
		}
	}
	if d.String() == "." && d.Path == d.Volume.top {
		return err.WithHelp("the path is taken from the top of the repository")
	}
	if d.String() == "." && pos.File == nil {
		return err.WithHelp("the path is taken from the working directory")
	}
	return err.WithHelp("the path is taken from the folder %s", d)
}

// notExist is fs.ErrNotExist in words that follow a file's name.
type notExist struct{}

func (notExist) Error() string { return "does not exist" }
func (notExist) Unwrap() error { return fs.ErrNotExist }

// Names returns the names in the folder, or none if it cannot be listed.
func (d Dir) Names() []string {
	entries, _ := d.Volume.ReadDir(d.Path)
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name()
	}
	return names
}

// HasFolder reports whether a path leads to a folder.
func (d Dir) HasFolder(path string) bool {
	found, err := d.Lookup(path)
	return err == nil && found.Mode.IsDir()
}

// SoleHolder returns the name of the one folder in d from which a path leads to a folder, or "". A link is none.
func (d Dir) SoleHolder(path string) string {
	holders := slices.DeleteFunc(d.Names(), func(name string) bool {
		below, err := d.Lookup(name)
		return err != nil || len(below.Links) > 0 || !below.Mode.IsDir() || !below.Dir().HasFolder(path)
	})
	if len(holders) != 1 {
		return ""
	}
	return holders[0]
}

// Admit returns an error unless a kustomization in d may read the entry as a
// file. anywhere lifts the rule that it lie in or below d.
func (d Dir) Admit(e Entry, anywhere bool, what, path string, pos diag.Pos) error {
	switch {
	case e.Mode.IsDir():
		return diag.Errorf(pos, "%s %s is a folder, and must be a file", what, pos.Quote(path))
	case !Within(d.Path, e.Path) && d.Volume.Repo != "":
		return diag.Errorf(pos,
			"%s %s is outside the folder of its kustomization, which a remote base may never leave", what, pos.Quote(path))
	case !Within(d.Path, e.Path) && !anywhere:
		how := "is"
		if len(e.Links) > 0 {
			how = "leads, through a symbolic link,"
		}
		return diag.Errorf(pos, "%s %s %s outside the folder of its kustomization", what, pos.Quote(path), how).
			WithHelp("move the file into %s, include its folder as a base, or pass --load-restrictor=LoadRestrictionsNone", d)
	case !e.Mode.IsRegular():
		return diag.Errorf(pos, "%s %s is a device, a pipe or a socket, and must be a regular file", what, pos.Quote(path))
	case e.Size > MaxFileSize:
		return tooLarge(what, path, pos)
	}
	return nil
}

func tooLarge(what, path string, pos diag.Pos) error {
	return diag.Errorf(pos, "%s %s is larger than %d MiB, which is the limit", what, pos.Quote(path), MaxFileSize>>20)
}

// Read returns the bytes of a file that was named at pos.
func (e Entry) Read(pos diag.Pos) ([]byte, error) {
	if e.Volume.URL != "" {
		return e.Volume.content, nil
	}
	file, err := e.Volume.storage.open(e.Path)
	if err != nil {
		return nil, Unreadable("file", e.String(), pos, err)
	}
	defer func() { _ = file.Close() }()
	var content bytes.Buffer
	content.Grow(int(e.Size) + bytes.MinRead)
	if _, err := content.ReadFrom(io.LimitReader(file, MaxFileSize+1)); err != nil {
		return nil, Unreadable("file", e.String(), pos, err)
	}
	if content.Len() > MaxFileSize {
		return nil, tooLarge("file", e.String(), pos)
	}
	return content.Bytes(), nil
}
