package flux

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/target"
)

const submodulesFile = ".gitmodules"

const leftOutHint = "it is in the repository, but Flux leaves it out of the source's artifact: see .sourceignore " +
	"and the source's `ignore` and `sparseCheckout`; symbolic links are always left out"

// A view is a folder less what Flux leaves out of its artifact.
type view struct {
	dir     load.Dir
	ignorer *ignorer
}

// A viewKey is all that a view depends on. Apps share work only within one view, so sources that agree get the same.
type viewKey struct {
	top            load.Dir
	ignore, sparse string
}

func (c *controller) view(top load.Dir, spec sourceSpec) view {
	key := viewKey{
		top:    top,
		ignore: spec.Ignore,
		sparse: strings.Join(spec.SparseCheckout, "\x00"),
	}
	found, _ := c.views.Get(key, func() (view, error) {
		isAbsent := func(name string, isDir bool) bool { return !isCheckedOut(name, isDir, spec.SparseCheckout) }
		g := newIgnorer(top.View(load.Filter{Hide: isAbsent}), c.env.Files, spec.Ignore)
		hide := func(name string, isDir bool) bool { return isAbsent(name, isDir) || g.hides(name, isDir) }
		return view{dir: top.View(load.Filter{Hide: hide, NoLinks: true, Hint: leftOutHint}), ignorer: g}, nil
	})
	return found
}

// isCheckedOut reports whether a path is in one of the folders of `sparseCheckout`, or on the way to one.
func isCheckedOut(name string, isDir bool, sparse []string) bool {
	return len(sparse) == 0 || slices.ContainsFunc(sparse, func(folder string) bool {
		folder = confine(folder)
		return isWithin(folder, name) || isDir && isWithin(name, folder)
	})
}

// An inclusion is an entry of a GitRepository's `include`.
type inclusion struct {
	At               diag.Pos
	Repository       reference
	FromPath, ToPath string
}

// withInclusions copies other repositories into the one in top. Its ignore rules then apply to them all.
func (f sourceFinder) withInclusions(a artifact, top load.Dir, spec sourceSpec, q target.Query) (artifact, error) {
	own := target.Path{Dir: top, Name: confine(f.path)}
	f.path = ""
	included := make([]load.Dir, len(spec.Include))
	for i, entry := range spec.Include {
		entry.Repository.Kind.Text = q.Kind
		other, err := f.artifact(entry.Repository, q.Namespace)
		a.absorb(other)
		if err != nil {
			a.watched = append(a.watched, own)
			return a, err
		}
		included[i] = other.dir
	}
	whole, err := f.assemble(a.settings, append([]load.Dir{top}, included...), func(files fileSet) error {
		checkedOut := top.View(load.Filter{NoLinks: true, Hide: func(name string, isDir bool) bool {
			return !isCheckedOut(name, isDir, spec.SparseCheckout)
		}})
		if err := files.addFolder(checkedOut, ".", nil); err != nil {
			return err
		}
		for i, entry := range spec.Include {
			to := confine(cmp.Or(entry.ToPath, entry.Repository.Name.Text))
			from, err := included[i].Find("`fromPath`", confine(entry.FromPath), entry.At)
			if err != nil {
				return err
			}
			if !from.Mode.IsDir() {
				files[to] = from
			} else if err := files.addFolder(from.Dir(), to, nil); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return a, err
	}
	a.settings += whole.digest
	spec.SparseCheckout = nil
	a.dir = f.view(whole.dir, spec).dir
	return a, nil
}

// confine cleans a slash-separated path as Flux does one in an artifact: it starts at the top, and cannot climb out.
func confine(name string) string { return cmp.Or(path.Clean("/" + name)[1:], ".") }

// isWithin reports whether a clean slash-separated path is a folder, or lies below it.
func isWithin(folder, name string) bool {
	rest, ok := strings.CutPrefix(name, folder)
	return folder == "." || ok && (rest == "" || rest[0] == '/')
}
