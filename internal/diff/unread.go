package diff

// A changed file that no target reads may yet be read by an app that knit does not know.

import (
	"path/filepath"
	"slices"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/workspace"
)

// unreadFiles are the changed files that are not accounted for.
type unreadFiles struct {
	byTargets []string // that seem meant to be deployed
	unreached []string // those of them that may reach a cluster
	byApps    []string // that an app might read
	// hiddenReaders says, for a release, how the apps that it prints may read one of the others.
	hiddenReaders map[*workspace.Pair]string
}

func (v *review) findUnread() *unreadFiles {
	u := &unreadFiles{byTargets: v.Unread(), byApps: v.UnreadByApps()}
	u.unreached = v.Unreached(u.byTargets)
	if v.After.Options().Helm.Enabled {
		u.hiddenReaders = v.searchReleases(v.Unexplained(u.byApps, u.unreached))
	}
	return u
}

// searchReleases renders every release, touched or not, since only its output shows whether it has apps.
func (v *review) searchReleases(files []string) map[*workspace.Pair]string {
	if len(files) == 0 {
		return nil
	}
	releases := slices.DeleteFunc(slices.Clone(v.Pairs), func(p *workspace.Pair) bool {
		return p.After == nil || p.After.Kind != target.Release || v.After.HidesApps(p.After)
	})
	named := diag.FirstOf(v.shown(files), 1)
	reasons := make([]string, len(releases))
	v.After.Each("searching", len(releases), func(i int) {
		apps, err := v.After.UnfollowedReaders(releases[i].After, files)
		if len(apps) > 0 {
			reasons[i] = "it prints " + diag.SomeOf(apps, diag.Printable) + ", which may read " + named + notFollowed
		} else if err != nil && slices.ContainsFunc(files, v.IsStray) {
			reasons[i] = "it may print apps that read " + named + ", and cannot be built: " + diag.All(err)[0].Message
		}
	})
	byPair := map[*workspace.Pair]string{}
	for i, p := range releases {
		byPair[p] = reasons[i]
	}
	return byPair
}

const notFollowed = ", and knit does not follow the apps of a release"

// addUnread names the files, and counts as not compared those that may be deployed.
func (v *review) addUnread(r *Report, unread *unreadFiles) {
	const reason = "read by no target, but it may be deployed; write its app in a file of its own or, " +
		"if it has none, list it under `exclude` in " + workspace.SettingsFile
	r.Unread = v.shown(unread.byTargets)
	for _, path := range v.shown(unread.unreached) {
		r.Unknown = append(r.Unknown, Gap{Name: path, Reason: reason})
	}
}

// unreadElsewhere returns the unread files that are not named as gaps.
func (r *Report) unreadElsewhere() []string {
	isGap := map[string]bool{}
	for _, gap := range r.Unknown {
		isGap[gap.Name] = true
	}
	return slices.DeleteFunc(slices.Clone(r.Unread), func(path string) bool { return isGap[path] })
}

// mayReach says how changed files that no app is known to read may yet matter to a pair that seems untouched.
func (v *review) mayReach(p *workspace.Pair, unread *unreadFiles) string {
	unaccounted := unread.byApps
	t := p.After
	if len(unaccounted) == 0 || t == nil || t.Kind == target.Folder {
		return ""
	}
	for _, opening := range t.Open {
		folder := filepath.Join(opening.Dir.Path, opening.Name)
		if i := slices.IndexFunc(unaccounted, func(path string) bool { return load.Within(folder, path) }); i >= 0 {
			return "it may read " + v.After.Show(unaccounted[i]) + " " + opening.Why
		}
	}
	file := v.After.Show(unaccounted[0])
	if v.After.HidesApps(t) {
		return "its chart prints apps, which may read " + file + notFollowed
	}
	if reason := unread.hiddenReaders[p]; reason != "" {
		return reason
	}
	if p.Affected {
		return ""
	}
	if workspace.MayBeLocal(t) {
		return "it may read " + file + ", and is not rendered: " + withHelp(t.NotRendered)
	}
	if err := v.After.Obstacle(t); err != nil && v.After.MayLead(t) {
		return "it may lead to apps that read " + file + ", and cannot be built: " + diag.All(err)[0].Message
	}
	return ""
}
