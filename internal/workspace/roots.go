package workspace

// Roots are found from the apps that no other app leads to. Every file that declares an app makes a
// candidate: the outermost kustomization that reads the file, or else the file or its cluster's folder. They are
// followed one by one, the likeliest first, and one whose files the apps of another read is no root.
// The order decides only how much work is wasted, and which of two that lead to each other is the root.

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/engine"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/par"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
)

type rootKey struct {
	path  string
	exact bool
}

// cluster follows the root at a path from dir, which was named at pos.
func (s *Snapshot) cluster(dir load.Dir, path string, at diag.Pos, exact bool) (*Cluster, error) {
	found, err := dir.Find("the root", path, at)
	if err != nil {
		return nil, err
	}
	name := s.Show(filepath.Join(dir.Path, path))
	if filepath.IsAbs(path) {
		name = s.Show(path)
	}
	return s.clusters.Get(rootKey{path: name, exact: exact}, func() (*Cluster, error) {
		root := s.rootAt(found, at)
		root.Name = name + ":"
		root.Watched = append(root.Watched, target.Path{Dir: dir, Name: path, WayOnly: true})
		c, err := s.follow(root, exact)
		// A file that the user names as a root may well hold only stand-ins.
		if err != nil || len(c.index.deployed) > 0 {
			return c, err
		}
		if (found.Mode.IsDir() || !exact) && c.clusterFolder() != "" || !exact && c.needsFirstSource() {
			root.Deployment.Fate = s.rootReader().RootFate
		}
		return c, nil
	})
}

// rootAt returns the target of a root's own objects.
func (s *Snapshot) rootAt(found load.Entry, at diag.Pos) *target.Target {
	root := &target.Target{Kind: target.Root, Type: "root"}
	if !found.Mode.IsDir() {
		read := func(context.Context) ([]*tree.Node, error) { return s.Session.Objects(found, at) }
		root.Sources = []target.Source{{At: at, Make: read, Reads: []load.Entry{found}}}
		root.Err = load.Dir{Volume: found.Volume}.Admit(found, true, "the root", found.String(), at)
		return root
	}
	if isChart(found.Dir()) {
		return s.chartRoot(found.Dir(), at)
	}
	source := &target.Kustomization{Dir: found.Dir()}
	root.Sources = []target.Source{{At: at, Kustomization: source}}
	if load.Within(s.top, found.Path) {
		// Flux, which applies most roots, has no load restrictor, but reads nothing outside the repository.
		source.Dir.Volume = s.checkout().Volume
		source.LoadAnywhere = true
	}
	if !engine.HasKustomization(source.Dir, ".") {
		top := source.Dir
		if source.LoadAnywhere {
			top = s.scannedTop(source.Dir)
		}
		source.Generated, root.Watched, root.Err = s.rootReader().ScanRoot(top, source.Dir, at)
		source.InputOrder = true
		if manifests := s.appliedByHand(top, source.Dir); root.Err == nil && manifests != nil {
			keepOnly(root, manifests)
		}
	}
	return root
}

// rootReader returns the first controller that is one. There always is one.
func (s *Snapshot) rootReader() target.RootReader {
	for _, c := range s.controllers() {
		if reader, ok := c.(target.RootReader); ok {
			return reader
		}
	}
	return nil
}

// scannedTop returns the checkout as a scan of one of its folders sees it.
// A folder that git ignores can only be a root because the user has named it, and keeps its files.
func (s *Snapshot) scannedTop(dir load.Dir) load.Dir {
	fetched := sources{s: s}.Fetched(s.Top(), true)
	if _, err := fetched.Lookup(dir.Path); err != nil {
		return s.checkout()
	}
	return fetched
}

// A candidate is a path that may be a root.
type candidate struct {
	path    string
	files   []string // that declare its apps
	scanned bool     // it is a folder with no kustomization
	rank    int
	cluster *Cluster
}

