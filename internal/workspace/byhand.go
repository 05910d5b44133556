package workspace

// A folder for setting a cluster up may hold a few manifests among the files of other tools. Flux could not read it,
// and yet its apps depend on each other, so they make one root.

import (
	"slices"
	"strings"

	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/target"
)

// appliedByHand returns the manifests of a root's folder, if no controller is likely to read its other files.
// Nothing is supposed where the settings name the roots, or if a change has brought those files in.
func (s *Snapshot) appliedByHand(top, dir load.Dir) []string {
	if settings, err := s.Settings(); err != nil || settings.Roots != nil {
		return nil
	}
	manifests := s.rootReader().AppliedByHand(top, dir)
	if manifests == nil {
		return nil
	}
	before := s.earlier()
	if before.hasWorkingApp(dir.Path) && before.rootReader().AppliedByHand(before.scannedTop(dir), dir) == nil {
		return nil
	}
	return manifests
}

// keepOnly leaves a scanned root with some of its entries. It no longer depends on the other files of its folder.
func keepOnly(root *target.Target, entries []string) {
	k := root.Sources[0].Kustomization
	isOther := func(entry config.String) bool { return !slices.Contains(entries, entry.Text) }
	k.Generated.Resources = slices.DeleteFunc(k.Generated.Resources, isOther)
	root.Watched = slices.DeleteFunc(root.Watched, func(path target.Path) bool { return !path.AnyDepth })
	root.Settings = strings.Join(entries, "\n")
	const format = "%s is mostly other YAML, on which Flux would fail, so knit took only the manifests that lie in it"
	notice := diag.Noticef(diag.Pos{}, "", format, k.Dir)
	root.Notices = diag.List{notice.WithHelp("if Flux does read it, list it under `roots` in %s", SettingsFile)}
}
