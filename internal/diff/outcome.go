package diff

import (
	"cmp"
	"slices"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/workspace"
)

// A rendering is one side of a pair. If the target does not exist, it is empty.
type rendering struct {
	output      *Output
	err         error
	skipped     *diag.Diagnostic // why it is not rendered
	differences []Difference
	unfollowed  []string // the apps that a release prints
}

func (v *review) render(s *workspace.Snapshot, t *target.Target, revision string) rendering {
	if t == nil {
		return rendering{}
	}
	result, err := s.BuildOnce(t)
	if reason := target.ReasonOf(err); reason != nil {
		return rendering{skipped: reason}
	}
	var output *Output
	if err == nil {
		output, err = FromResult(result)
	}
	if revision != "" {
		err = diag.Note(err, "at the revision %s", revision)
	}
	r := rendering{output: v.askCharts(s, t, output), err: err}
	if err == nil {
		r.unfollowed = s.UnfollowedApps(result)
	}
	if err == nil && t.Kind == target.App && !t.Deployment.UsesKnit {
		r.differences = differencesOf(result, output)
	}
	return r
}

func (v *review) compare(p *workspace.Pair) *outcome {
	o := &outcome{Pair: p}
	if p.Obstacle != nil {
		return o // The obstacle's own outcome says that what is below it is not known.
	}
	if why := v.blindSpot(p); why != "" {
		o.errors = diag.List{diag.Errorf(diag.Pos{}, "%s", why)}
		return o
	}
	if why := v.unknownAPIs(p); why != "" && !p.Affected {
		o.unknown = why
		return o
	}
	if !p.Affected && !p.Plugin {
		o.noteUntouched(diag.All(v.After.LoadError(p.After))[0])
		return o
	}
	before, after := v.renderBoth(p)
	if before.err == nil && after.err == nil {
		before.output, after.err = v.reviewCharts(o, before.output, after.output)
	}
	differ := func(before, after *Output) *Target {
		return compare(p.Target().Name, before, after, v.ShowSecrets, v.abridger(p))
	}
	switch {
	case after.err != nil && !p.Affected:
		o.noteUntouched(diag.All(after.err)[0])
	case after.err != nil:
		o.errors = diag.All(after.err)
	case after.skipped != nil && p.Before == nil:
		o.unknown = "it is new, and is not rendered: " + withHelp(after.skipped)
	case after.skipped != nil && v.OnlyMoves(p):
	case after.skipped != nil:
		o.unknown = "its inputs change, and it is not rendered: " + withHelp(after.skipped)
	case before.skipped != nil && after.output == nil:
		o.noteUnlisted("is not rendered: " + withHelp(before.skipped))
	case before.skipped != nil:
		o.unknown = "it was not rendered before, so all its objects count as added: " + before.skipped.Message
		o.target = differ(nil, after.output)
	case before.err != nil && after.output != nil:
		warning := *diag.All(before.err)[0]
		warning.Severity = diag.Warning
		o.warnings = diag.List{&warning}
		o.target = differ(nil, after.output)
		o.target.Status = Repaired
	case before.err != nil:
		o.target = differ(nil, nil)
		o.target.Status = Removed
		if p.Before.Kind != target.Folder {
			o.noteUnlisted("did not build before, so what it deployed is not known")
		}
	case !Identical(before.output, after.output):
		o.target = differ(before.output, after.output)
		o.target.noteRenamed(before.output, after.output, v.ShowSecrets)
	}
	o.noteMovedRoot()
	o.relocated = v.relocation(p, after.output)
	if o.unknown == "" && p.Target().Kind == target.App {
		o.unknown = unseenVariables(before.output, after.output)
	}
	if o.unknown == "" || after.skipped != nil {
		o.unknown = cmp.Or(v.inheritedVariables(p, after.output), o.unknown)
	}
	for _, reason := range changedPremises(p) {
		o.addUnknown(reason)
	}
	if why := v.unknownAPIs(p); why != "" {
		o.addUnknown(why)
	}
	o.noteUnfollowed(before.unfollowed, after.unfollowed)
	if after.output != nil {
		o.noteDifferences(before.differences, after.differences)
	}
	if o.errors == nil {
		v.addGeneratedApp(o)
	}
	if o.target != nil {
		o.noteStale()
		v.retain(o, before.output, after.output)
	}
	return o
}

