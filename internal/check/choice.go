package check

import (
	"path/filepath"
	"slices"

	"github.com/knit/knit/internal/object"
	deploy "github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/workspace"
)

// A choice is the targets of a check.
type choice struct {
	words []string // that stand for focus and more, in any revision
	// focus is reported on. context is only built, since what it has and uses bears on the findings of the others.
	focus, context []*deploy.Target
	// neighbours are the apps outside focus, in the roots that read the files.
	neighbours []*deploy.Target
	files      []string // that the user named, as absolute paths
	unread     []string // those of them that no target reads, as messages give them
	samples    []string // the files whose apps are set aside, if all that the repository deploys is checked
}

func choose(s *workspace.Snapshot, words []string) (*choice, error) {
	c := &choice{}
	for _, word := range words {
		if found, err := s.WorkDir().Lookup(filepath.Clean(word)); err == nil && !found.Mode.IsDir() {
			c.files = append(c.files, found.Path)
		} else {
			c.words = append(c.words, word)
		}
	}
	var err error
	if len(c.files) == 0 || len(c.words) > 0 {
		c.focus, err = s.Targets(c.words)
	}
	if err == nil && (len(words) == 0 || slices.Contains(words, workspace.Everything)) {
		for _, path := range s.Samples(c.focus) {
			c.samples = append(c.samples, s.Show(path))
		}
	}
	if err == nil && len(c.files) > 0 {
		err = c.addReaders(s)
	}
	c.focus = workspace.Distinct(c.focus)
	c.neighbours = workspace.Distinct(slices.Concat(c.focus, c.neighbours))[len(c.focus):]
	c.addCompanions(s)
	return c, err
}

// addReaders adds the targets that read the files, or whose own objects are written in them.
func (c *choice) addReaders(s *workspace.Snapshot) error {
	everything, err := s.Targets(nil)
	if err != nil {
		return err
	}
	c.words = append(c.words, workspace.Everything)
	c.context = everything
	settings := filepath.Join(s.Top().Path, workspace.SettingsFile)
	if slices.Contains(c.files, settings) {
		c.focus = append(c.focus, everything...)
		return nil
	}
	readers := s.Readers(everything, c.files)
	read := map[string]bool{}
	for _, t := range readers {
		for _, path := range s.Files(t) {
			read[path] = true
		}
		// A generator's file makes the app, and is not read by its build.
		for _, watched := range t.Watched {
			read[filepath.Join(watched.Dir.Path, watched.Name)] = true
		}
	}
	shown := map[string]bool{}
	for _, path := range c.files {
		shown[s.Show(path)] = true
		if !read[path] {
			c.unread = append(c.unread, s.Show(path))
		}
	}
	c.focus = append(c.focus, readers...)
	c.addDependents(s, readers, shown)
	return nil
}

// addDependents adds the apps that are made from what the files give: their own objects, a parent's patch,
// a variable or a source. The other apps of those roots become neighbours.
func (c *choice) addDependents(s *workspace.Snapshot, readers []*deploy.Target, files map[string]bool) {
	isReader := map[*deploy.Target]bool{}
	for _, t := range readers {
		isReader[t] = true
	}
	// What a chart prints has no place in its values.
	isOfChart := func(t *deploy.Target) bool { return isReader[t.Parent] && t.Declarer.First().Step.Op == object.OpChart }
	isOfFiles := func(o *object.Object) bool { return isWrittenIn(o, files) }
	seen := map[*workspace.Cluster]bool{nil: true}
	for _, t := range readers {
		if cluster := s.Cluster(t); !seen[cluster] {
			seen[cluster] = true
			c.focus = append(c.focus, cluster.MadeFrom(isOfChart, isOfFiles)...)
			c.neighbours = append(c.neighbours, cluster.Targets...)
		}
	}
}

// isWrittenIn reports whether any part of an object is from one of the files, or one of those brings it in.
func isWrittenIn(o *object.Object, files map[string]bool) bool {
	isInFiles := func(step *object.Step) bool { return files[placeOf(step.At).path] }
	found := isInFiles(o.First().Step) || slices.ContainsFunc(o.Includes(), isInFiles)
	walk(o.Root, func(at spot) bool {
		found = found || files[placeOf(at.Pos).path]
		return !found
	})
	return found
}

// addCompanions adds to the context the other apps of each root that is in focus.
func (c *choice) addCompanions(s *workspace.Snapshot) {
	all := slices.Concat(c.focus, c.context)
	seen := map[*workspace.Cluster]bool{nil: true}
	for _, t := range c.focus {
		if cluster := s.Cluster(t); !seen[cluster] {
			seen[cluster] = true
			all = append(all, cluster.Targets...)
		}
	}
	// A chart is pulled only for a release that is checked.
	isRelease := func(t *deploy.Target) bool { return t.Kind == deploy.Release }
	c.context = slices.DeleteFunc(workspace.Distinct(all)[len(c.focus):], isRelease)
}
