package check

import (
	"bytes"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/engine"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/patch"
	"github.com/knit/knit/internal/schema"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/workspace"
	"github.com/knit/knit/internal/yaml"
)

// A stray is a manifest or a patch that a kustomization does not read, beside it or beside files that it lists.
//
// Most are there on purpose: a patch for another day, a rendered copy, a job to run by
// hand, a Secret for another tool, the Argo CD or Flux object that points at the folder.
// So one counts as forgotten only if a reference wants an object in it, or if it is the
// only one left out of a list of its neighbours and is like them.
type stray struct {
	entry   load.Entry
	at      diag.Pos
	objects []object.ID // none for a JSON patch
	folder  *listedFolder

	// What the targets that include the folder say of it, under the run's lock.
	wanted  string // the least of its objects that a reference names in vain
	copied  bool   // a build has one of its objects from elsewhere
	foreign bool   // a build has no other object of the group of one of its custom resources
}

// A listedFolder is a folder, and how many of its files a kustomization lists.
type listedFolder struct {
	dir                load.Dir
	resources, patches int
}

// weighStrays notes what this target says of the manifests beside its kustomizations.
func (t *target) weighStrays() {
	var strays []*stray
	for _, f := range t.Folders {
		if f.Dir.Volume == t.Folders[0].Dir.Volume {
			strays = append(strays, t.straysOf(f)...)
		}
	}
	if len(strays) == 0 {
		return
	}
	declared := map[kindName]bool{}
	groups := map[string]bool{}
	for _, o := range t.All {
		declared[kindName{kind: o.Kind, name: o.First().Name}] = true
		declared[kindName{kind: o.Kind, name: o.Name}] = true
		groups[o.Group] = true
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range strays {
		for _, id := range s.objects {
			key := kindName{kind: id.Kind, name: id.Name}
			if name := id.Kind + " " + id.Name; t.wanted[key] && (s.wanted == "" || name < s.wanted) {
				s.wanted = name
			}
			s.copied = s.copied || declared[key]
			if !groups[id.Group] && !schema.IsBuiltin(id.Group) {
				s.foreign = s.foreign || isDeployer(id.GVK) || s.folder.resources < 2 || !isWellKnownGroup(id.Group)
			}
		}
	}
}

// isDeployer reports whether objects of a type point a controller at a folder.
func isDeployer(t schema.GVK) bool {
	return t.Group == "kustomize.toolkit.fluxcd.io" || t.Group == "argoproj.io" && strings.HasPrefix(t.Kind, "App")
}

// reportStrays reports those that no target reads. They become the user's own files.
func (r *run) reportStrays(own map[string]bool) {
	// The entry that failed may be the one for it.
	unsure := map[string]bool{}
	for f, failed := range r.folders {
		unsure[f.Dir.Path] = unsure[f.Dir.Path] || failed
	}
	found := map[string]bool{}
	for f := range r.folders {
		if unsure[f.Dir.Path] {
			continue
		}
		strays := slices.DeleteFunc(slices.Clone(r.straysOf(f)), func(s *stray) bool { return own[s.at.File.Path] })
		left := map[*listedFolder]int{}
		explained := map[*stray]bool{}
		for _, s := range strays {
			explained[s] = s.isExplained(f) || r.isHandledOtherwise(s.entry)
			if !explained[s] {
				left[s.folder]++
			}
		}
		for _, s := range strays {
			message := "no target that was checked reads this manifest"
			if s.isPatch() {
				message = "no target that was checked reads this patch"
			}
			if s.wanted != "" {
				message += ", although a reference names its " + s.wanted
			}
			forgotten := !explained[s] && s.isForgotten(f, left[s.folder])
			d := graded(forgotten, s.at, unlistedManifest, "%s", message)
			r.record(finding{Diagnostic: d.WithHelp("list it in %s, or move or delete it", f.File.Path)})
			found[s.at.File.Path] = true
		}
	}
	maps.Copy(own, found)
}

func (s *stray) isPatch() bool { return s.folder.patches > 0 && (s.copied || s.objects == nil) }

// isExplained reports whether the file's name, or the kustomization beside it, suggests why it is left out.
func (s *stray) isExplained(f *engine.Folder) bool {
	name := filepath.Base(s.at.File.Path)
	// A plugin may read it.
	return bytes.Contains(f.File.Text, []byte(name)) || len(f.Generators) > 0 || soundsOptional(name)
}

// isForgotten weighs a stray of a kustomization, which leaves so many of that folder's files out for no known reason.
func (s *stray) isForgotten(f *engine.Folder, left int) bool {
	name := filepath.Base(s.at.File.Path)
	if s.isPatch() {
		return left == 1 && s.folder.patches >= 2
	}
	appliedByHand := !slices.ContainsFunc(s.objects, func(id object.ID) bool { return !isAppliedByHand(id) })
	if appliedByHand || strings.Contains(name, "patch") || strings.Contains(name, ".sops.") ||
		strings.Contains(name, ".enc.") {
		return s.wanted != "" && strings.Contains(name, ".sops.") // An encrypted one is there to be deployed.
	}
	listed := s.folder.resources
	few := left == 1 && (listed >= 2 || listed == 1 && s.folder.dir == f.Dir)
	return s.wanted != "" || few && !s.copied && !s.foreign
}

// listedFoldersOf returns a kustomization's folder, and those below it
// that it lists files of and that have no kustomization.
func listedFoldersOf(f *engine.Folder) []*listedFolder {
	folders := []*listedFolder{{dir: f.Dir}}
	byPath := map[string]*listedFolder{f.Dir.Path: folders[0]}
	folderOfFile := func(file string) *listedFolder {
		dir := load.Dir{Volume: f.Dir.Volume, Path: filepath.Dir(file)}
		if byPath[dir.Path] == nil {
			byPath[dir.Path] = &listedFolder{dir: dir}
			if load.Within(f.Dir.Path, dir.Path) && !engine.HasKustomization(dir, ".") {
				folders = append(folders, byPath[dir.Path])
			}
		}
		return byPath[dir.Path]
	}
	for _, e := range f.Resources {
		if e.Found.Volume == f.Dir.Volume && !e.IsFolder() {
			folderOfFile(e.Found.Path).resources++
		}
	}
	for _, p := range slices.Concat(f.Config.Patches, f.Config.PatchesJSON6902) {
		if p.Path.Text != "" {
			folderOfFile(filepath.Join(f.Dir.Path, p.Path.Text)).patches++
		}
	}
	for _, p := range f.Config.PatchesStrategicMerge {
		if !strings.Contains(p.Text, "\n") {
			folderOfFile(filepath.Join(f.Dir.Path, p.Text)).patches++
		}
	}
	return folders
}

func (r *run) straysOf(f *engine.Folder) []*stray {
	strays, _ := r.strays.Get(f, func() (strays []*stray, _ error) {
		read := map[string]bool{}
		for _, e := range f.Reads() {
			read[e.Path] = true
		}
		for _, folder := range listedFoldersOf(f) {
			for _, name := range folder.dir.Names() {
				isData := yaml.HasFileExtension(name)
				if name[0] == '.' || !isData || read[filepath.Join(folder.dir.Path, name)] {
					continue
				}
				if s := readStray(folder, name, read); s != nil {
					strays = append(strays, s)
				}
			}
		}
		return strays, nil
	})
	return strays
}

// readStray returns a file that is not among those read, if it holds nothing but objects or a JSON
// patch. Else it returns nil.
func readStray(folder *listedFolder, name string, read map[string]bool) *stray {
	dir := folder.dir
	found, err := dir.Lookup(name)
	if err != nil || read[found.Path] || filepath.Dir(found.Path) != dir.Path ||
		dir.Admit(found, false, "file", name, diag.Pos{}) != nil {
		return nil
	}
	// What cannot be read as objects is some other tool's file.
	raw, _ := found.Read(diag.Pos{})
	file, err := yaml.NewFile(found.String(), raw)
	if err != nil {
		return nil
	}
	docs, _ := yaml.Parse(file)
	if len(docs) == 1 && docs[0].Is(tree.List) {
		ops, err := patch.ReadOperations(docs[0])
		if err != nil || len(ops) == 0 || folder.patches == 0 {
			return nil
		}
		// Nothing tells whether it is for a Secret.
		return &stray{entry: found, at: diag.Pos{File: file.Concealed(), Line: docs[0].Pos.Line}, folder: folder}
	}
	roots, err := object.Read(docs)
	if err != nil || len(roots) == 0 || slices.ContainsFunc(roots, workspace.IsToolConfig) {
		return nil
	}
	s := &stray{entry: found, at: roots[0].Pos, folder: folder}
	for _, root := range roots {
		s.objects = append(s.objects, object.IDOf(root))
	}
	return s
}
