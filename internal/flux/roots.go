package flux

import (
	"bytes"
	"path/filepath"
	"slices"

	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/par"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
)

// RunsInEachCluster implements target.Resident.
func (*controller) RunsInEachCluster() {}

// RootFolders implements target.RootReader.
//
// A cluster's first app is often not in git. Its folder is then known by the `flux-system`
// folder that Flux keeps in it, or by having several manifests.
func (c *controller) RootFolders(top load.Dir, paths []string) map[string]string {
	f := rootFinder{files: c.env.Files, top: c.view(top, sourceSpec{}).dir}
	appsIn := map[string][]*tree.Node{} // by folder
	var declaring []string
	objects := make([][]*tree.Node, len(paths))
	par.Each(len(paths), func(i int) { objects[i], _ = f.objectsIn(paths[i]) })
	for i, path := range paths {
		apps := slices.DeleteFunc(slices.Clone(objects[i]), func(root *tree.Node) bool { return !isKustomization(root) })
		if len(apps) > 0 {
			appsIn[filepath.Dir(path)] = append(appsIn[filepath.Dir(path)], apps...)
			declaring = append(declaring, path)
		}
	}
	uses := map[string]folderUse{}
	for dir, apps := range appsIn {
		uses[dir] = f.useOf(dir, apps)
	}
	folders := map[string]string{}
	for _, path := range declaring {
		for dir := path; dir != top.Path && load.Within(top.Path, dir); {
			dir = filepath.Dir(dir)
			if config.FileIn(f.at(dir), ".") != "" {
				break
			}
			if uses[dir] == scannedByFlux || uses[dir] == appliedByHand && dir == filepath.Dir(path) {
				folders[path] = dir
				break
			}
		}
	}
	return folders
}

// AppliedByHand implements target.RootReader.
func (c *controller) AppliedByHand(top, dir load.Dir) []string {
	f := rootFinder{files: c.env.Files, top: c.view(top, sourceSpec{}).dir}
	found := f.census(dir.Path)
	_, isSettled := f.useByLayout(dir.Path, found.apps)
	if len(found.apps) == 0 || isSettled || found.use(dir.Path) != appliedByHand {
		return nil
	}
	return found.own
}

type rootFinder struct {
	files target.Files
	top   load.Dir
}

func (f rootFinder) at(path string) load.Dir { return load.Dir{Volume: f.top.Volume, Path: path} }

// objectsIn returns the objects of a file of the artifact. A file that is meant
// as a manifest counts as one even if it is broken, so that a slip in it does not change the roots.
func (f rootFinder) objectsIn(path string) (roots []*tree.Node, isManifest bool) {
	file, err := f.top.Lookup(path)
	if err != nil || !file.Mode.IsRegular() {
		return nil, false
	}
	roots, err = f.files.Objects(file, diag.Pos{})
	if err == nil {
		return roots, true
	}
	text, err := f.files.Text(file, diag.Pos{})
	if err != nil || bytes.Contains(text.Text, []byte("{{")) {
		return nil, false
	}
	return nil, bytes.Contains(text.Text, []byte("apiVersion:")) && bytes.Contains(text.Text, []byte("metadata:"))
}

// A folderUse is how the files of a folder most likely get to a cluster.
type folderUse uint8

const (
	fileByFile    folderUse = iota // each starts a cluster of its own
	scannedByFlux                  // a stray file among them is a mistake, and must fail the root
	appliedByHand                  // its own manifests go to one cluster, and it is mostly other YAML
)

// useOf takes a folder whose own files declare some apps.
func (f rootFinder) useOf(dir string, apps []*tree.Node) folderUse {
	if use, isSettled := f.useByLayout(dir, apps); isSettled {
		return use
	}
	return f.census(dir).use(dir)
}

// useByLayout settles the cases that need no census.
func (f rootFinder) useByLayout(dir string, apps []*tree.Node) (use folderUse, isSettled bool) {
	for _, app := range apps {
		// Flux would not be given a folder that holds the files of its own apps, since it would apply them twice.
		// The source may start at the top, or at this very folder.
		name := confine(app.Get("spec", "path").Str())
		path := filepath.Join(f.top.Path, filepath.FromSlash(name))
		if path != dir && (load.Within(dir, path) || name != "." && f.at(dir).HasFolder(name)) {
			return fileByFile, true
		}
	}
	if f.at(dir).HasFolder(homeNamespace) {
		return scannedByFlux, true
	}
	return fileByFile, dir == f.top.Path
}

// use judges the folder that was counted by what it holds.
func (found census) use(dir string) folderUse {
	// Flux's guides keep each cluster in clusters/NAME.
	isOfCluster := filepath.Base(filepath.Dir(dir)) == "clusters"
	switch {
	case found.entries < 2:
		return fileByFile
	case isOfCluster && (!found.repeatsApp || found.repeating < found.manifests-1):
		return scannedByFlux
	case found.repeating > 0:
		return fileByFile
	case found.manifests >= max(2, found.strays):
		return scannedByFlux
	case len(found.own) >= 2:
		return appliedByHand
	}
	return fileByFile
}

// A census is what a scan of a folder finds.
type census struct {
	entries, manifests, strays int
	// repeating counts the files that have an object of an earlier one, as where there is a file for each cluster.
	repeating  int
	repeatsApp bool
	// own are the entries for the manifests in the folder itself, and apps the Flux Kustomizations in those.
	own  []string
	apps []*tree.Node
}

func (f rootFinder) census(dir string) (found census) {
	k, err := scan(f.at(dir), diag.Pos{})
	if err != nil {
		return found
	}
	found.entries = len(k.Resources)
	declared := map[object.ID]bool{}
	for _, resource := range k.Resources {
		path := filepath.Join(dir, resource.Text)
		roots, isManifest := f.objectsIn(path)
		if !isManifest {
			if !f.at(dir).HasFolder(resource.Text) {
				found.strays++
			}
			continue
		}
		found.manifests++
		isOwn := filepath.Dir(path) == dir
		if isOwn {
			found.own = append(found.own, resource.Text)
		}
		repeats := false
		for _, root := range roots {
			id := object.IDOf(root)
			repeats = repeats || declared[id]
			found.repeatsApp = found.repeatsApp || declared[id] && isKustomization(root)
			declared[id] = true
			if isOwn && isKustomization(root) {
				found.apps = append(found.apps, root)
			}
		}
		if repeats {
			found.repeating++
		}
	}
	return found
}

func isKustomization(root *tree.Node) bool {
	t := object.TypeOf(root)
	return t.Group == kustomizeGroup && t.Kind == "Kustomization"
}
