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
	starts := map[string]bool{}
	for dir, apps := range appsIn {
		starts[dir] = f.startsCluster(dir, apps)
	}
	folders := map[string]string{}
	for _, path := range declaring {
		for dir := path; dir != top.Path && load.Within(top.Path, dir); {
			dir = filepath.Dir(dir)
			if config.FileIn(f.at(dir), ".") != "" {
				break
			}
			if starts[dir] {
				folders[path] = dir
				break
			}
		}
	}
	return folders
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

// startsCluster reports whether Flux is likely to be pointed at a folder whose own files declare some apps.
func (f rootFinder) startsCluster(dir string, apps []*tree.Node) bool {
	for _, app := range apps {
		// Flux would not be given a folder that holds the files of its own apps, since it would apply them twice.
		// The source may start at the top, or at this very folder.
		name := confine(app.Get("spec", "path").Str())
		path := filepath.Join(f.top.Path, filepath.FromSlash(name))
		if path != dir && (load.Within(dir, path) || name != "." && hasFolder(f.at(dir), name)) {
			return false
		}
	}
	return hasFolder(f.at(dir), homeNamespace) || dir != f.top.Path && f.isOneSet(dir)
}

// isOneSet reports whether a scan of the folder finds several manifests, which make one set of objects.
// A stray file among them is a mistake, and must fail the root. A folder that is mostly other YAML is not for Flux.
func (f rootFinder) isOneSet(dir string) bool {
	k, err := scan(f.at(dir), diag.Pos{})
	if err != nil || len(k.Resources) < 2 {
		return false
	}
	manifests := 0
	strays := 0
	declared := map[object.ID]bool{}
	for _, resource := range k.Resources {
		roots, isManifest := f.objectsIn(filepath.Join(dir, resource.Text))
		if isManifest {
			manifests++
		} else if !hasFolder(f.at(dir), resource.Text) {
			strays++
		}
		for _, root := range roots {
			id := object.IDOf(root)
			if declared[id] {
				return false // There is a file for each cluster.
			}
			declared[id] = true
		}
	}
	// Flux's guides keep each cluster in clusters/NAME.
	return manifests >= max(2, strays) || filepath.Base(filepath.Dir(dir)) == "clusters"
}

func isKustomization(root *tree.Node) bool {
	t := object.TypeOf(root)
	return t.Group == kustomizeGroup && t.Kind == "Kustomization"
}
