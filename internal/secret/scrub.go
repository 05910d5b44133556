package secret

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/helm"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
)

// readCopies reads each object that a secret value may have been copied into.
func (f *Finder) readCopies() {
	if f.copiesRead {
		return
	}
	f.copiesRead = true
	for _, o := range f.objects {
		if f.mayHoldCopies(o) {
			f.read(o)
		}
	}
}

// allValues returns every secret value that the Finder can know of. f may be nil.
func (f *Finder) allValues() []*valueSet {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.readCopies()
	return []*valueSet{f.ownValues(), f.copiedValues(), f.appValues()}
}

// Names returns the secret values that have become the names of objects, their namespaces, or keys.
func (f *Finder) Names() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.readCopies()
	names := slices.Collect(maps.Keys(f.keys))
	for _, o := range f.objects {
		for _, key := range [...]string{"name", "namespace"} {
			n := o.Root.Get("metadata", key)
			if m := f.markOf(n); m.whole && n.Is(tree.String) {
				names = append(names, n.Text)
			} else {
				names = append(names, m.pieces...)
			}
		}
	}
	return names
}

// A Scrubber takes some values out of prose. It holds on to no build.
type Scrubber struct{ sets []*valueSet }

// NewScrubber returns one for values, such as the Names of many builds.
func NewScrubber(values []string) Scrubber { return Scrubber{sets: []*valueSet{newValueSet(values)}} }

// Scrub returns prose without the secret values that may have reached it as part of a name, a key or a path.
// A value of an object is to be put into words by Quote.
func (f *Finder) Scrub(text string) string { return f.scrubber().Scrub(text) }

// ScrubDiagnostic is Scrub for a message.
func (f *Finder) ScrubDiagnostic(d *diag.Diagnostic) *diag.Diagnostic {
	d = f.scrubber().ScrubDiagnostic(d)
	if f.hasCredentialOn(d.Pos) {
		concealed := d.Pos
		concealed.File = concealed.File.Concealed()
		return d.WithPos(concealed)
	}
	return d
}

func (f *Finder) scrubber() Scrubber {
	f.proseOnce.Do(func() {
		values := f.Names()
		for t := range f.target.Ancestry() { // A message may quote any variable.
			values = append(values, slices.DeleteFunc(slices.Clone(t.Secrets), isTrivial)...)
		}
		f.prose = NewScrubber(append(values, credentialsOf(f.target)...))
		f.mu.Lock()
		defer f.mu.Unlock()
		f.prose.sets = append(f.prose.sets, f.appValues())
	})
	return f.prose
}

// Scrub returns text with Hidden in place of each value. A short one counts only as a word of its own.
func (s Scrubber) Scrub(text string) string {
	hidden := func(string) string { return Hidden }
	return replaceSpans(text, hidden, func(add func(start, end int)) {
		for _, values := range s.sets {
			values.each(text, false, func(start, end int) {
				if !isLineNumber(text, start, end) {
					add(start, end)
				}
			})
		}
	})
}

func isLineNumber(text string, start, end int) bool {
	before := strings.TrimRight(text[:start], ":0123456789")
	inFile := strings.HasSuffix(before, ".yaml") || strings.HasSuffix(before, ".yml")
	return inFile && strings.Trim(text[start:end], "0123456789") == ""
}

// ScrubDiagnostic is Scrub for all the parts of a message, and for the line that it quotes.
func (s Scrubber) ScrubDiagnostic(d *diag.Diagnostic) *diag.Diagnostic {
	if !slices.ContainsFunc(s.sets, func(values *valueSet) bool { return !values.isEmpty() }) {
		return d
	}
	clean := *d
	clean.Message = s.Scrub(d.Message)
	clean.Help = s.Scrub(d.Help)
	clean.Notes = slices.Clone(d.Notes)
	for i, note := range d.Notes {
		clean.Notes[i].Message = s.Scrub(note.Message)
	}
	if line := d.Pos.Excerpt(); s.Scrub(line) != line {
		clean.Pos.File = d.Pos.File.Concealed()
	}
	return &clean
}

