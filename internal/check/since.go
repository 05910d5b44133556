package check

// A finding is new if the earlier revision has none like it. Lines move, files are renamed, and
// the target that words a shared finding may be another, so "like" is tried from strict to loose.
// Each earlier finding answers for only one, so a second copy of an old mistake is new.

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/knit/knit/internal/diag"
	deploy "github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/workspace"
)

// A baseline is an earlier revision. It is checked only once something is asked of it.
type baseline struct {
	before, after *workspace.Snapshot
	check         func() // sets the rest

	findings diag.List
	run      *run
	clusters map[string]*neighbourhood
}

// newBaseline returns the same targets at Options.Since.
func newBaseline(today *run) (*baseline, error) {
	before, err := today.snapshot.At(today.Since)
	if err != nil {
		return nil, err
	}
	b := &baseline{before: before, after: today.snapshot}
	b.check = sync.OnceFunc(func() { b.checkTargets(today) })
	return b, nil
}

// targets returns what some words stood for. What could not be checked then had no findings, so all of today's are new.
func (b *baseline) targets(words []string) []*deploy.Target {
	if len(words) == 0 {
		words = []string{workspace.Everything}
	}
	var all []*deploy.Target
	for _, word := range words {
		targets, _ := b.before.MatchExisting(word)
		all = append(all, targets...)
	}
	return workspace.Distinct(all)
}

func (b *baseline) checkTargets(today *run) {
	then := &choice{focus: b.targets(today.chosen.words)}
	then.addCompanions(b.before)
	// It has today's settings, since a source of schemas that was added would otherwise make old mistakes look new.
	b.run = newRun(b.before, then, today.Options, today.settings)
	b.run.catalog = today.catalog.At(b.before.Top(), b.before.ChangedPaths())
	b.findings = b.run.checkAll()
	b.clusters = b.run.neighbourhoods()
}

// removedReferent returns the fix for a reference whose object the earlier revision had, or else "".
func (r *run) removedReferent(ref *openReference) string {
	b := r.baseline
	b.check()
	cluster := r.all[ref.target].Destination()
	if b.clusters[cluster] == nil {
		return ""
	}
	isGone := func(l *listing) bool {
		name := b.run.targets[l.target]
		// One folder's objects say nothing of another's, and a target that is not built whole may still have it.
		if !ref.reaches(l) || l.hidden || cluster == "" && name != r.targets[ref.target] {
			return false
		}
		now := slices.Index(r.targets, name)
		return now < 0 || r.digests[now] != nil && !r.outcomes[now].partial
	}
	for _, kind := range ref.kinds {
		if l := b.clusters[cluster].first(kind, ref.name, isGone); l != nil {
			return "this change removes the one at " + l.at.Short() + "; put it back, or remove the reference too"
		}
	}
	return ""
}

// A likeness is what two findings must share at one degree of strictness.
type likeness struct {
	rule                      string
	severity                  diag.Severity
	path, message, help, text string
}

// subtractFrom returns the findings that the baseline did not have.
func (b *baseline) subtractFrom(findings diag.List) diag.List {
	if len(findings) == 0 {
		return nil
	}
	b.check()
	// Line numbers and hash suffixes change with any edit.
	passing := regexp.MustCompile(`:\d+|-[2456789bcdfghkmt]{10}\b`)
	strict := func(d *diag.Diagnostic, _ *workspace.Snapshot) likeness {
		return likeness{
			rule:     d.Rule,
			severity: d.Severity,
			path:     placeOf(d.Pos).path,
			message:  passing.ReplaceAllString(d.Message, ""),
			help:     passing.ReplaceAllString(d.Help, ""),
			text:     strings.TrimSpace(lineAt(d.Pos)),
		}
	}
	loose := func(d *diag.Diagnostic, other *workspace.Snapshot) likeness {
		l := strict(d, other)
		l.message = objectName().ReplaceAllString(l.message, "")
		l.help = ""
		l.text = tokenAt(d.Pos)
		// A file that the other side lacks may be one that was moved.
		if _, err := other.WorkDir().Lookup(l.path); err != nil {
			l.path = ""
		}
		return l
	}
	earlier := slices.Clone(b.findings)
	findings = slices.Clone(findings)
	for _, likenessOf := range []func(*diag.Diagnostic, *workspace.Snapshot) likeness{strict, loose} {
		unmatched := map[likeness]diag.List{}
		for _, d := range earlier {
			l := likenessOf(d, b.after)
			unmatched[l] = append(unmatched[l], d)
		}
		matched := map[*diag.Diagnostic]bool{}
		findings = slices.DeleteFunc(findings, func(d *diag.Diagnostic) bool {
			l := likenessOf(d, b.before)
			alike := unmatched[l]
			if len(alike) > 0 {
				matched[alike[0]] = true
				unmatched[l] = alike[1:]
			}
			return len(alike) > 0
		})
		earlier = slices.DeleteFunc(earlier, func(d *diag.Diagnostic) bool { return matched[d] })
	}
	return findings
}

func lineAt(pos diag.Pos) string {
	if pos.File == nil {
		return ""
	}
	return pos.File.Line(int(pos.Line))
}

// tokenAt returns the key or the value that a finding underlines.
func tokenAt(pos diag.Pos) string {
	line := []rune(lineAt(pos))
	start := min(max(int(pos.Col)-1, 0), len(line))
	end := min(max(int(pos.End().Col)-1, start), len(line))
	return string(line[start:end])
}