func (s *Snapshot) findRoots() ([]*Cluster, error) {
	settings, err := s.Settings()
	if err != nil {
		return nil, err
	}
	if settings.Roots != nil {
		return s.configuredRoots(settings)
	}
	candidates, err := s.candidates(settings)
	if err != nil {
		return nil, err
	}
	// A candidate that another's apps read is no root. One that is followed before the candidate
	// that leads to it cannot be told yet, so the second loop asks again.
	var followed []*candidate
	readers := map[string][]*candidate{}
	for _, c := range candidates {
		if c.isLedTo(readers) {
			continue
		}
		if err := s.followCandidate(c); err != nil {
			return nil, err
		}
		if s.staysBlank(c) {
			continue
		}
		for path := range c.cluster.reads {
			readers[path] = append(readers[path], c)
		}
		if c.scanned {
			// The kustomizations below it are candidates too.
			for _, path := range s.Files(c.cluster.Root) {
				readers[path] = append(readers[path], c)
			}
		}
		followed = append(followed, c)
	}
	for _, c := range s.clustersOfReleases(settings, followed) {
		if err := s.followCandidate(c); err != nil {
			return nil, err
		}
		followed = append(followed, c)
	}
	var roots []*Cluster
	earlier := sync.OnceValue(s.earlier)
	for _, c := range followed {
		mayHaveApps := len(c.cluster.Targets) > 1 || s.Obstacle(c.cluster.Root) != nil
		if mayHaveApps && !c.isLedTo(readers) && !s.isLeftOut(c, readers) && !s.isSample(c, earlier) {
			roots = append(roots, c.cluster)
		} else {
			c.cluster = nil
		}
	}
	for _, c := range s.damagedRoots(settings, followed, earlier) {
		if err := s.followCandidate(c); err != nil {
			return nil, err
		}
		roots = append(roots, c.cluster)
	}
	slices.SortFunc(roots, func(a, b *Cluster) int { return cmp.Compare(a.Root.Name, b.Root.Name) })
	s.markSpare(roots)
	return roots, nil
}

// followCandidate gives a candidate its cluster.
func (s *Snapshot) followCandidate(c *candidate) (err error) {
	c.cluster, err = s.cluster(s.Top(), c.path, diag.Pos{}, false)
	if err != nil {
		return err
	}
	c.cluster.declaredIn = c.files
	c.cluster.reads = s.readByApps(c.cluster)
	return nil
}

func (s *Snapshot) configuredRoots(settings *Settings) ([]*Cluster, error) {
	clusters := make([]*Cluster, len(settings.Roots))
	errs := make([]error, len(clusters))
	par.Each(len(clusters), func(i int) {
		root := settings.Roots[i]
		clusters[i], errs[i] = s.cluster(s.Top(), root.Text, root.At, true)
	})
	return clusters, diag.Join(errs...)
}

func (s *Snapshot) readByApps(c *Cluster) map[string]bool {
	reads := map[string]bool{}
	seen := map[*engine.Inputs]bool{}
	astray := map[*target.Target]bool{}
	for _, t := range c.Targets[1:] {
		// The cluster whose folder it reads is a root all the same.
		astray[t] = astray[t.Parent] || s.OtherCopy(t) != ""
		if astray[t] {
			continue
		}
		for _, in := range s.Inputs(t) {
			if seen[in] {
				continue
			}
			seen[in] = true
			for _, path := range in.Paths {
				reads[path] = true
			}
		}
	}
	return reads
}

// isLedTo reports whether the apps of other candidates, which have not been dropped, read all that this one declares.
func (c *candidate) isLedTo(readers map[string][]*candidate) bool {
	isOther := func(other *candidate) bool { return other != c && other.cluster != nil }
	return !slices.ContainsFunc(c.files, func(path string) bool { return !slices.ContainsFunc(readers[path], isOther) })
}