// ScrubError returns an error of a target, which may be nil, without the secret values that the target was given.
func ScrubError(t *target.Target, err error) error {
	if reason := target.ReasonOf(err); reason != nil {
		return &target.NotRendered{Reason: scrubReason(t, reason)}
	}
	err = scrubRefusals(err)
	if err == nil || !hasSecrets(t) {
		return err
	}
	return ScrubList(t, diag.All(err))
}

// scrubRefusals takes the passwords of `helmCharts` entries out of what their charts have said. err may be nil.
func scrubRefusals(err error) error {
	if _, found := errors.AsType[*helm.Refusal](err); !found {
		return err
	}
	list := slices.Clone(diag.All(err))
	for i, d := range list {
		if refusal, found := errors.AsType[*helm.Refusal](d); found {
			list[i] = NewScrubber(credentialsAmong(refusal.Values)).ScrubDiagnostic(d)
		}
	}
	return list
}

// scrubReason is ScrubError for why a target is not rendered. Only its notes can quote a chart,
// which spares every release a search for passwords where helm is not enabled.
func scrubReason(t *target.Target, reason *diag.Diagnostic) *diag.Diagnostic {
	if !isGivenSecrets(t) && len(reason.Notes) == 0 {
		return reason
	}
	return New(nil, nil, t).ScrubDiagnostic(reason)
}

// ScrubList is ScrubError for warnings and notices.
func ScrubList(t *target.Target, list diag.List) diag.List {
	if len(list) == 0 || !hasSecrets(t) {
		return list
	}
	f := New(nil, nil, t)
	clean := make(diag.List, len(list))
	for i, d := range list {
		clean[i] = f.ScrubDiagnostic(d)
	}
	return clean
}

// copiedInto returns the secret values that steps have copied into some objects.
func copiedInto(objects []*object.Object) []string {
	var f *Finder
	for _, o := range objects {
		for rev := range o.History() {
			if len(rev.Step.Sources) == 0 {
				continue
			}
			if f == nil {
				f = New(nil, nil, nil)
			}
			f.secretSources(rev.Step)
		}
	}
	if f == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(f.copied))
}

// ScrubTarget completes a target's Secrets, and takes them out of what its controller says of it. It needs its parent.
func ScrubTarget(t *target.Target) {
	t.Secrets = append(t.Secrets, copiedInto(slices.Concat([]*object.Object{t.Declarer}, t.Consulted, t.ValuesFrom))...)
	t.Err = ScrubError(t, t.Err)
	t.Notices = ScrubList(t, t.Notices)
	if t.NotRendered != nil {
		t.NotRendered = scrubReason(t, t.NotRendered)
	}
	if check := t.Check; check != nil {
		t.Check = func() diag.List { return ScrubList(t, check()) }
	}
}

// credentialsOf returns the passwords among the values of a target, which may be nil. A chart's message may quote one.
func credentialsOf(t *target.Target) (values []string) {
	if t == nil {
		return nil
	}
	for _, source := range t.Sources {
		values = append(values, credentialsAmong(source.Values)...)
	}
	return values
}

// credentialsAmong returns the passwords among a chart's values, which may be nil.
func credentialsAmong(given *tree.Node) (values []string) {
	if given == nil {
		return nil
	}
	f := New(nil, nil, nil)
	change{Finder: f}.follow(nil, given, chartValues)
	for scalar, m := range f.scalars {
		for _, piece := range m.pieces {
			values = append(values, piece[m.leads[piece]:])
		}
		if m.whole && !isTrivial(scalar.text) {
			values = append(values, scalar.text)
		}
	}
	return values
}

func hasSecrets(t *target.Target) bool { return isGivenSecrets(t) || len(credentialsOf(t)) > 0 }

func isGivenSecrets(t *target.Target) bool {
	for ancestor := range t.Ancestry() {
		if len(ancestor.Secrets) > 0 {
			return true
		}
	}
	return false
}
