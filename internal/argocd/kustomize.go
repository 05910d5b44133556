package argocd

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/target"
)

type kustomizeOptions struct {
	edits
	Version                 config.String
	IgnoreMissingComponents bool
	KubeVersion             string
	APIVersions             []string `key:"apiVersions"`
}

func (a *application) addKustomization(s *source) error {
	var settings kustomizeOptions
	if err := options(s, kustomizeTool, &settings); err != nil {
		return err
	}
	if !slices.ContainsFunc(s.names, config.IsFileName) {
		a.watch(s.dir, ".")
		return diag.Errorf(s.Path.At, "the source has settings for kustomize, and the folder %s has no kustomization",
			s.dir).
			WithHelp("add a kustomization.yaml, as `knit create --autodetect` does; Argo CD generates none")
	}
	setup, registered := a.argo.kustomize(settings.Version.Text)
	a.dependOn("program", setup.program, strconv.FormatBool(setup.known))
	a.dependOn("build options", setup.options...)
	a.target.Deployment.UsesKnit = strings.Contains(path.Base(setup.program), "knit")

	k := &target.Kustomization{
		Dir:          s.dir,
		LoadAnywhere: setup.option("--load-restrictor") == "LoadRestrictionsNone",
		InputOrder:   setup.option("--reorder") == "none",
		Capabilities: target.Capabilities{
			KubeVersion: a.kubeVersion(settings.KubeVersion),
			APIVersions: a.apiVersions(settings.APIVersions),
		},
	}
	if setup.known && setup.option("--enable-helm") != "true" {
		k.NoCharts = "`kustomize.buildOptions` in argocd-cm lacks --enable-helm"
	}
	if setup.known && setup.option("--enable-alpha-plugins") != "true" {
		k.NoPlugins = "`kustomize.buildOptions` in argocd-cm lacks --enable-alpha-plugins"
	}
	a.target.Sources = append(a.target.Sources, target.Source{At: s.Path.At, Kustomization: k})
	if k.NoCharts == "" {
		a.askLater(settings.APIVersions, nil, func(cluster target.ChartCluster) []string {
			return a.answerKustomization(cluster, k)
		})
	}
	if !registered {
		at := settings.Version.At
		return diag.Errorf(at, "argocd-cm registers no kustomize of the version %s", at.Quote(settings.Version.Text)).
			WithHelp("add the key `kustomize.path.VERSION` there, or remove `version`")
	}
	if s.node.Get(kustomizeTool) == nil {
		return nil
	}
	e := a.prepare(s, settings)
	usesKnit := a.target.Deployment.UsesKnit
	k.Override = func(k *config.Kustomization) error { return e.apply(k, usesKnit) }
	k.Edits = &target.Edits{
		Commands: e.commands(),
		Patches:  s.node.Get(kustomizeTool, "patches").Elements(),
		ByKnit:   func(k *config.Kustomization) error { return e.apply(k, true) },
	}
	return nil
}

// prepare replaces the build variables, and finds the components.
func (a *application) prepare(s *source, settings kustomizeOptions) *edits {
	e := settings.edits
	for i, image := range e.Images {
		e.Images[i].Text = a.expand(s, image.Text)
	}
	expandValues := func(pairs config.Pairs) {
		for i, f := range pairs {
			pairs[i].Value = f.Value.WithString(a.expand(s, f.Value.Text), f.Value.Pos)
		}
	}
	expandValues(e.CommonLabels)
	if e.CommonAnnotationsEnvsubst {
		expandValues(e.CommonAnnotations)
	}
	e.Components = nil
	for _, component := range settings.Components {
		e.Components = append(e.Components, a.findComponents(s, component, settings.IgnoreMissingComponents)...)
	}
	return &e
}

// findComponents returns what an entry of `components` adds. `edit add component` expands a pattern.
func (a *application) findComponents(s *source, entry config.String, mayBeAbsent bool) []config.String {
	name := filepath.Clean(filepath.FromSlash(entry.Text))
	if _, err := s.dir.Lookup(name); !errors.Is(err, fs.ErrNotExist) {
		return []config.String{entry}
	}
	if mayBeAbsent {
		a.watch(s.dir, name)
		a.dependOn("absent component", entry.Text)
		return nil
	}
	var found []config.String
	matches, _, _ := a.walker.Glob(s.top, path.Join(s.Path.Text, entry.Text)) // With none, the build fails.
	for _, match := range matches {
		if relative, err := filepath.Rel(filepath.FromSlash(s.Path.Text), filepath.FromSlash(match)); err == nil {
			a.dependOn("component", match)
			found = append(found, config.String{Text: filepath.ToSlash(relative), At: entry.At})
		}
	}
	if len(found) == 0 {
		return []config.String{entry} // It is remote, or else the build says that it is absent.
	}
	return found
}