// candidates returns the paths that may be roots, the likeliest first.
func (s *Snapshot) candidates(settings *Settings) ([]*candidate, error) {
	files, err := s.declaringFiles()
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(slices.Clone(files), func(path string) bool { return s.excludes(settings, path) })
	// A search from a folder below the top is not to pay for loading every kustomization.
	if len(files) == 0 && s.WorkDir().Path != s.top {
		return nil, nil
	}
	found, err := s.layout(s.top)
	if err != nil {
		return nil, err
	}
	var candidates []*candidate
	inKustomization := map[string]bool{}
	uses, _ := par.Map(found.reached, func(folders []*engine.Folder) (usage, error) { return usageOf(files, folders), nil })
	for i, use := range uses {
		for _, path := range use.read {
			inKustomization[path] = true
		}
		if len(use.listed) > 0 {
			candidates = append(candidates, &candidate{path: found.outermost[i], files: use.listed})
		}
	}
	loose := slices.DeleteFunc(files, func(path string) bool { return inKustomization[path] || s.hasOnlyBlanks(path) })
	candidates = append(candidates, s.looseCandidates(loose)...)
	par.Each(len(candidates), func(i int) { candidates[i].rank = s.rank(candidates[i]) })
	slices.SortFunc(candidates, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.path, b.path))
	})
	return candidates, nil
}

// A usage is which of some files a kustomization reads, and which of those it lists as resources.
type usage struct{ read, listed []string }

// usageOf takes sorted files, and the folders that the kustomization reaches.
func usageOf(files []string, folders []*engine.Folder) (use usage) {
	for _, f := range folders {
		use.listed = append(use.listed, chartsOfApps(f, files)...)
		if len(files) == 0 {
			continue // A repository without apps is spared the search for inputs.
		}
		for _, path := range f.Inputs().Paths {
			if _, isOne := slices.BinarySearch(files, path); isOne {
				use.read = append(use.read, path)
			}
		}
		for _, e := range f.Resources {
			if _, isOne := slices.BinarySearch(files, e.Found.Path); isOne {
				use.listed = append(use.listed, e.Found.Path)
			}
		}
	}
	use.read = append(use.read, use.listed...)
	// Clusters share the files of their apps, so one is led to only if its own kustomization is read too.
	if len(use.listed) > 0 && filepath.Base(filepath.Dir(folders[0].Dir.Path)) == "clusters" {
		use.listed = append(use.listed, kustomizationOf(folders[0]))
	}
	return use
}

func kustomizationOf(f *engine.Folder) string {
	return filepath.Join(f.Dir.Path, filepath.Base(f.File.Path))
}

// looseCandidates returns one for each file that no kustomization lists, or for the folder that Flux reads it in.
func (s *Snapshot) looseCandidates(files []string) []*candidate {
	isTemplate := func(file string) bool { return s.chartOf(file) != "" }
	folders := s.rootReader().RootFolders(s.scannedTop(s.Top()), slices.DeleteFunc(slices.Clone(files), isTemplate))
	var candidates []*candidate
	byPath := map[string]*candidate{}
	for _, file := range files {
		path := cmp.Or(folders[file], s.chartOf(file), file)
		if byPath[path] == nil {
			byPath[path] = &candidate{path: path, scanned: path != file}
			candidates = append(candidates, byPath[path])
		}
		byPath[path].files = append(byPath[path].files, file)
	}
	return candidates
}

// rank is lower for a path that is named as roots often are, and then for one nearer the top.
func (s *Snapshot) rank(c *candidate) int {
	name := strings.ToLower(strings.TrimPrefix(c.path, s.top))
	depth := strings.Count(name, string(filepath.Separator))
	if c.path != c.files[0] && isChart(load.Dir{Volume: s.WorkDir().Volume, Path: c.path}) {
		return 1<<17 + depth // An app most likely deploys it, and to render it is slow.
	}
	for i, word := range [...]string{"flux-system", "bootstrap", "root", "cluster"} {
		if strings.Contains(name, word) {
			return i<<8 + depth
		}
	}
	return 1<<16 + depth
}
