package workspace

// That no target reads a manifest does not show that no cluster gets it. Its app may be only in the cluster, or be
// printed by something that is not rendered, or a job may apply it. So a change to one is not known to do nothing,
// unless the repository says that the file is not deployed.

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/engine"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/schema"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/yaml"
)

// Unreached returns those of the Unread files whose change may reach a cluster all the same.
func (c *Change) Unreached(unread []string) []string {
	if !c.whole || len(unread) == 0 || c.knowsAllApps() {
		return nil
	}
	records := map[string]outputRecord{}
	pinned := c.pinnedFolders()
	return slices.DeleteFunc(slices.Clone(unread), func(path string) bool {
		if !c.IsStray(path) {
			return true
		}
		side := c.After
		if !side.exists(path) {
			side = c.Before
		}
		// What `build -o` has written is shown by the targets that it is a copy of.
		isCopy := side.isOutput(path, records) && slices.ContainsFunc(c.Pairs, func(p *Pair) bool { return p.Affected })
		isSample := side.isAside(path) && side.chartOf(path) != side.top
		isIdle := isSample || pinned[filepath.Dir(path)] || side.isTurnedOff(path)
		return isCopy || isIdle || c.hasSameData(path)
	})
}

// pinnedFolders returns those in which an app reads files of another revision. An edit there waits for the app's pin.
func (c *Change) pinnedFolders() map[string]bool {
	folders := map[string]bool{}
	for _, p := range c.Pairs {
		if p.After == nil || p.After.Kind == target.Folder {
			continue
		}
		for _, in := range c.After.Inputs(p.After) {
			if len(in.Paths) > 0 {
				continue // It is a part of the working tree.
			}
			for _, e := range in.Files {
				folders[filepath.Dir(e.Path)] = true
			}
		}
	}
	return folders
}

// knowsAllApps reports whether the settings name the roots, and nothing below those is left unrendered.
func (c *Change) knowsAllApps() bool {
	settings, err := c.After.Settings()
	isUnrendered := func(p *Pair) bool { return p.After != nil && c.After.WhyNotRendered(p.After) != nil }
	return err == nil && settings.Roots != nil && !slices.ContainsFunc(c.Pairs, isUnrendered)
}

// IsStray reports whether a file is of a kind that is deployed, on either side, and is neither hidden nor excluded.
func (c *Change) IsStray(path string) bool {
	if c.isHidden(path) || c.isExcluded(path) {
		return false
	}
	return c.After.isDeployable(path) || c.Before.isDeployable(path) || c.isNewBesideRoot(path)
}

// isNewBesideRoot reports whether YAML is added beside a file that a first app outside git seems to deploy.
// That app most likely reads the whole folder, and fails on a file that is no manifest.
func (c *Change) isNewBesideRoot(path string) bool {
	dir := filepath.Dir(path)
	if dir == c.After.top || !yaml.HasFileExtension(path) || filepath.Ext(path) == ".json" || c.Before.exists(path) {
		return false
	}
	return slices.ContainsFunc(c.Pairs, func(p *Pair) bool {
		if p.After == nil || p.After.Kind != target.Root || p.After.Deployment.Fate == nil {
			return false
		}
		root := c.After.Cluster(p.After)
		return root.IsLooseFile() && filepath.Dir(root.rootPath()) == dir
	})
}

func (c *Change) isExcluded(path string) bool {
	settings, err := c.After.Settings()
	return err == nil && c.After.excludes(settings, path)
}

// isDeployable reports whether a file is a manifest, Jsonnet, a chart's values, or a part of a chart or a component.
func (s *Snapshot) isDeployable(path string) bool {
	switch extension := filepath.Ext(path); {
	case !s.exists(path) || extension == ".md":
		return false
	case extension == ".jsonnet" || extension == ".libsonnet" || isKustomization(path):
		return true
	}
	isValues := strings.Contains(filepath.Base(path), "values") || filepath.Base(filepath.Dir(path)) == "values"
	isYAML := yaml.HasFileExtension(path) && filepath.Ext(path) != ".json"
	return isYAML && isValues || s.isManifest(path) || s.isOfChart(path) || s.isListedAbove(path)
}

// isManifest reports whether a file holds objects for a cluster or, if it does not parse, seems meant to.
func (s *Snapshot) isManifest(path string) bool {
	if !yaml.HasFileExtension(path) {
		return false
	}
	text := s.textAt(path)
	if !bytes.Contains(text, []byte("apiVersion")) || !bytes.Contains(text, []byte("kind")) {
		return false
	}
	docs, parses := s.documentsAt(path)
	isObject := func(root *tree.Node) bool { return root.Get("kind") != nil && !IsToolConfig(root) }
	if !parses {
		// A template of another tool's, such as an Ansible task, may have an object further in.
		return bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) || bytes.HasPrefix(text, []byte("apiVersion")) ||
			bytes.Contains(text, []byte("\napiVersion"))
	}
	return slices.ContainsFunc(docs, isObject)
}

