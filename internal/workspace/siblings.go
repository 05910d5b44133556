package workspace

// Apps that no parent deploys are applied by hand, and each file is a root. Those that lie side by side most likely
// go to one cluster, and can clash there. But there may also be a file for each cluster, with apps of the same names.

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/target"
)

// IsLooseFile reports whether the root is a file that was found because nothing leads to it.
func (c *Cluster) IsLooseFile() bool {
	return len(c.declaredIn) == 1 && c.declaredIn[0] == c.rootPath()
}

// IsAppliedWith reports whether two roots are loose files that seem to be applied to one cluster.
func (c *Cluster) IsAppliedWith(other *Cluster) bool {
	if c == other || !c.IsLooseFile() || !other.IsLooseFile() {
		return false
	}
	own := c.rootPath()
	others := other.rootPath()
	ownWords := wordsOnlyIn(own, others)
	otherWords := wordsOnlyIn(others, own)
	differInStage := slices.ContainsFunc(slices.Concat(ownWords, otherWords), namesStage)
	hasOwnFolder := c.isInFolderOfApp() || other.isInFolderOfApp()
	if filepath.Dir(own) != filepath.Dir(others) {
		// Each app may have a folder to itself, as in apps/web/application.yaml.
		areCousins := filepath.Dir(filepath.Dir(own)) == filepath.Dir(filepath.Dir(others))
		mayBeClusters := differInStage || c.s.clusterFolderOf(own) != ""
		return areCousins && hasOwnFolder && !mayBeClusters && !c.s.isAside(own) && c.sharedApps(other) <= 1
	}
	shared := c.sharedApps(other)
	if differInStage {
		// Apps with a stage in their names are meant to be side by side. A first app is not, whatever it is called.
		return shared == 0 && !c.hasAppsOfApps() && !other.hasAppsOfApps()
	}
	// A cluster's name may be any word, which then chooses the folder too.
	areAlike := 2*shared >= min(len(c.Targets), len(other.Targets))-1
	isNamed := hasOwnFolder || c.isNamedAfterApp() || other.isNamedAfterApp()
	isCopy := isNamed && !c.hasAppsOfApps()
	return !areAlike || isCopy || !c.hasPathWith(ownWords) || !other.hasPathWith(otherWords)
}

// sharedApps counts the names that both roots give to an app.
func (c *Cluster) sharedApps(other *Cluster) (n int) {
	ids := map[string]bool{}
	for _, t := range c.Targets[1:] {
		ids[t.ID] = true
	}
	for _, t := range other.Targets[1:] {
		if ids[t.ID] {
			n++
		}
	}
	return n
}

func (c *Cluster) hasAppsOfApps() bool {
	return slices.ContainsFunc(c.Targets[1:], func(t *target.Target) bool {
		return t.Kind == target.App && t.Parent != c.Root
	})
}

// isNamedAfterApp reports whether the root's file has the name of an app in it.
func (c *Cluster) isNamedAfterApp() bool {
	path := c.rootPath()
	name := diag.Bare(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	return c.hasAppNamed(name) || c.hasAppNamed(strings.TrimSuffix(name, "app"))
}

func (c *Cluster) isInFolderOfApp() bool {
	return c.hasAppNamed(diag.Bare(filepath.Base(filepath.Dir(c.rootPath()))))
}

func (c *Cluster) hasAppNamed(bare string) bool {
	return slices.ContainsFunc(c.Targets[1:], func(t *target.Target) bool {
		return t.Parent == c.Root && diag.Bare(t.Declarer.Name) == bare
	})
}

// hasPathWith reports whether one of some words is in the path of one of the root's own apps.
func (c *Cluster) hasPathWith(words []string) bool {
	return slices.ContainsFunc(c.Targets[1:], func(t *target.Target) bool {
		if t.Parent != c.Root || t.Object == nil {
			return false
		}
		inPaths := wordsOf(strings.Join(pathsOf(t.Object.Root), " "))
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(inPaths, word) })
	})
}

func wordsOf(text string) []string {
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.FieldsFunc(strings.ToLower(text), separates)
}

// wordsOnlyIn returns the words of the last two names of a path that those of another lack.
func wordsOnlyIn(path, other string) []string {
	end := func(path string) []string {
		return wordsOf(filepath.Base(filepath.Dir(path)) + " " + filepath.Base(path))
	}
	others := end(other)
	return slices.DeleteFunc(end(path), func(word string) bool { return slices.Contains(others, word) })
}

// namesStage reports whether a word is one by which clusters are often told apart.
func namesStage(word string) bool {
	const stages = "acc blue canary cluster dev development dr east eu green int kind live local minikube nonprod " +
		"north prd preprod prod production qa sandbox south stage staging stg test testing tst uat us west"
	return slices.Contains(strings.Fields(stages), strings.TrimRight(word, "0123456789"))
}
