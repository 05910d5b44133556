package workspace

// A changed file that no target reads changes no output. But the targets may be the wrong ones, or some may
// not be known, so a report has to be able to name such a file.

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/engine"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/yaml"
)

// mayMissApps reports whether a changed manifest might be read by an app that only a remote base declares.
func (c *Change) mayMissApps() bool {
	hasRemoteBase := slices.ContainsFunc(c.Pairs, func(p *Pair) bool {
		return p.After != nil && c.After.HasUnseenBase(p.After)
	})
	return hasRemoteBase && len(c.UnreadByApps()) > 0
}

// mayBeInput reports whether a path is YAML, or lies where a generator or a chart would read it.
// At the top, where other tools keep their settings, it must be of a kind that is deployed.
func (c *Change) mayBeInput(path string) bool {
	if filepath.Dir(path) == c.After.top {
		return c.After.isDeployable(path) || c.Before.isDeployable(path)
	}
	if yaml.HasFileExtension(path) || isKustomization(path) {
		return true
	}
	for dir := filepath.Dir(path); load.Within(c.After.top, dir) && dir != c.After.top; dir = filepath.Dir(dir) {
		if engine.HasKustomization(c.After.WorkDir(), dir) || c.After.exists(filepath.Join(dir, "Chart.yaml")) {
			return filepath.Ext(path) != ".md"
		}
	}
	return false
}

// UnreadByApps returns the changed files that an app might read and that no known one does, outside hidden folders.
func (c *Change) UnreadByApps() []string {
	read := map[string]bool{}
	for _, p := range c.Pairs {
		for _, path := range p.Files {
			read[path] = read[path] || p.Target().Kind != target.Folder
		}
	}
	return slices.DeleteFunc(slices.Clone(c.Git.Paths), func(path string) bool {
		return read[path] || c.isHidden(path) || !c.mayBeInput(path)
	})
}

// isHidden reports whether a name on a path starts with a dot, and is not one under which projects keep manifests.
func (c *Change) isHidden(path string) bool {
	const forManifests = ".argocd .deploy .flux .helm .k8s .kubernetes .manifests"
	names := strings.Split(strings.TrimPrefix(path, c.After.Repo.Top), string(filepath.Separator))
	return slices.ContainsFunc(names, func(name string) bool {
		return strings.HasPrefix(name, ".") && !slices.Contains(strings.Fields(forManifests), name)
	})
}

// Unread returns the changed files that seem meant to be deployed, and yet are no target's input. Those are the ones
// that lie with a kustomization that a target reaches and, if everything is compared, manifests wherever they are.
func (c *Change) Unread() []string {
	read := map[string]bool{}
	wasRead := map[string]bool{} // by a folder, whose pair has only the files that it reads now
	reached := map[string]bool{}
	// Without apps, everything is what lies below the working directory.
	searched := c.After.WorkDir().Path
	for _, p := range c.Pairs {
		for _, path := range p.Files {
			read[path] = true
		}
		if p.Target().Kind != target.Folder {
			searched = c.After.top
		} else if p.Affected && p.Before != nil {
			for _, path := range c.After.changed.hits(c.Before.Inputs(p.Before)) {
				wasRead[path] = true
			}
		}
		if p.After == nil {
			continue
		}
		for _, in := range c.After.Inputs(p.After) {
			if in.Folder != nil && in.Err == nil && !in.Plugin {
				reached[in.Folder.Dir.Path] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(c.Git.Paths), func(path string) bool {
		if read[path] || c.Git.Recoded[path] {
			return true
		}
		isStray := c.whole && !wasRead[path] && load.Within(searched, path) && c.IsStray(path)
		return !isStray && !c.liesWith(reached, path)
	})
}

// liesWith reports whether a file is one that a kustomization might list, and the nearest above it is among some.
func (c *Change) liesWith(folders map[string]bool, path string) bool {
	mayBeListed := yaml.HasFileExtension(path) || filepath.Ext(path) == ".env"
	if !mayBeListed || !c.After.exists(path) {
		return false
	}
	// A hidden name ends the search.
	for path != filepath.Dir(path) && !strings.HasPrefix(filepath.Base(path), ".") {
		path = filepath.Dir(path)
		if engine.HasKustomization(c.After.WorkDir(), path) {
			return folders[path]
		}
	}
	return false
}

// fileAt returns a regular file of the checkout.
func (s *Snapshot) fileAt(path string) (found load.Entry, isFile bool) {
	found, err := s.WorkDir().Lookup(path)
	return found, err == nil && found.Mode.IsRegular() && load.Within(s.top, found.Path)
}

// textAt returns that of a file of the checkout, or nil.
func (s *Snapshot) textAt(path string) []byte {
	found, isFile := s.fileAt(path)
	if !isFile {
		return nil
	}
	file, err := s.Session.Text(found, diag.Pos{})
	if err != nil {
		return nil
	}
	return file.Text
}
