package argocd

import (
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/knit/knit/internal/par"
)

// globs matches Argo CD's patterns. Each is compiled once, since those of a project or an exclusion meet every object.
type globs struct {
	compiled par.Memo[globKey, *glob.Pattern]
}

type globKey struct{ pattern, separators string }

// matches is Argo CD's glob. One that does not compile matches nothing.
func (g *globs) matches(pattern, text string, separators ...rune) bool {
	key := globKey{pattern: pattern, separators: string(separators)}
	compiled, err := g.compiled.Get(key, func() (*glob.Pattern, error) { return glob.Compile(pattern, separators...) })
	return err == nil && compiled.Match(text)
}

func (g *globs) matchesAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return g.matches(pattern, text) })
}

// passes applies a pattern of a project. One that starts with `!` passes all that the rest does not match.
func (g *globs) passes(pattern, text string, separators ...rune) bool {
	if denied, ok := strings.CutPrefix(pattern, "!"); ok {
		return !g.matches(denied, text, separators...)
	}
	return pattern == "*" || g.matches(pattern, text, separators...)
}
