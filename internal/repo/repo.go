// Package repo reads a git repository: what differs between two revisions, and the files of each.
// It runs only commands that write neither the index nor the working tree.
package repo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/knit/knit/internal/child"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/par"
)

// A Repo is the git repository that a folder on disk is in, if it is in one. It runs
// git only when it is asked something. Whoever makes one must close it.
type Repo struct {
	ctx  context.Context
	disk *load.Volume
	// Top is the top folder of the checkout. It is empty outside one.
	Top string

	answers   par.Memo[string, []string]
	revisions par.Memo[string, *load.Volume]
	indexes   par.Memo[string, *index]
	changes   par.Memo[[2]string, *Change]
	work      func() (*worktree, error)
	strangers func() []string

	mu      sync.Mutex
	cleanUp []func()
}

// Open returns the repository of the working directory of disk, which is the machine's own.
func Open(ctx context.Context, disk *load.Volume) *Repo {
	r := &Repo{ctx: ctx, disk: disk}
	for dir := disk.Cwd().Path; r.Top == ""; dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, ".git")) {
			r.Top = dir
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	r.work = sync.OnceValues(r.listWorktree)
	r.strangers = sync.OnceValue(r.findStrangers)
	return r
}

// Close ends the git processes.
func (r *Repo) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, clean := range slices.Backward(r.cleanUp) {
		clean()
	}
	r.cleanUp = nil
}

func (r *Repo) onClose(clean func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cleanUp = append(r.cleanUp, clean)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// git runs a command once, and returns what it prints, cut at each NUL. The caller must not change the slice.
func (r *Repo) git(dir string, args ...string) ([]string, error) {
	return r.answers.Get(dir+"\x00"+strings.Join(args, "\x00"), func() ([]string, error) {
		out, err := child.RunGit(r.ctx, dir, args...)
		if failure, ok := errors.AsType[*child.GitError](err); ok {
			cause, advice := failure.Split()
			return nil, diag.Errorf(diag.Pos{}, "%s", cause).WithHelp("%s", advice)
		}
		return slices.DeleteFunc(strings.Split(out, "\x00"), func(record string) bool { return record == "" }), nil
	})
}

// line is git for a command that prints one line.
func (r *Repo) line(dir string, args ...string) (string, error) {
	records, err := r.git(dir, args...)
	return strings.TrimSuffix(strings.Join(records, ""), "\n"), err
}

// A Remote is a repository that the checkout has a name for.
type Remote struct{ Name, URL string }

// Remotes returns each URL of each of git's remotes.
func (r *Repo) Remotes() []Remote {
	if r.Top == "" {
		return nil
	}
	var remotes []Remote
	records, _ := r.git(r.Top, "config", "-z", "--get-regexp", `^remote\..*\.(push)?url$`) // It fails if there is none.
	for _, record := range records {
		key, url, _ := strings.Cut(record, "\n")
		name := key[len("remote."):strings.LastIndex(key, ".")]
		remotes = append(remotes, Remote{Name: name, URL: url})
	}
	return remotes
}

// StandsFor reports whether the working tree stands for a branch of a remote: it is
// the branch that is checked out, the default one, or the one that a pull request is for.
func (r *Repo) StandsFor(remote Remote, branch string) bool {
	branch = strings.TrimPrefix(branch, "refs/heads/")
	// A CI job's checkout is on no branch, and has only these to tell.
	for _, name := range [...]string{"GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"} {
		if os.Getenv(name) == branch {
			return true
		}
	}
	if current, _ := r.line(r.Top, "symbolic-ref", "--quiet", "HEAD"); current == "refs/heads/"+branch {
		return true
	}
	prefix := "refs/remotes/" + remote.Name + "/"
	if usual, err := r.line(r.Top, "symbolic-ref", "--quiet", prefix+"HEAD"); err == nil {
		return usual == prefix+branch
	}
	return branch == "main" || branch == "master"
}

// IsBranch reports whether a revision is the name of a branch: the remote's, or the local one of that name.
func (r *Repo) IsBranch(revision string, remote Remote, branch string) bool {
	branch = strings.TrimPrefix(branch, "refs/heads/")
	if !strings.HasSuffix(revision, branch) || strings.HasPrefix(revision, "-") {
		return false
	}
	name, _ := r.line(r.Top, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", revision) // A commit has none.
	return name == "refs/heads/"+branch || name == "refs/remotes/"+remote.Name+"/"+branch
}

// At returns the files of a remote's branch, or of a tag or a commit, if git has them.
func (r *Repo) At(remote Remote, revision string) (*load.Volume, error) {
	return r.revisions.Get(remote.Name+"\x00"+revision, func() (*load.Volume, error) {
		work, err := r.work()
		if err != nil {
			return nil, err
		}
		// The controller sees the remote's branch, and a local one of that name may be behind or ahead.
		at, err := r.listRevision(work, "refs/remotes/"+remote.Name+"/"+strings.TrimPrefix(revision, "refs/heads/"))
		if err != nil {
			at, err = r.listRevision(work, revision)
		}
		if err != nil {
			return nil, err
		}
		if len(at.blind) > 0 {
			return nil, diag.Errorf(diag.Pos{}, "%s", at.blind[0].Why)
		}
		if err := r.settleAttributes(work, at); err != nil {
			return nil, err
		}
		volume := r.checkout(work, at, false)
		volume.Revision = revision
		return volume, nil
	})
}

// IsRevision reports whether git knows a revision by this name.
func (r *Repo) IsRevision(name string) bool {
	_, err := r.treeOf(name)
	return err == nil
}
