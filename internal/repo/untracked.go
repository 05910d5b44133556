package repo

// What git does not track.
//
// To list it git reads every folder, once for what it ignores and once for the rest, and a search for targets
// then reads them all again. So the folders that hold tracked files are read here, through the listings that the
// search uses too, and git is asked only about the names in them that it does not track. A fresh clone has none.

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/par"
)

// maxPathspecBytes keeps a command within what Windows allows.
const maxPathspecBytes = 16 << 10

// Ignored returns the absolute paths that git ignores below a folder. Outside a repository there
// are none, nor in a folder that is itself ignored: the user has asked for that one by name.
func (r *Repo) Ignored(dir string) []string {
	if r.Top == "" && load.Within(dir, r.disk.Cwd().Path) && !exists(filepath.Join(dir, ".git")) {
		return nil
	}
	paths, _ := r.others(dir, "--ignored", "--directory")
	return paths
}

// others returns the absolute paths that `git ls-files --others` lists in a folder.
func (r *Repo) others(dir string, options ...string) ([]string, error) {
	args := append([]string{"--literal-pathspecs", "ls-files", "-z", "--others", "--exclude-standard"}, options...)
	if dir == r.Top {
		strangers := r.strangers()
		if len(strangers) == 0 {
			return nil, nil
		}
		if len(strings.Join(strangers, " ")) <= maxPathspecBytes {
			args = slices.Concat(args, []string{"--"}, strangers)
		}
	}
	names, err := r.git(dir, args...)
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(dir, name)
	}
	return paths, err
}

// findStrangers returns the names, from the top, at or below which git may find a file that it does not track.
func (r *Repo) findStrangers() []string {
	tracked, err := r.index(r.Top)
	if err != nil {
		return []string{"."}
	}
	var names []string
	for level := []string{r.Top}; len(level) > 0 && r.ctx.Err() == nil; {
		sortings, _ := par.Map(level, func(dir string) (sorting, error) { return r.sortOut(dir, tracked.files), nil })
		level = nil
		for _, s := range sortings {
			level = append(level, s.folders...)
			for _, path := range s.strangers {
				name, _ := filepath.Rel(r.Top, path) // Both are absolute.
				names = append(names, filepath.ToSlash(name))
			}
		}
	}
	return names
}

// A sorting is the entries of a folder that are not tracked files: folders that hold some, and the rest.
type sorting struct{ folders, strangers []string }

func (r *Repo) sortOut(dir string, tracked fileList) (s sorting) {
	entries, err := r.disk.ReadDir(dir)
	if err != nil {
		return sorting{strangers: []string{dir}}
	}
	tracked = tracked.below(dir)
	for _, e := range entries {
		path := load.Join(dir, e.Name())
		b, isTracked := tracked.get(path)
		switch {
		case e.Name() == ".git", isTracked && b.mode.IsDir() == e.IsDir():
		case e.IsDir() && tracked.hasFolder(path):
			s.folders = append(s.folders, path)
		default:
			s.strangers = append(s.strangers, path)
		}
	}
	return s
}
