package helm

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/par"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/yaml"
)

// A dependency is an entry of a chart's `dependencies`.
type dependency struct {
	at                        diag.Pos
	name, version, repository string
}

func (d dependency) isLocal() bool { return strings.HasPrefix(d.repository, "file://") }

func (d dependency) isByName() bool { return !strings.Contains(d.repository, "://") }

// Document returns the first document of one of the chart's files, or nil if there is no such file.
func (c Chart) Document(name string, at diag.Pos) (*tree.Node, error) {
	found, err := c.Dir.Lookup(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	shown := c.String() + "/" + name
	if err != nil {
		return nil, load.Unreadable("the chart's file", shown, at, err)
	}
	content, err := found.Read(at)
	if err != nil {
		return nil, err
	}
	file, err := yaml.NewFile(shown, content)
	if err != nil {
		return nil, err
	}
	docs, err := yaml.Parse(file)
	if err != nil {
		return nil, err
	}
	return cmp.Or(cmp.Or(docs...), tree.NewMap(diag.Pos{File: file})), nil
}

// listedIn returns the `dependencies` of the first of some files that has any.
func (c Chart) listedIn(at diag.Pos, names ...string) ([]dependency, error) {
	for _, name := range names {
		root, err := c.Document(name, at)
		if err != nil {
			return nil, err
		}
		var listed []dependency
		for _, item := range root.Get("dependencies").Elements() {
			listed = append(listed, dependency{
				at:         item.Pos,
				name:       item.Get("name").Str(),
				version:    item.Get("version").Str(),
				repository: item.Get("repository").Str(),
			})
		}
		if len(listed) > 0 {
			return listed, nil
		}
	}
	return nil, nil
}

func (c Chart) dependencies(at diag.Pos) ([]dependency, error) {
	return c.listedIn(at, "Chart.yaml", "requirements.yaml")
}

// vendored returns the names of the charts in the chart's `charts` folder.
func (c Chart) vendored() []string {
	folder, err := c.Dir.Lookup("charts")
	if err != nil {
		return nil
	}
	archive := regexp.MustCompile(`^(.+?)(-v?\d+\.\d+.*)?\.tgz$`)
	var names []string
	for _, name := range folder.Dir().Names() {
		if match := archive.FindStringSubmatch(name); match != nil {
			names = append(names, match[1])
		} else if found, err := folder.Dir().Lookup(name); err == nil && found.Mode.IsDir() {
			metadata, _ := Chart{Dir: found.Dir()}.Document("Chart.yaml", diag.Pos{}) // helm reports a broken one.
			names = append(names, metadata.Get("name").Str())
		}
	}
	return names
}

// notVendored drops the dependencies that are in the chart's `charts` folder.
func (c Chart) notVendored(listed []dependency) []dependency {
	vendored := c.vendored()
	return slices.DeleteFunc(listed, func(d dependency) bool {
		return d.repository == "" || slices.Contains(vendored, d.name)
	})
}

// missingDependencies admits a chart of a repository, and returns the folders or archives that
// `helm dependency build` would add to it. That command is not run, since it knows only the repositories
// that the user has added, and would pull past the cache.
func (r *Runner) missingDependencies(ctx context.Context, c Chart, at diag.Pos) ([]load.Entry, error) {
	if c.Top.Volume == nil {
		return nil, nil
	}
	if _, err := c.Dir.Lookup("Chart.yaml"); errors.Is(err, fs.ErrNotExist) {
		return nil, diag.Errorf(at, "the folder %s has no Chart.yaml", c)
	}
	if err := c.Admit(c.Top, at, func(load.Entry) {}); err != nil {
		return nil, err
	}
	wanted, err := c.lockedDependencies(at)
	if err != nil {
		return nil, err
	}
	wanted = c.notVendored(wanted)
	// helm hashes the URL that a repository's name stands for, which is not known here.
	if len(wanted) > 0 && !c.AnyLock && !slices.ContainsFunc(wanted, dependency.isByName) {
		if err := c.checkLock(at); err != nil {
			return nil, err
		}
	}
	charts := make([]load.Entry, len(wanted))
	errs := make([]error, len(wanted))
	par.EachOn(r.Parallel(), len(wanted), func(i int) {
		chart, err := r.dependency(ctx, c, wanted[i])
		if errors.Is(err, ErrNotRendered) {
			if archive, ok := c.builtArchive(wanted[i]); ok {
				charts[i] = archive
				return
			}
		}
		charts[i] = chart.folder()
		errs[i] = err
	})
	return charts, diag.Join(errs...)
}

// builtArchive finds what `helm dependency build` has left in `charts/`, where git ignores it and so no app sees it.
// It may be from another repository, so it serves only for a dependency that knit may not pull.
func (c Chart) builtArchive(d dependency) (load.Entry, bool) {
	volume, path := c.Dir.Volume.Origin(c.Dir.Path)
	found, err := load.Dir{Volume: volume, Path: path}.Lookup("charts/" + d.name + "-" + d.version + ".tgz")
	return found, err == nil && found.Mode.IsRegular() && len(found.Links) == 0 && load.Within(path, found.Path)
}

// lockedDependencies returns the dependencies, once each, at the versions of the chart's lock file if it has one.
func (c Chart) lockedDependencies(at diag.Pos) ([]dependency, error) {
	listed, err := c.dependencies(at)
	if err != nil {
		return nil, err
	}
	locked, err := c.listedIn(at, "Chart.lock", "requirements.lock")
	if err != nil {
		return nil, err
	}
	var wanted []dependency
	for i, d := range listed {
		// A lock file lists the dependencies in the same order.
		if i < len(locked) && locked[i].name == d.name && !isExact(d.version) {
			d.version = locked[i].version
		}
		repeats := func(other dependency) bool { return other.name == d.name && other.version == d.version }
		if !slices.ContainsFunc(wanted, repeats) {
			wanted = append(wanted, d)
		}
	}
	return wanted, nil
}

func (r *Runner) dependency(ctx context.Context, parent Chart, d dependency) (Chart, error) {
	if d.isLocal() {
		local, err := parent.localDependency(d)
		if err != nil {
			return Chart{}, err
		}
		return local, local.Admit(parent.Top, d.at, func(load.Entry) {})
	}
	if d.isByName() {
		reason := notRendered("the dependency's repository is a name that only the controller knows")
		return Chart{}, diag.Errorf(d.at, "%w", reason).WithHelp("give the repository's URL")
	}
	pulled, err := r.Pull(ctx, Source{Repo: d.repository, Name: d.name, Version: d.version}, d.at)
	if err != nil {
		return Chart{}, err
	}
	return pulled.Chart, nil
}

func (c Chart) localDependency(d dependency) (Chart, error) {
	found, err := c.Dir.Find("the dependency", strings.TrimPrefix(d.repository, "file://"), d.at)
	switch {
	case err != nil:
		return Chart{}, err
	case !load.Within(c.Top.Path, found.Path):
		return Chart{}, diag.Errorf(d.at, "the dependency %s is outside the chart's repository", found)
	case !found.Mode.IsDir():
		return Chart{}, diag.Errorf(d.at, "the dependency %s is a file, and must be a folder", found)
	}
	return Chart{Dir: found.Dir(), Top: c.Top}, nil
}
