package knit

import (
	"context"
	_ "embed"
	"io"

	"github.com/knit/knit/internal/check"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/workspace"
)

// rulesPage gives each rule its help in a SARIF log.
//
//go:embed docs/rules.md
var rulesPage string

// CheckOptions choose what is reported.
//
//	Notices bool      as well as warnings and errors
//	Ignore  []string  names of rules, besides those of .knit.yaml
//	Schemas []string  files, folders or URLs with the schemas of custom resources
//	Since   string    a git revision, whose findings are left out
type CheckOptions = check.Options

// A Coverage says what a check has looked at, and what it has not. String gives it in one line.
//
//	Targets, Objects      int
//	NotBuilt, NotRendered []string  names of targets
//	WhyNotRendered        string    the reason for the first
//	Partial               []string  those of both that were checked without their plugins or charts
//	Unfollowed            []string  apps that a release prints, and whose objects were not checked
//	Schemaless            []string  kinds whose fields were not checked
//	Unread                []string  files that were named, and that no target reads
//	Roots                 []string  whose apps were not checked, since the default was the kustomization at the top
//	Samples               []string  files whose apps were taken for samples, and were not checked
//	Spare                 []string  roots that were taken for parts which no cluster uses
//	Earlier               int       findings that are left out because of Since
type Coverage = check.Coverage

// A CheckReport is what a check has found. Having no findings says nothing of what Coverage lists as not checked.
type CheckReport struct {
	Findings []Diagnostic // in the order of their places
	Notices  []Diagnostic // what was supposed in order to find the targets
	Coverage Coverage

	findings diag.List
}

// Check finds what builds cleanly and still breaks. A name may also be a file, for the targets that read it.
// A target that does not build is a finding. One that cannot even be found, or a schema that cannot
// be had, is an error, which comes with the findings of the others.
func (w *Workspace) Check(ctx context.Context, options CheckOptions, names ...string) (*CheckReport, error) {
	return use(ctx, w, workspace.Mode{Trace: true}, func(s *workspace.Snapshot) (*CheckReport, error) {
		report, err := check.Run(s, names, options)
		if report == nil {
			return nil, err
		}
		return &CheckReport{
			Findings: export(report.Findings),
			Notices:  export(report.Notices),
			Coverage: report.Coverage,
			findings: report.Findings,
		}, err
	})
}

// WriteJSON writes the findings as one array.
func (r *CheckReport) WriteJSON(w io.Writer) error { return check.WriteJSON(w, r.findings) }

// WriteSARIF writes the findings as a SARIF 2.1.0 log.
func (r *CheckReport) WriteSARIF(w io.Writer) error {
	return check.WriteSARIF(w, r.findings, rulesPage)
}

// WriteGitHub writes the findings as workflow commands of GitHub Actions.
func (r *CheckReport) WriteGitHub(w io.Writer) error { return check.WriteGitHub(w, r.findings) }