// IsToolConfig tells the configuration of Skaffold, kpt and their like from an object for a cluster.
// It has no group, has no dot in it, has that of a well-known tool, has no metadata, or is marked local.
func IsToolConfig(root *tree.Node) bool {
	const tools = "backstage.io chainsaw.kyverno.io cli.kyverno.io eksctl.io k0sctl.k0sproject.io k3d.io " +
		"kind.x-k8s.io kpt.dev kubeadm.k8s.io kuttl.dev scaffolder.backstage.io"
	t := object.TypeOf(root)
	return t.Version == "" || t.Group == "" && t.Version != "v1" ||
		!schema.IsBuiltin(t.Group) && !strings.Contains(t.Group, ".") ||
		slices.Contains(strings.Fields(tools), t.Group) ||
		root.Get("metadata") == nil && root.Get("items") == nil ||
		(&object.Object{Root: root}).IsLocalConfig()
}

// isOfChart reports whether a file is in a chart's folder. Of a chart at the top, only templates and YAML there count.
func (s *Snapshot) isOfChart(path string) bool {
	for dir := filepath.Dir(path); dir != s.top && load.Within(s.top, dir); dir = filepath.Dir(dir) {
		if s.exists(filepath.Join(dir, "Chart.yaml")) {
			return true
		}
	}
	isAtTop := filepath.Dir(path) == s.top && yaml.HasFileExtension(path)
	return isAtTop && isChart(s.Top()) || s.chartOf(path) != ""
}

// isListedAbove reports whether the nearest kustomization reads a file, as a component does that no target uses.
func (s *Snapshot) isListedAbove(path string) bool {
	f := s.kustomizationAbove(path)
	return f != nil && slices.Contains(f.Inputs().Paths, path)
}

// kustomizationAbove returns the nearest one, or nil if there is none or it does not load.
func (s *Snapshot) kustomizationAbove(path string) *engine.Folder {
	for dir := path; dir != s.top && load.Within(s.top, dir); {
		dir = filepath.Dir(dir)
		if engine.HasKustomization(s.WorkDir(), dir) {
			return s.open(dir)
		}
	}
	return nil
}

// isTurnedOff reports whether the nearest kustomization leaves a file out: a comment names the file or its folder,
// or it is a manifest beside the kustomization or beside files that this lists.
func (s *Snapshot) isTurnedOff(path string) bool {
	f := s.kustomizationAbove(path)
	if f == nil || isKustomization(path) || slices.Contains(f.Inputs().Paths, path) {
		return false
	}
	name, _ := filepath.Rel(f.Dir.Path, path) // Both are absolute.
	first, _, _ := strings.Cut(filepath.ToSlash(name), "/")
	isBeside := func(other string) bool { return filepath.Dir(other) == filepath.Dir(path) }
	return hasCommentedEntry(f.File.Text, first) ||
		s.isManifest(path) && (name == first || slices.ContainsFunc(f.Inputs().Paths, isBeside))
}

// hasCommentedEntry reports whether a kustomization has a line such as `# - ./NAME/app.yaml`.
func hasCommentedEntry(text []byte, name string) bool {
	for line := range strings.Lines(string(text)) {
		comment, isComment := strings.CutPrefix(strings.TrimSpace(line), "#")
		entry, _, _ := strings.Cut(strings.TrimLeft(comment, "#- "), "#")
		words := strings.Fields(entry)
		if !isComment || len(words) != 1 {
			continue // A sentence may well start with the name.
		}
		first, _, _ := strings.Cut(strings.TrimPrefix(words[0], "./"), "/")
		if first == name {
			return true
		}
	}
	return false
}

// hasSameData reports whether only the comments or the layout of a file change. A template acts even in a comment.
func (c *Change) hasSameData(path string) bool {
	if !yaml.HasFileExtension(path) && !isKustomization(path) || bytes.Contains(c.After.textAt(path), []byte("{{")) {
		return false
	}
	before, parsedBefore := c.Before.documentsAt(path)
	after, parsesNow := c.After.documentsAt(path)
	return parsedBefore && parsesNow && slices.EqualFunc(before, after, tree.Equal)
}

// documentsAt returns those of a file of the checkout that are not empty.
func (s *Snapshot) documentsAt(path string) (docs []*tree.Node, parses bool) {
	found, isFile := s.fileAt(path)
	if !isFile {
		return nil, false
	}
	docs, err := s.Session.Documents(found, diag.Pos{})
	return slices.DeleteFunc(slices.Clone(docs), (*tree.Node).IsNil), err == nil
}
