package argocd

import (
	"cmp"
	"slices"

	"github.com/knit/knit/internal/argocd/template"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/target"
)

// The rules of `check` that are Argo CD's.
const (
	RuleUnknownProject      = "unknown-project"
	RuleProjectForbids      = "forbidden-by-project"
	RuleExcludedObject      = "excluded-object"
	RuleUnknownParameter    = template.RuleUnknownParameter
	RuleRepeatedObject      = "repeated-object"
	RuleRepeatedApplication = "repeated-application"
	RuleMissedGeneratePath  = "missed-generate-path"
)

const projectKind = "AppProject"

func (a *application) check() diag.List {
	return slices.Concat(a.checkName(), a.checkSpec(), a.checkProject(), a.checkPermissions(),
		a.checkRefreshPaths(), a.checkValues())
}

// checkValues reports the values files that do not parse, where helm is not run to say so.
func (a *application) checkValues() (findings diag.List) {
	if a.target.NotRendered == nil {
		return nil
	}
	for _, file := range a.valueFiles {
		_, err := a.env.Files.Documents(file, a.object.Pos())
		for _, d := range diag.All(err) {
			finding := *d
			finding.Rule = target.RuleBuildFailed
			findings = append(findings, &finding)
		}
	}
	return findings
}

// checkSpec reports what makes Argo CD refuse an Application that renders.
func (a *application) checkSpec() (findings diag.List) {
	spec := a.object.Root.Get("spec")
	if len(a.sources) == 0 {
		return nil // That has failed the build.
	}
	refuse := func(at diag.Pos, flaw, help string) {
		finding := diag.Warnf(at, target.RuleInvalidObject,
			"Application/%s %s, so Argo CD syncs nothing", a.object.Name, flaw)
		findings = append(findings, finding.WithHelp("%s", help))
	}
	// A set's controller writes an empty project, which means the default one.
	if spec.Get("project") == nil && a.set == nil {
		refuse(spec.Pos, "has no `project`", "add `project: default`")
	}
	at := cmp.Or(spec.Get("destination"), spec).Pos
	switch destination := a.spec.Destination; {
	case a.target.Deployment.Supposed != "": // Its destination may be made of guesses.
	case destination.Server == "" && destination.Name == "":
		refuse(at, "names no cluster in `destination`", "for Argo CD's own, add `name: in-cluster`")
	case destination.Server != "" && destination.Name != "":
		refuse(at, "has both `server` and `name` in `destination`", "keep one of them")
	}
	return findings
}

// checkName reports an Application that another set generates too, or that is also written out.
func (a *application) checkName() diag.List {
	other := a.target.Namesake
	if other == nil || other.Type != applicationKind || a.target.Deployment.Supposed != "" {
		return nil
	}
	at := a.object.Root.Get("metadata", "name").Pos
	finding := diag.Warnf(at, RuleRepeatedApplication, "two Applications are called %s, and Argo CD can have only one",
		a.object.Name)
	return diag.List{finding.WithHelp("rename one of them").WithNoteAt(other.Pos(), "the other is at")}
}

// checkProject reports a project that is not in git, where others are.
func (a *application) checkProject() diag.List {
	project := a.spec.Project
	if project.Text == "" || project.Text == "default" {
		return nil
	}
	var names []string
	for _, o := range a.argo.cluster.Find(target.Query{Group: group, Kind: projectKind, Mentioned: true}) {
		if o.Name == project.Text {
			return nil
		}
		names = append(names, o.Name)
	}
	// An app that is not rendered may hold the project, so then only a near miss tells.
	isTold := len(names) > 0 && a.argo.cluster.Complete()
	names = append(names, "default")
	if !isTold && diag.Nearest(project.Text, names) == "" {
		return nil
	}
	finding := diag.Warnf(project.At, RuleUnknownProject,
		"no AppProject is called %s, so Argo CD renders nothing for this app",
		project.At.Quote(project.Text))
	finding = finding.WithHelp("add the project or, if it is only in the cluster, a stand-in for it")
	return diag.List{finding.Suggest(project.Text, names)}
}
