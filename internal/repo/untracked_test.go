package repo

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/testkit"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func runGit(top string, args ...string) []string {
	out := must(exec.Command("git", append([]string{"-C", top}, args...)...).Output())
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}

// putFile writes a file in the place of whatever is in its way.
func putFile(top, name, text string) {
	path := filepath.Join(top, name)
	for dir := filepath.Dir(path); dir != top; dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
			must(0, os.Remove(dir))
		}
	}
	must(0, os.RemoveAll(path))
	must(0, os.MkdirAll(filepath.Dir(path), 0o755))
	must(0, os.WriteFile(path, []byte(text), 0o644))
}

func TestOthersAreWhatGitFindsInTheWholeTree(t *testing.T) {
	testkit.Need(t, "git")
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	names := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a.b", "b", "*", ":x"}), 1, 3),
		func(parts []string) string { return strings.Join(parts, "/") })
	patterns := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b/", "/a", "*.b", "!a/b", "a/*", "!b", "?"}), 0, 3)
	top := filepath.Join(must(filepath.EvalSymlinks(t.TempDir())), "top")
	testkit.Check(t, func(t *rapid.T) {
		must(0, os.RemoveAll(top))
		must(0, os.Mkdir(top, 0o755))
		runGit(top, "init", "-q", "--template=")
		for _, name := range rapid.SliceOfN(names, 1, 5).Draw(t, "tracked") {
			putFile(top, name, "")
		}
		putFile(top, ".gitignore", strings.Join(patterns.Draw(t, "ignored"), "\n"))
		runGit(top, "add", "--force", ".")
		for _, name := range rapid.SliceOfN(names, 0, 4).Draw(t, "later") {
			putFile(top, name, "")
		}
		r := Open(t.Context(), must(load.Disk(top)))
		for _, options := range [][]string{nil, {"--ignored", "--directory"}} {
			want := runGit(top, append([]string{"ls-files", "-z", "--others", "--exclude-standard"}, options...)...)
			for i, name := range want {
				want[i] = filepath.Join(top, name)
			}
			if got, err := r.others(top, options...); err != nil || !slices.Equal(got, want) {
				t.Fatalf("with %q: got %q (%v), want %q", options, got, err, want)
			}
		}
	})
}

func TestTheEnvironmentDoesNotChangeWhatANameMeans(t *testing.T) {
	testkit.Need(t, "git")
	t.Setenv("GIT_ICASE_PATHSPECS", "1")
	top := must(filepath.EvalSymlinks(t.TempDir()))
	runGit(top, "init", "-q")
	putFile(top, ".gitignore", "a")
	putFile(top, "a", "")
	if got := Open(t.Context(), must(load.Disk(top))).Ignored(top); !slices.Equal(got, []string{filepath.Join(top, "a")}) {
		t.Errorf("got %q", got)
	}
}
