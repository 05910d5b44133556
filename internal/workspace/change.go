package workspace

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/engine"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/repo"
	"github.com/knit/knit/internal/target"
)

// A Change is two revisions of a workspace, and the targets that some words stand for in either.
// It lasts until the snapshot that it came from is closed.
type Change struct {
	Before, After *Snapshot
	Git           *repo.Change
	Pairs         []*Pair
	// Orphaned are the roots that were found only because no app leads to their files any more, and Adopted
	// those that an app now leads to. Neither is a cluster that comes or goes.
	Orphaned, Adopted []string
	// Unlisted are the roots that are still there, and that the settings now leave out. They have no pairs.
	Unlisted []string
	// BeforeErr says why the targets of the earlier revision could not be found, so that all count as new.
	BeforeErr error

	formerRoots map[*target.Target]*target.Target // of those that have moved
	orphans     map[*target.Target]bool           // the roots of Orphaned and Adopted
	whole       bool                              // all that the repository deploys was asked for
}

// Compare returns the change from one revision to another, which is the working tree if to is "".
func (s *Snapshot) Compare(words []string, from, to string) (*Change, error) {
	if len(words) == 0 {
		words = []string{Everything}
	}
	if s.Repo == nil {
		return nil, errNoRepository()
	}
	s.SetBase(from)
	var ahead sync.WaitGroup
	defer ahead.Wait()
	if to == "" && slices.Contains(words, Everything) && s.Repo.Top != "" {
		// The later side is about to need it, and git leaves a core idle. An error is kept, and met again.
		ahead.Go(func() { _, _ = s.survey(s.top) })
	}
	git, err := s.Repo.Compare(from, to)
	if err != nil {
		return nil, err
	}
	if err := s.checkInRepository(words); err != nil {
		return nil, err
	}
	c, err := s.compare(git, words, true)
	if err == nil && c.mayMissApps() {
		return s.compare(git, words, false)
	}
	return c, err
}

// SetBase names the revision that the files are a change to. If that is a branch,
// they stand for it in the sources of apps. It must be called before any target is asked for.
func (s *Snapshot) SetBase(revision string) { s.base = revision }

// At returns the files of a revision, which last until s is closed.
func (s *Snapshot) At(revision string) (*Snapshot, error) {
	if s.Repo == nil {
		return nil, errNoRepository()
	}
	git, err := s.Repo.Compare(revision, "")
	if err != nil {
		return nil, err
	}
	changed := newPathIndex(git.Paths)
	before := s.snapshot(git.Before, twinOf(git, changed))
	before.revisions = git
	// s is not the later side where that has files which the disk lacks, as in a sparse checkout.
	if git.After == s.WorkDir().Volume {
		before.changed = changed
		before.twin = s
	}
	return before, nil
}

// ChangedPaths returns those in which a snapshot from At differs from the working tree.
func (s *Snapshot) ChangedPaths() []string { return s.revisions.Paths }

// twinOf lets the earlier side of a change share the files that it has in common with the later.
func twinOf(git *repo.Change, changed *pathIndex) *engine.Twin {
	return &engine.Twin{Volume: git.After, Differs: changed.hasInAnyCase}
}

func errNoRepository() error {
	return diag.Errorf(diag.Pos{}, "comparing with a revision needs a git repository on disk")
}

func (s *Snapshot) checkInRepository(words []string) error {
	for _, word := range words {
		path := s.Parse(word).Path
		if found, err := s.WorkDir().Lookup(filepath.Clean(path)); err == nil && !load.Within(s.Repo.Top, found.Path) {
			return diag.Errorf(diag.Pos{}, "%s is outside the git repository that the working directory is in", path).
				WithHelp("run the command from inside its own repository")
		}
	}
	return nil
}

func (s *Snapshot) compare(git *repo.Change, words []string, frugal bool) (*Change, error) {
	changed := newPathIndex(git.Paths)
	c := &Change{Git: git, Before: s.snapshot(git.Before, twinOf(git, changed)), After: s.snapshot(git.After, nil)}
	c.whole = slices.Contains(words, Everything)
	for _, side := range []*Snapshot{c.Before, c.After} {
		side.changed = changed
		side.revisions = git
		side.frugal = frugal
	}
	c.Before.twin = c.After
	var before, after []*target.Target
	matched := map[string]bool{}
	for _, word := range words {
		old, now, err := c.match(word)
		if err != nil {
			return nil, err
		}
		before = append(before, old...)
		after = append(after, now...)
		if c.After.Parse(word).Pattern {
			for _, t := range slices.Concat(old, now) {
				matched[keyOf(t)] = true
			}
		}
	}
	before, after = withoutDoubtful(Distinct(before), Distinct(after))
	c.findOrphans(before, after)
	c.pair(before, after, matched)
	return c, s.ctx.Err()
}

// withoutDoubtful drops the doubtful apps, but for those that the change makes so.
func withoutDoubtful(before, after []*target.Target) (keptBefore, keptAfter []*target.Target) {
	wasDoubtful := map[string]bool{}
	for _, t := range before {
		wasDoubtful[t.Name] = t.Doubtful
	}
	keptBefore = slices.DeleteFunc(before, func(t *target.Target) bool { return t.Doubtful })
	keptAfter = slices.DeleteFunc(after, func(t *target.Target) bool { return t.Doubtful && wasDoubtful[t.Name] })
	return keptBefore, keptAfter
}

// match returns the targets of a word on each side. One side may well have none.
func (c *Change) match(word string) (before, after []*target.Target, err error) {
	after, afterErr := c.After.MatchExisting(word)
	if afterErr != nil && !isAbsence(afterErr) {
		return nil, nil, afterErr
	}
	if len(c.Git.Paths) == 0 {
		return after, after, c.hintAtRevision(word, afterErr)
	}
	before, beforeErr := c.Before.MatchExisting(word)
	switch {
	case afterErr != nil && beforeErr != nil:
		return nil, nil, c.hintAtRevision(word, afterErr)
	case beforeErr != nil && !isAbsence(beforeErr):
		c.BeforeErr = diag.Join(c.BeforeErr, beforeErr)
	}
	return before, after, nil
}

// MatchExisting is Match that fails for a named folder which has no kustomization.
func (s *Snapshot) MatchExisting(word string) ([]*target.Target, error) {
	if selector := s.Parse(word); selector.IsRoot || selector.Pattern || engine.HasKustomization(s.WorkDir(), word) {
		return s.Match(word)
	}
	_, err := s.scanner.Open(word)
	return nil, absent{error: err}
}

// absent marks the error of a folder that is no target.
type absent struct{ error }

func (a absent) Unwrap() error { return a.error }

// isAbsence reports whether an error says no more than that a word stands for nothing.
func isAbsence(err error) bool {
	if _, ok := errors.AsType[absent](err); ok {
		return true
	}
	all := diag.All(err)
	return len(all) == 1 && all[0].Pos.File == nil && (errors.Is(err, errNoMatch) || errors.Is(err, fs.ErrNotExist))
}

func (c *Change) hintAtRevision(word string, err error) error {
	if err == nil {
		return nil
	}
	if c.After.Repo.IsRevision(word) {
		return diag.All(err)[0].WithHelp("to compare with that revision, write --from %s", word)
	}
	if from, to, isRange := strings.Cut(word, ".."); isRange && c.After.Repo.IsRevision(from) {
		return diag.All(err)[0].WithHelp("to compare two revisions, write --from %s --to %s",
			from, cmp.Or(strings.TrimPrefix(to, "."), "HEAD"))
	}
	return err
}
