package workspace

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/engine"
	"github.com/knit/knit/internal/target"
)

// Everything is the pattern for all that a repository deploys.
const Everything = ":..."

const all = "..."

// A Selector is one of the user's words for some targets.
type Selector struct {
	Path    string // of the folder or the root; empty for every root
	IsRoot  bool
	Pattern bool   // it ends in ...
	App     string // the ID that follows the colon
}

// Parse reads DIR, DIR/..., ROOT:, ROOT:ID or ROOT:..., where ROOT may be empty.
func (s *Snapshot) Parse(word string) Selector {
	if root, ok := strings.CutSuffix(word, Everything); ok {
		return Selector{Path: root, IsRoot: true, Pattern: true}
	}
	if dir, ok := strings.CutSuffix(word, all); ok && (dir == "" || strings.HasSuffix(filepath.ToSlash(dir), "/")) {
		return Selector{Path: filepath.Clean(dir), Pattern: true}
	}
	// A folder's name may have a colon too, and so do a git URL and a Windows drive.
	colon := strings.LastIndex(word, ":")
	if colon < len(filepath.VolumeName(word)) || strings.Contains(word, "://") || s.exists(word) {
		return Selector{Path: word}
	}
	root := word[:colon]
	id := word[colon+1:]
	if root != "" && !s.exists(root) && (strings.Contains(root, "@") || strings.HasPrefix(root, "github.com")) {
		return Selector{Path: word}
	}
	return Selector{Path: root, IsRoot: true, App: id}
}

func (s *Snapshot) exists(path string) bool {
	_, err := s.WorkDir().Lookup(filepath.Clean(path))
	return err == nil
}

// errNoMatch is the cause where a word stands for no target.
var errNoMatch = errors.New("matches no")

// MatchesNothing reports whether an error says only that a word stands for no target.
func MatchesNothing(err error) bool { return errors.Is(err, errNoMatch) }

// Targets returns those that the user's words stand for, each once. None means Everything.
// A named folder is not looked at: if it has no kustomization, building it says so.
func (s *Snapshot) Targets(words []string) ([]*target.Target, error) {
	return s.matchAll(words, s.Match)
}

// ExistingTargets is Targets that fails for a named folder which has no kustomization.
func (s *Snapshot) ExistingTargets(words []string) ([]*target.Target, error) {
	return s.matchAll(words, s.MatchExisting)
}

func (s *Snapshot) matchAll(words []string, match func(string) ([]*target.Target, error)) ([]*target.Target, error) {
	if len(words) == 0 {
		words = []string{Everything}
	}
	var targets []*target.Target
	for _, word := range words {
		matched, err := match(word)
		if err != nil {
			return nil, err
		}
		for _, t := range matched {
			if !t.Doubtful || !s.Parse(word).Pattern {
				targets = append(targets, t)
			}
		}
	}
	return Distinct(targets), s.ctx.Err()
}

// OrWorkDir returns words or, if there are none, the working directory if that has a kustomization.
func (s *Snapshot) OrWorkDir(words []string) []string {
	if len(words) == 0 && engine.HasKustomization(s.WorkDir(), ".") {
		return []string{"."}
	}
	return words
}

// RootsBelow returns the names of all roots if the working directory is the top of a checkout, and else none.
func (s *Snapshot) RootsBelow() (names []string) {
	if s.Repo == nil || s.Repo.Top != s.WorkDir().Path {
		return nil
	}
	clusters, _ := s.roots() // With an error it has none.
	for _, c := range clusters {
		names = append(names, c.Root.Name)
	}
	return names
}

// One returns the target of a word that must stand for just one.
func (s *Snapshot) One(word string) (*target.Target, error) {
	targets, err := s.Match(word)
	if err != nil {
		return nil, err
	}
	if len(targets) > 1 {
		return nil, diag.Errorf(diag.Pos{}, "%s stands for %d targets, and one is needed", word, len(targets)).
			WithHelp("name one, such as %s", targets[len(targets)-1].Name)
	}
	return targets[0], nil
}

