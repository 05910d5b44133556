package check

import (
	"hash/maphash"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/knit/knit/internal/catalog"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/engine"
	"github.com/knit/knit/internal/par"
	"github.com/knit/knit/internal/schema"
	deploy "github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/workspace"
)

// Options choose what is reported.
type Options struct {
	Notices bool     // as well as warnings and errors
	Ignore  []string // names of rules, besides those of .knit.yaml
	// Schemas are files, folders or URLs with the schemas of custom resources. They come before those of .knit.yaml.
	Schemas []string
	// Since is a git revision. If it is set, the findings that it had too are left out.
	Since string
}

// A Report is what a check has found, and what it has looked at.
type Report struct {
	Findings diag.List // in the order of their places
	Notices  diag.List // what was supposed in order to find the targets
	Coverage Coverage
}

// Run checks the targets that the user's words stand for, in a snapshot that traces. A word may also be a file, which
// stands for the targets that read it. A target that does not build is a finding. What keeps the check from
// being made in full is an error, which comes with the report unless no target could be found.
func Run(s *workspace.Snapshot, words []string, options Options) (*Report, error) {
	s.SetBase(options.Since)
	chosen, err := choose(s, s.OrWorkDir(words))
	if err != nil {
		return nil, err
	}
	settings, err := s.Settings()
	if err != nil {
		return nil, err
	}
	r := newRun(s, chosen, options, settings)
	if err := diag.Join(r.readIgnored(), r.openCatalog()); err != nil {
		return nil, err
	}
	if options.Since != "" {
		r.baseline, err = newBaseline(r)
		if err != nil {
			return nil, err
		}
		r.checkLostNeeds()
	}
	findings := r.checkAll()
	report := &Report{Notices: workspace.Notices(chosen.focus), Coverage: r.coverage()}
	if len(words) == 0 && len(chosen.words) > 0 {
		report.Coverage.Roots = s.RootsBelow()
	}
	if r.baseline != nil {
		all := len(findings)
		findings = r.baseline.subtractFrom(findings)
		report.Coverage.Earlier = all - len(findings)
	}
	report.Findings = fold(findings)
	return report, diag.Join(r.trouble()...)
}

// newRun prepares a check of s, but for its catalog.
func newRun(s *workspace.Snapshot, chosen *choice, options Options, settings *workspace.Settings) *run {
	r := &run{
		Options:    options,
		snapshot:   s,
		settings:   settings,
		chosen:     chosen,
		all:        slices.Concat(chosen.focus, chosen.context),
		stable:     sync.OnceValue(schema.StableTypes),
		findings:   map[findingKey]finding{},
		uses:       map[place]*use{},
		folders:    map[*engine.Folder]bool{},
		included:   map[string]bool{},
		schemaless: map[schema.GVK]bool{},

		seed:          maphash.MakeSeed(),
		digests:       map[int]*digest{},
		deployedPaths: map[string]bool{},
	}
	r.judges = make([]*judge, len(r.all))
	r.outcomes = make([]outcome, len(r.all))
	for _, t := range r.all {
		r.targets = append(r.targets, t.Name)
	}
	_, minor, _ := strings.Cut(settings.KubeVersion.Text, ".")
	minor, _, _ = strings.Cut(minor, ".")
	r.kubeRelease, _ = strconv.Atoi(minor) // The settings are valid, so it fails only if there is none.
	return r
}

// readIgnored adds the rules that the settings ignore, and refuses a name that is no rule's.
func (r *run) readIgnored() error {
	var known []string
	for _, rule := range Rules() {
		known = append(known, rule.Name)
	}
	var errs []error
	expect := func(name string, at diag.Pos) {
		if !slices.Contains(known, name) {
			errs = append(errs, diag.Errorf(at, "there is no rule %q", name).
				WithHelp("a finding ends with its rule's name, in brackets").Suggest(name, known))
		}
	}
	for _, name := range r.Ignore {
		expect(name, diag.Pos{})
	}
	for _, name := range r.settings.Ignore {
		expect(name.Text, name.At)
		r.Ignore = append(slices.Clip(r.Ignore), name.Text)
	}
	return diag.Join(errs...)
}

