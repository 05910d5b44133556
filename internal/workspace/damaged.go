package workspace

// Roots are found from apps, so a slip that keeps an app from being one would take its root away, and all findings
// with it. And a cluster's folder that was copied from another may still point there, and so seem to deploy that.

import (
	"path/filepath"
	"slices"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/yaml"
)

// damagedRoots returns the changed files that declare no app, and have text other than comments,
// if they were roots before or have a slip in an app's kind. earlier returns Snapshot.earlier.
func (s *Snapshot) damagedRoots(settings *Settings, followed []*candidate, earlier func() *Snapshot) []*candidate {
	changes := s.revisions
	if changes == nil && earlier() != nil {
		changes = earlier().revisions
	}
	if changes == nil || s.twin != nil {
		return nil
	}
	var damaged []*candidate
	for _, path := range changes.Paths {
		isReader := func(c *candidate) bool { return c.cluster != nil && c.cluster.reads[path] }
		if !yaml.HasFileExtension(path) || slices.ContainsFunc(followed, isReader) || !namesSource(s.textAt(path)) {
			continue
		}
		if s.declaresApp(path) && !s.hasOnlyBlanks(path) || s.excludes(settings, path) {
			continue
		}
		docs, parses := s.documentsAt(path)
		before := earlier()
		wasRoot := before != nil && before.declaresApp(path) && before.hasRoot(s.Show(path)+":")
		if !wasRoot && (s.isAside(path) || !slices.ContainsFunc(docs, s.isMisspeltApp)) {
			continue
		}
		isInRoot := func(c *candidate) bool {
			return c.cluster != nil && slices.Contains(s.Files(c.cluster.Root), path)
		}
		if (!parses || len(docs) > 0) && !slices.ContainsFunc(followed, isInRoot) {
			damaged = append(damaged, &candidate{path: path, files: []string{path}})
		}
	}
	return damaged
}

func (s *Snapshot) isMisspeltApp(root *tree.Node) bool {
	meant := diag.Misspelt(root.Get("kind").Str(), []string{"Application", "ApplicationSet", "Kustomization"})
	return meant != "" && !s.isApp(root) && s.isApp(root.With("kind", tree.NewString(meant, root.Pos)))
}

// OtherCopy returns the file by which an app of a root deploys another cluster's copy of itself, or "".
// `flux bootstrap` keeps a first app in a folder of its namespace's name, inside the folder that it deploys.
func (s *Snapshot) OtherCopy(t *target.Target) string {
	if t.Parent == nil || t.Parent.Kind != target.Root || !isOfRootReader(t) || t.Deployment.Cluster != "" {
		return ""
	}
	own := filepath.Join(s.WorkDir().Path, fileOf(t.Declarer))
	folder := filepath.Base(filepath.Dir(own))
	if folder != t.Declarer.Namespace || folder != t.Declarer.Name || len(t.Sources) == 0 {
		return ""
	}
	k := t.Sources[0].Kustomization
	if k == nil {
		return ""
	}
	other := filepath.Join(k.Dir.Path, folder, filepath.Base(own))
	if files := s.Files(t); !slices.Contains(files, other) || slices.Contains(files, own) {
		return ""
	}
	return other
}
