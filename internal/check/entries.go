package check

import (
	"cmp"
	"maps"
	"slices"

	"github.com/knit/knit/internal/build"
	"github.com/knit/knit/internal/builtin"
	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/patch"
	"github.com/knit/knit/internal/tree"
)

// An entry is what a step was asked to do, as far as the rules need it and the step does not say.
type entry struct {
	image      config.Image
	target     config.Selector
	source     config.Source     // of a replacement
	operations []patch.Operation // of a JSON patch; a merge patch has none
	unhashed   bool              // it is a generator that asks for no hash suffix
}

func (t *target) entryOf(step *object.Step) entry {
	if t.entries == nil {
		t.entries = map[place]entry{}
		for _, f := range t.Folders {
			entries, _ := t.entriesIn.Get(f, func() (map[place]entry, error) { return t.readEntries(f), nil })
			maps.Copy(t.entries, entries)
		}
	}
	return t.entries[placeOf(step.At)]
}

// readEntries returns a kustomization's entries, by the place of their steps.
// The build has read all of them before, so there are no errors to handle.
func (r *run) readEntries(f *build.Folder) map[place]entry {
	k, entries := f.Config, map[place]entry{}
	images, patches, replacements := slices.Clip(k.Images), slices.Concat(k.Patches, k.PatchesJSON6902), slices.Clip(k.Replacements)
	for _, root := range r.transformersOf(f) {
		var c struct {
			config.Patch
			JSONOp       config.String
			ImageTag     config.Image
			Replacements []config.Replacement
		}
		if root.Get("apiVersion").Str() == builtin.APIVersion && config.DecodeLeniently(root, &c) == nil {
			c.Patch.Patch = cmp.Or(c.JSONOp, c.Patch.Patch)
			images, patches, replacements = append(images, c.ImageTag), append(patches, c.Patch), append(replacements, c.Replacements...)
		}
	}
	for _, image := range images {
		entries[placeOf(image.At)] = entry{image: image}
	}
	for _, p := range patches {
		if p.Target != nil {
			entries[placeOf(p.At)] = entry{target: *p.Target, operations: operationsOf(p, f)}
		}
	}
	for _, r := range slices.Concat(replacements, inFiles(replacements, f)) {
		for _, target := range r.Targets {
			entries[placeOf(target.At)] = entry{target: *target.Select, source: *cmp.Or(r.Source, &config.Source{})}
		}
	}
	generators := slices.Clip(k.ConfigMapGenerator)
	for _, g := range k.SecretGenerator {
		generators = append(generators, g.Generator)
	}
	disables := func(o *config.GeneratorOptions) bool { return o != nil && o.DisableNameSuffixHash }
	for _, g := range generators {
		entries[placeOf(g.At)] = entry{unhashed: disables(k.GeneratorOptions) || disables(g.Options)}
	}
	return entries
}

// transformersOf returns the configurations under `transformers`. A folder of them may patch them, so it is built.
func (r *run) transformersOf(f *build.Folder) (roots []*tree.Node) {
	for i, e := range f.Transformers {
		switch {
		case e.IsFolder():
			child, _ := f.Child(&f.Transformers[i])
			if result, err := r.session.BuildFolder(child); err == nil {
				for _, o := range result.All {
					roots = append(roots, o.Root)
				}
			}
		case e.Found.Volume != nil:
			inFile, _ := f.Objects(&f.Transformers[i])
			roots = append(roots, inFile...)
		default:
			roots = append(roots, e.Inline...)
		}
	}
	return roots
}

func operationsOf(p config.Patch, f *build.Folder) (all []patch.Operation) {
	docs, _ := builtin.PatchDocuments(p, f)
	for _, doc := range docs {
		ops, _ := patch.ReadOperations(doc)
		all = append(all, ops...)
	}
	return all
}

// inFiles returns the replacements in the files that entries name.
func inFiles(entries []config.Replacement, f *build.Folder) (all []config.Replacement) {
	for _, e := range entries {
		if e.Path.Text == "" {
			continue
		}
		docs, _ := f.Documents("replacement file", e.Path)
		for _, doc := range docs {
			var more []config.Replacement
			if doc.Is(tree.Map) {
				doc = tree.NewList(doc.Pos, doc)
			}
			_ = config.DecodeLeniently(doc, &more)
			all = append(all, more...)
		}
	}
	return all
}
