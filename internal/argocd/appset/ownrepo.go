package appset

// In the GitOps Bridge pattern, a cluster's Secret says where the repository is, and below which folder:
//
//	repoURL: '{{metadata.annotations.addons_repo_url}}'
//	path: '{{metadata.annotations.addons_repo_basepath}}charts/web'
//
// If the checkout has the folder that the path goes on with, a supposed cluster is taken to point at it.

import (
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/tree"
)

// checkoutURL is the placeholder for this checkout's URL. The true one may hold a token.
const checkoutURL = placeholderPrefix + "url-of-this-checkout"

var leadingAction = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\{\{[^{}|(]*\}\}`) })

// cutFact returns the label or annotation that a template starts with, if any, and the text after that.
func cutFact(text string) (fact, rest string) {
	action := leadingAction().FindString(text)
	if facts := factsIn(action); len(facts) == 1 {
		return facts[0], text[len(action):]
	}
	return "", text
}

// repositoryFacts returns the facts that make the set's sources this checkout, as far as their paths show that.
func (r *run) repositoryFacts() *tree.Node {
	if r.guesses.repository != nil {
		return r.guesses.repository
	}
	facts := tree.NewMap(r.set.Pos())
	eachPath(r.set.Root.Get("spec", "template", "spec"), func(source *tree.Node, name string) {
		url, afterURL := cutFact(source.Get("repoURL").Str())
		if url == "" || afterURL != "" || source.Get("chart") != nil {
			return
		}
		base, rest := cutFact(name)
		folder, _, _ := strings.Cut(strings.TrimPrefix(rest, "/"), "/")
		prefix, found := prefixOf(r.env.Repos.Fetched(r.env.Repos.Top(), true), folder, base != "")
		if !found {
			return
		}
		facts = facts.With(url, tree.NewString(checkoutURL, source.Pos))
		if strings.HasPrefix(rest, "/") {
			prefix = path.Clean(prefix)
		}
		if base != "" {
			facts = facts.With(base, tree.NewString(prefix, source.Pos))
		}
	})
	r.guesses.repository = facts
	return facts
}

// prefixOf returns "" if a folder is at the top or, if it may be below that, "NAME/" for the one folder that has it.
func prefixOf(top load.Dir, folder string, mayBeBelow bool) (prefix string, found bool) {
	if folder == "" || folder == "." || folder == ".." {
		return "", false
	}
	if isAtTop := top.HasFolder(folder); isAtTop || !mayBeBelow {
		return "", isAtTop
	}
	holder := top.SoleHolder(folder)
	if holder == "" {
		return "", false
	}
	return holder + "/", true
}