func (r *run) openCatalog() (err error) {
	s := r.snapshot
	var sources []catalog.Source
	for _, location := range r.Schemas {
		sources = append(sources, catalog.Source{Location: location, Dir: s.WorkDir()})
	}
	for _, location := range r.settings.Schemas {
		sources = append(sources, catalog.Source{Location: location.Text, Dir: s.Top(), At: location.At})
	}
	r.catalog, err = catalog.New(s.Context(), s.Top(), sources, s.Fetcher())
	return err
}

// checkAll returns the findings of the targets in focus.
func (r *run) checkAll() diag.List {
	// These come first, since the apps that they have to build are then kept for the rest.
	par.Each(len(r.chosen.focus), func(i int) { r.checkApp(i) })
	r.checkNeighbours()
	r.snapshot.BuildEach("checking", r.all, r.checkBuild)
	for _, rule := range Rules() {
		if rule.finish != nil {
			rule.finish(r)
		}
	}
	read := r.ownFiles()
	own := maps.Clone(read)
	r.reportDead(own)
	r.reportStrays(own)
	return r.report(read, own)
}

// checkApp reports the mistakes in an app's own object.
func (r *run) checkApp(index int) {
	app := r.all[index]
	r.checkOwnFolder(index)
	if app.Check == nil {
		return
	}
	for _, d := range app.Check() {
		r.record(finding{Diagnostic: d, target: index, via: []diag.Pos{app.Pos()}})
	}
}

func (r *run) checkBuild(index int, result *engine.Result, err error) {
	t := &target{run: r, Result: result, index: index, wanted: map[kindName]bool{}}
	if err == nil {
		err = printable(result)
	}
	if err == nil {
		r.outcomes[index].unfollowed = r.snapshot.UnfollowedApps(result)
		t.check()
		return
	}
	reached := r.snapshot.Folders(r.all[index])
	for _, f := range reached {
		_ = f.Load() // It is called for what it reads; err has its errors.
	}
	t.noteFolders(reached, true)
	if reason := deploy.ReasonOf(err); reason != nil {
		r.outcomes[index].notRendered = reason
	} else {
		r.outcomes[index].failed = true
		t.reportFailure(err)
	}
	t.Result = r.snapshot.BuildWithoutPrograms(r.all[index])
	if t.Result != nil {
		t.partial = true
		t.check()
	}
}

// printable returns the errors that printing the result would meet in its annotations.
func printable(result *engine.Result) error {
	var errs []error
	for _, o := range result.Objects {
		if _, err := result.Printed(o); err != nil {
			errs = append(errs, err)
		}
	}
	return diag.Join(errs...)
}

// reportFailure reports the errors of a build. One that is at no line, and of no app, keeps the check from being made.
func (t *target) reportFailure(err error) {
	for _, d := range diag.All(err) {
		named := *d
		named.Pos = d.Pos.Or(t.all[t.index].Pos())
		if !slices.ContainsFunc(Rules(), func(rule Rule) bool { return rule.Name == d.Rule }) {
			named.Rule = buildFailed
		}
		switch {
		case named.Pos.File == nil:
			t.noteTrouble(d)
		case t.all[t.index].Kind == deploy.Folder:
			t.add(nil, &named)
		default:
			t.addHere(nil, &named)
		}
	}
}

func (t *target) noteTrouble(err error) {
	t.outcomes[t.index].trouble = append(t.outcomes[t.index].trouble, err)
}

// trouble returns what has kept the targets in focus from being checked in full.
func (r *run) trouble() []error {
	errs := []error{r.snapshot.Context().Err()}
	for _, o := range r.outcomes[:len(r.chosen.focus)] {
		errs = append(errs, o.trouble...)
	}
	return errs
}

// excluded reports whether .knit.yaml excludes an absolute path.
func (r *run) excluded(path string) bool {
	name, err := filepath.Rel(r.snapshot.Top().Path, path)
	return err == nil && filepath.IsLocal(name) && r.settings.Excludes(filepath.ToSlash(name))
}