// noteUnfollowed names the apps of a release whose output changes. Any of its objects may be an input of theirs.
func (o *outcome) noteUnfollowed(before, after []string) {
	o.unfollowed = len(after)
	apps := slices.Compact(slices.Sorted(slices.Values(slices.Concat(before, after))))
	if o.target != nil && len(apps) > 0 {
		o.addUnknown("what these deploy is not rendered, since knit does not follow the apps of a release: " +
			diag.SomeOf(apps, diag.Printable))
	}
}

// noteMovedRoot gives a root that has another name its old one too.
func (o *outcome) noteMovedRoot() {
	if o.Before == nil || o.After == nil || o.After.Kind != target.Root || o.Before.Name == o.After.Name {
		return
	}
	if o.target == nil && o.errors == nil && o.unknown == "" {
		o.target = &Target{Name: o.After.Name, Status: Moved}
	}
	if o.target != nil {
		o.target.OldName = o.Before.Name
	}
}

// addGeneratedApp shows what has changed in an app that a set makes. Such an object is in nobody's
// output, and a generator's file may move it to another cluster without changing what it prints.
func (v *review) addGeneratedApp(o *outcome) {
	before := o.Before
	after := o.After
	if before == nil || after == nil || after.Object == nil || before.Object == nil {
		return
	}
	if after.Object.ID == after.Declarer.ID {
		return
	}
	// A change to the set itself is shown once, where the set is printed.
	if tree.Equal(before.Object.Root, after.Object.Root) || !tree.Equal(before.Declarer.Root, after.Declarer.Root) {
		return
	}
	old := v.askCharts(v.Before, before, ownOutput(before))
	own := Compare(after.Name, old, v.askCharts(v.After, after, ownOutput(after)), v.ShowSecrets)
	if o.target == nil {
		o.target = own
		return
	}
	o.target.Objects = append(own.Objects, o.target.Objects...)
	if o.target.Status == Rearranged {
		o.target.Status = Changed
	}
}

// retain keeps an app's outputs if objects may move to or from it. Any other outcome is final.
func (v *review) retain(o *outcome, before, after *Output) {
	kind := o.Target().Kind
	o.target.isApp = kind == target.App || kind == target.Release || isAppliedRoot(o.Pair)
	mayMove := func(changed *Object) bool {
		if v.departed != nil {
			return changed.now != nil && v.departed[v.laterPlace(o.After, changed.now.ID)]
		}
		return changed.Status != Changed || changed.Immutable != nil || changed.old.Namespace != changed.now.Namespace
	}
	if o.target.isApp && slices.ContainsFunc(o.target.Objects, mayMove) {
		o.before = before
		o.after = after
	} else {
		o.target.release(v.Abridge)
	}
}

// isAppliedRoot reports whether a pair is a root that both sides have, and that a controller applies as it does an app.
func isAppliedRoot(p *workspace.Pair) bool {
	return p.Before != nil && p.After != nil && p.After.Deployment.Fate != nil
}

func (o *outcome) addUnknown(reason string) {
	if o.unknown != "" {
		o.unknown += "; "
	}
	o.unknown += reason
}

func withHelp(d *diag.Diagnostic) string {
	if d.Help == "" {
		return d.Message
	}
	return d.Message + "; " + d.Help
}

// noteUntouched deals with a target that fails, and whose files the change does not touch.
func (o *outcome) noteUntouched(cause *diag.Diagnostic) {
	if o.Plugin {
		o.unknown = "it runs a plugin, which may read any file, and fails to build: " + cause.Message
		return
	}
	// What was broken already is no trouble of this change's.
	o.broken = cause.Message
}

// blindSpot says why a pair cannot be compared, if it reads what the checkout lacks.
func (v *review) blindSpot(p *workspace.Pair) string {
	for _, spot := range v.Git.Blind {
		inside := func(path string) bool { return load.Within(spot.Path, path) }
		if slices.ContainsFunc(p.Files, inside) {
			return spot.Why
		}
	}
	return ""
}