// Distinct returns targets without those that repeat a name.
func Distinct(targets []*target.Target) []*target.Target {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(targets), func(t *target.Target) bool {
		repeat := seen[keyOf(t)]
		seen[keyOf(t)] = true
		return repeat
	})
}

// keyOf returns a target's name in one spelling.
func keyOf(t *target.Target) string {
	if t.Kind == target.Folder {
		return filepath.Clean(t.Name)
	}
	return t.Name
}

// Match returns the targets of one word. The caller must not change the slice.
func (s *Snapshot) Match(word string) (targets []*target.Target, err error) {
	switch selector := s.Parse(word); {
	case selector.IsRoot && selector.Pattern && selector.Path == "":
		targets, err = s.everything()
	case selector.IsRoot:
		return s.matchApps(word, selector)
	case selector.Pattern:
		targets, err = s.matchFolders(selector.Path)
	default:
		return []*target.Target{s.Folder(word)}, nil
	}
	if err == nil && len(targets) == 0 {
		err = diag.Errorf(diag.Pos{}, "the pattern %s %w kustomization", word, errNoMatch).
			WithHelp("a pattern leaves out components, and what git ignores")
	}
	return targets, err
}

func (s *Snapshot) matchApps(word string, selector Selector) ([]*target.Target, error) {
	clusters, err := s.clustersOf(selector.Path)
	if err != nil {
		return nil, err
	}
	var found []*target.Target
	var names []string
	for _, c := range clusters {
		for _, t := range c.Targets {
			names = append(names, selector.Path+":"+t.ID)
			if selector.Pattern || t.ID == selector.App {
				found = append(found, t)
			}
		}
	}
	if len(found) > 0 {
		return found, nil
	}
	missing := diag.Errorf(diag.Pos{}, "%s %w app", word, errNoMatch).
		WithHelp("an app is ROOT:NAMESPACE/NAME; `knit list %s:...` names them", selector.Path).
		Suggest(word, names)
	if i := slices.IndexFunc(names, func(name string) bool { return strings.HasSuffix(name, "/"+selector.App) }); i >= 0 {
		missing = missing.WithHelp("did you mean %q?", names[i])
	}
	// It may be below an app that fails.
	errs := []error{missing}
	for _, c := range clusters {
		for _, t := range c.Targets {
			if t.Kind != target.Release && target.ReasonOf(s.Obstacle(t)) == nil {
				errs = append(errs, diag.Note(s.Obstacle(t), "in the target %s, which may lead to it", t.Name))
			}
		}
	}
	return nil, diag.Join(errs...)
}

// clustersOf returns the cluster of a root that the user named, or all if the name is empty.
func (s *Snapshot) clustersOf(root string) ([]*Cluster, error) {
	if root == "" {
		return s.roots()
	}
	if _, err := s.Settings(); err != nil {
		return nil, err
	}
	c, err := s.cluster(s.WorkDir(), filepath.Clean(root), diag.Pos{}, true)
	return []*Cluster{c}, err
}

// everything returns the targets of every root, and the folder targets that no app reads.
func (s *Snapshot) everything() ([]*target.Target, error) {
	clusters, err := s.roots()
	if err != nil {
		return nil, err
	}
	if len(clusters) == 0 {
		return s.matchFolders(".")
	}
	var targets []*target.Target
	for _, c := range clusters {
		targets = append(targets, c.Targets...)
	}
	deployed := map[string]bool{}
	for _, t := range targets {
		for _, in := range s.Inputs(t) {
			for _, path := range in.Paths {
				if isKustomization(path) {
					deployed[filepath.Dir(path)] = true
				}
			}
		}
	}
	folders, err := s.matchFolders(cmp.Or(s.Show(s.top), "."))
	for _, t := range folders {
		if !deployed[t.Sources[0].Kustomization.Dir.Path] {
			targets = append(targets, t)
		}
	}
	return targets, err
}
