package workspace

import (
	"cmp"
	"errors"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/remote"
	"github.com/knit/knit/internal/repo"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
)

// sources tells a controller which of its sources are local.
type sources struct{ s *Snapshot }

func (x sources) Top() load.Dir { return x.s.Top() }

func (x sources) Local(source target.Repo) (load.Dir, *diag.Diagnostic) {
	if folder := x.mapped(source); folder != nil {
		return x.mappedFolder(folder)
	}
	if source.Own {
		return x.Top(), nil
	}
	for _, r := range x.remotes() {
		if source.URL != "" && SameRepository(r.URL, source.URL) {
			return x.atRevision(r, source)
		}
	}
	name := cmp.Or(source.ID, remote.Redact(source.URL))
	verdict := errElsewhere
	if x.resemblesCheckout(source) {
		verdict = errLookalike
	}
	return load.Dir{}, diag.Errorf(source.At, "its source, %s, %w", name, verdict).
		WithHelp("if the source is checked out here or nearby, give its folder under `sources` in %s", SettingsFile)
}

func (x sources) IsPlaced(source target.Repo) bool { return source.Own || x.mapped(source) != nil }

func (sources) Canonical(address string) string { return RepositoryName(address) }

var (
	errElsewhere = errors.New("is not this checkout")
	errLookalike = errors.New("is not this checkout")
)

// MayBeLocal reports whether a target is not rendered for a source that could well be this checkout.
func MayBeLocal(t *target.Target) bool {
	return t.NotRendered != nil && errors.Is(t.NotRendered, errLookalike)
}

// resemblesCheckout reports whether the checkout may be a fork, a mirror or a copy of a source that no remote names.
func (x sources) resemblesCheckout(source target.Repo) bool {
	if source.URL == "" {
		return false
	}
	if name := filepath.Clean(source.Path); name != "." && filepath.IsLocal(name) {
		_, err := x.Top().Lookup(name)
		if err == nil {
			return true
		}
	}
	names := []string{path.Base(RepositoryName(source.URL))}
	if strings.HasPrefix(source.URL, "oci://") && source.ID != "" {
		// CI pushes a folder under its own name, or under a name below that of the repository.
		if x.Top().HasFolder(names[0]) {
			return true
		}
		names = append(names, path.Base(path.Dir(RepositoryName(source.URL))))
	}
	isFork := func(r repo.Remote) bool { return slices.Contains(names, path.Base(RepositoryName(r.URL))) }
	return slices.ContainsFunc(x.remotes(), isFork) || slices.Contains(names, strings.ToLower(filepath.Base(x.s.top)))
}

func (x sources) remotes() []repo.Remote {
	// A confined workspace may be only a part of its repository.
	if x.s.Repo == nil || x.s.Repo.Top != x.s.top {
		return nil
	}
	return x.s.Repo.Remotes()
}

// mapped returns the folder that the settings give to a source, or nil. Its name counts before its URL.
func (x sources) mapped(source target.Repo) *tree.Node {
	settings, err := x.s.Settings()
	if err != nil {
		return nil
	}
	var byURL *tree.Node
	for _, entry := range settings.Sources {
		if entry.Key == source.ID {
			return entry.Value
		}
		if source.URL != "" && SameRepository(entry.Key, source.URL) {
			byURL = entry.Value
		}
	}
	return byURL
}

func (x sources) mappedFolder(folder *tree.Node) (load.Dir, *diag.Diagnostic) {
	found, err := x.Top().Find("the source's folder", folder.Text, folder.Pos)
	switch {
	case err != nil:
		return load.Dir{}, diag.All(err)[0]
	case !found.Mode.IsDir():
		return load.Dir{}, diag.Errorf(folder.Pos, "the source's folder %s is a file", found)
	case load.Within(x.s.top, found.Path):
		return found.Dir(), nil
	}
	// The settings are part of a pull request, and must not open the machine's other files to it.
	if x.s.Repo != nil && x.s.Repo.Top != "" && !x.s.options.LoadAnywhere && !isCheckedOut(found.Dir()) {
		return load.Dir{}, diag.Errorf(folder.Pos,
			"the source's folder %s is neither in this checkout nor in another", found).
			WithHelp("clone the source there, or pass --load-restrictor=LoadRestrictionsNone")
	}
	return found.Dir(), nil
}

// isCheckedOut reports whether a folder is in a git repository.
func isCheckedOut(dir load.Dir) bool {
	for {
		if _, err := dir.Lookup(".git"); err == nil {
			return true
		}
		above, err := dir.Lookup("..")
		if err != nil || above.Path == dir.Path {
			return false
		}
		dir = above.Dir()
	}
}

func (x sources) atRevision(r repo.Remote, source target.Repo) (load.Dir, *diag.Diagnostic) {
	revision := source.Revision
	// A change that starts from a branch is a change to that branch.
	if revision == "" || revision == "HEAD" || x.s.Repo.StandsFor(r, revision) ||
		x.s.Repo.IsBranch(x.s.base, r, revision) {
		return x.Top(), nil
	}
	volume, err := x.s.Repo.At(r, source.Revision)
	if err != nil {
		return load.Dir{}, diag.Errorf(source.At, "its revision, %q, is not in this clone", source.Revision).
			WithHelp("fetch it, or let a folder stand for every revision under `sources` in %s", SettingsFile)
	}
	return load.Dir{Volume: volume, Path: x.s.top}, nil
}

// SameRepository reports whether two URLs name one repository, whatever the protocol and the login.
func SameRepository(a, b string) bool { return RepositoryName(a) == RepositoryName(b) }

// RepositoryName returns the host and the path of a repository's URL, in one spelling.
func RepositoryName(address string) string {
	address = strings.ToLower(strings.TrimSpace(address))
	if u, err := url.Parse(address); err == nil && strings.Contains(address, "://") {
		address = u.Hostname() + u.Path
	} else {
		// This is scp's form, [USER@]HOST:PATH, which some write after ssh://.
		address = strings.TrimPrefix(address, "ssh://")
		address = address[strings.Index(address, "@")+1:]
		address = strings.Replace(strings.Replace(address, ":/", ":", 1), ":", "/", 1)
	}
	return webSpelling(strings.TrimSuffix(strings.TrimRight(address, "/"), ".git"))
}

// webSpelling returns a host and a path as they are for HTTPS, for the services that have others for SSH.
func webSpelling(name string) string {
	host, rest, _ := strings.Cut(name, "/")
	switch host {
	case "ssh.github.com", "altssh.gitlab.com", "altssh.bitbucket.org":
		return host[strings.Index(host, ".")+1:] + "/" + rest
	case "ssh.dev.azure.com":
		project, repository := path.Split(strings.TrimPrefix(rest, "v3/"))
		return "dev.azure.com/" + project + "_git/" + repository
	}
	return name
}
