package child

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Git returns a git command for the repository that dir is in.
// It speaks English, so that its failures can be told apart.
func Git(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := Command(ctx, "git", append([]string{"-C", dir}, args...)...)
	misleads := func(setting string) bool { return namesRepository(setting) || changesPathspecs(setting) }
	cmd.Env = append(slices.DeleteFunc(os.Environ(), misleads), "LANGUAGE=en")
	return cmd
}

// namesRepository reports whether an environment setting would turn git to another repository.
// A hook that runs knit has these set, and they are wrong in a subfolder, a submodule or a clone.
func namesRepository(setting string) bool {
	switch name, _, _ := strings.Cut(setting, "="); name {
	case "GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX",
		"GIT_CONFIG", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH",
		"GIT_GRAFT_FILE", "GIT_SHALLOW_FILE":
		return true
	}
	return false
}

// changesPathspecs reports whether an environment setting makes git read the names that it is given in another way.
func changesPathspecs(setting string) bool {
	name, _, _ := strings.Cut(setting, "=")
	return strings.HasPrefix(name, "GIT_") && strings.HasSuffix(name, "_PATHSPECS")
}

// RunGit returns what a git command prints. Its error is a [*GitError].
func RunGit(ctx context.Context, dir string, args ...string) (string, error) {
	return GitOutput(Git(ctx, dir, args...))
}

// GitOutput is RunGit for a command that the caller has made with Git.
func GitOutput(cmd *exec.Cmd) (string, error) {
	var said bytes.Buffer
	cmd.Stderr = &said
	out, err := cmd.Output()
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // A shared ssh connection may hold git's output open.
		return string(out), nil
	case errors.Is(err, exec.ErrNotFound):
		return "", &GitError{Said: "git is not installed, or not on PATH"}
	default:
		return "", &GitError{Said: cmp.Or(strings.TrimSpace(said.String()), "git failed: "+err.Error())}
	}
}

// A GitError is what git said as it failed.
type GitError struct{ Said string }

func (e *GitError) Error() string {
	cause, _ := e.Split()
	return cause
}

// Split returns, of the last lines, the first fatal one and the others.
func (e *GitError) Split() (cause, details string) {
	lines := strings.FieldsFunc(e.Said, func(r rune) bool { return r == '\n' || r == '\r' })
	lines = lines[max(len(lines)-10, 0):]
	i := max(slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "fatal: ") }), 0)
	cause = strings.TrimPrefix(lines[i], "fatal: ")
	return cause, strings.Join(slices.Delete(lines, i, i+1), "\n")
}
