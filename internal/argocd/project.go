package argocd

// An AppProject says which repositories its apps may come from, where they may go, and which kinds they may hold.
// Argo CD syncs nothing of an app that breaks one of those rules. Where git does not tell, as with the address of a
// cluster that is only named, the app gets the benefit of the doubt.

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/knit/knit/internal/argocd/appset"
	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
)

// A project is an AppProject's rules, with those that it inherits.
type project struct {
	object *object.Object
	rules
}

type rules struct {
	SourceRepos, SourceNamespaces []string
	Destinations                  []destination

	ClusterResourceWhitelist, ClusterResourceBlacklist     []kindPattern
	NamespaceResourceWhitelist, NamespaceResourceBlacklist []kindPattern
}

type destination struct{ Server, Name, Namespace string }

type kindPattern struct{ Group, Kind, Name string }

// findProject returns the app's project, or nil if git does not show all its rules.
func (a *application) findProject() *project {
	p := a.readProject(cmp.Or(a.spec.Project.Text, "default"))
	if p == nil {
		return nil
	}
	var globals []struct {
		ProjectName   string
		LabelSelector *tree.Node
	}
	if text := a.argo.setting("globalProjects"); text != nil && decodeSetting(text, &globals) != nil {
		return nil
	}
	for _, global := range globals {
		selector, err := target.RequirementsOf(global.LabelSelector, "")
		if err != nil || !selector.Match(p.object.Labels()) {
			continue
		}
		other := a.readProject(global.ProjectName)
		if other == nil {
			return nil
		}
		p.inherit(other.rules)
	}
	a.addScoped(p)
	return p
}

func (a *application) readProject(name string) *project {
	found := a.argo.cluster.Find(target.Query{Group: group, Kind: projectKind, Name: name, Mentioned: true, Here: true})
	// One in a third namespace belongs to another Argo CD.
	i := slices.IndexFunc(found, func(o *object.Object) bool {
		return namespaceOf(o) == a.argo.namespace || namespaceOf(o) == a.argo.home()
	})
	if i < 0 {
		return nil
	}
	p := &project{object: found[i]}
	if spec := p.object.Root.Get("spec"); !spec.IsNil() && config.DecodeLeniently(spec, &p.rules) != nil {
		return nil // The API server refuses it, which another rule reports.
	}
	return p
}

func (r *rules) inherit(from rules) {
	r.SourceRepos = append(r.SourceRepos, from.SourceRepos...)
	r.Destinations = append(r.Destinations, from.Destinations...)
	r.ClusterResourceWhitelist = append(r.ClusterResourceWhitelist, from.ClusterResourceWhitelist...)
	r.ClusterResourceBlacklist = append(r.ClusterResourceBlacklist, from.ClusterResourceBlacklist...)
	r.NamespaceResourceWhitelist = append(r.NamespaceResourceWhitelist, from.NamespaceResourceWhitelist...)
	r.NamespaceResourceBlacklist = append(r.NamespaceResourceBlacklist, from.NamespaceResourceBlacklist...)
}

// addScoped permits the repositories and clusters whose Secrets name the project.
func (a *application) addScoped(p *project) {
	for _, secret := range a.argo.cluster.Find(target.Query{Kind: "Secret", Label: appset.ClusterLabel}) {
		value := func(key string) string { return object.DataValue(secret, key).Str() }
		if value("project") != p.object.Name {
			continue
		}
		switch secret.Labels().Get(appset.ClusterLabel).Str() {
		case "repository":
			p.SourceRepos = append(p.SourceRepos, value("url"))
		case "cluster":
			for namespace := range strings.SplitSeq(cmp.Or(value("namespaces"), "*"), ",") {
				p.Destinations = append(p.Destinations, destination{Server: value("server"), Namespace: namespace})
			}
		}
	}
}

// refusal returns the finding for something that a list of the project does not permit.
func (p *project) refusal(at diag.Pos, what, list string) *diag.Diagnostic {
	written := p.object.Pos()
	if spec := p.object.Root.Get("spec"); spec.Index(list) >= 0 {
		written = spec.Fields[spec.Index(list)].Pos()
	}
	const format = "the project %s does not permit %s, so Argo CD syncs nothing of the app"
	return diag.Warnf(at, RuleProjectForbids, format, p.object.Name, what).
		WithHelp("change that, or the project's `%s`", list).
		WithNoteAt(written, "the project is at")
}

// checkPermissions reports what the project forbids in the app's own object.
func (a *application) checkPermissions() (findings diag.List) {
	p := a.project()
	if p == nil {
		return nil
	}
	for _, source := range a.sources {
		if url := source.Get("repoURL"); url.Str() != "" && !a.isGuess(url.Text) && !a.mayComeFrom(p, url.Text) {
			findings = append(findings, p.refusal(url.Pos, "the repository "+url.Pos.Quote(url.Text), "sourceRepos"))
		}
	}
	if to := a.object.Root.Get("spec", "destination"); to != nil && !a.mayGoTo(p, a.spec.Destination.Namespace.Text) {
		at := a.spec.Destination.Namespace.At.Or(to.Pos)
		findings = append(findings, p.refusal(at, "this destination", "destinations"))
	}
	if own := a.argo.namespace; a.argo.servesOtherNamespaces() && !a.globs.matchesAny(p.SourceNamespaces, own) &&
		!slices.ContainsFunc(p.SourceNamespaces, func(pattern string) bool { return strings.HasPrefix(pattern, "/") }) {
		findings = append(findings, p.refusal(a.object.Pos(), "Applications in the namespace "+own, "sourceNamespaces"))
	}
	return findings
}

// isGuess reports whether a text holds a placeholder, or a variable that the app's parent left as written.
func (a *application) isGuess(text string) bool {
	return strings.Contains(text, "${") || a.target.Deployment.Supposed != "" && appset.HasPlaceholder(text)
}

// refuses returns why the project forbids one of the app's objects, or nil.
func (a *application) refuses(o *object.Object, clusterScoped bool) *diag.Diagnostic {
	p := a.project()
	if p == nil {
		return nil
	}
	lists := func(patterns []kindPattern) bool {
		return slices.ContainsFunc(patterns, func(pattern kindPattern) bool { return pattern.takes(o, clusterScoped) })
	}
	what := "the kind " + o.Kind
	if clusterScoped {
		what = o.Kind + "/" + o.Name
	}
	switch own := a.spec.Destination.Namespace.Text; {
	case clusterScoped && !lists(p.ClusterResourceWhitelist):
		return p.refusal(o.Pos(), what, "clusterResourceWhitelist")
	case clusterScoped && lists(p.ClusterResourceBlacklist):
		return p.refusal(o.Pos(), what, "clusterResourceBlacklist")
	case clusterScoped:
	case p.NamespaceResourceWhitelist != nil && !lists(p.NamespaceResourceWhitelist):
		return p.refusal(o.Pos(), what, "namespaceResourceWhitelist")
	case lists(p.NamespaceResourceBlacklist):
		return p.refusal(o.Pos(), what, "namespaceResourceBlacklist")
	case o.Namespace != own && o.Namespace != "" && !a.mayGoTo(p, o.Namespace):
		return p.refusal(o.Root.Get("metadata", "namespace").Pos, "the namespace "+o.Namespace, "destinations")
	}
	return nil
}

func (k kindPattern) takes(o *object.Object, byName bool) bool {
	fits := func(pattern, text string) bool {
		ok, _ := path.Match(pattern, text) // One that is not valid matches nothing.
		return ok
	}
	return fits(k.Group, o.Group) && fits(k.Kind, o.Kind) && (!byName || k.Name == "" || fits(k.Name, o.Name))
}

func denies(pattern string) bool { return strings.HasPrefix(pattern, "!") }

func (a *application) mayComeFrom(p *project, url string) bool {
	permitted := false
	for _, pattern := range p.SourceRepos {
		rest := strings.TrimPrefix(pattern, "!")
		ok := a.globs.passes(pattern[:len(pattern)-len(rest)]+normalURL(rest), normalURL(url), '/')
		if !ok && denies(pattern) {
			return false
		}
		permitted = permitted || ok
	}
	return permitted
}

// normalURL spells a URL as Argo CD does to compare two. Unlike knit, it tells https from ssh.
func normalURL(url string) string {
	url = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(url)), ".git")
	if strings.Contains(url, "@") && !strings.Contains(url, "://") {
		return strings.Replace(url, ":", "/", 1)
	}
	return strings.TrimPrefix(url, "ssh://")
}

// mayGoTo reports whether the project may permit a namespace of the app's cluster.
func (a *application) mayGoTo(p *project, namespace string) bool {
	if a.isGuess(namespace) {
		return true
	}
	server := a.server
	name := a.clusterName()
	fits := func(pattern, text string) bool {
		return pattern != "" && text == "" || text != "" && a.globs.passes(pattern, text)
	}
	permitted := false
	for _, d := range p.Destinations {
		inNamespace := a.globs.passes(d.Namespace, namespace)
		onServer := d.Server == "*" || server != "" && a.globs.passes(d.Server, server)
		switch {
		case inNamespace && (fits(d.Server, server) || fits(d.Name, name)):
			permitted = true
		case denies(d.Name) && !fits(d.Name, name),
			denies(d.Server) && inNamespace,
			denies(d.Namespace) && !inNamespace && onServer:
			return false
		}
	}
	return permitted
}

// knownServer returns the address of the app's cluster, or "".
func (a *application) knownServer() string {
	to := a.spec.Destination
	server := to.Server
	switch cluster := a.target.Deployment.Cluster; {
	case server == "" && to.Name == appset.LocalName:
		return appset.LocalServer
	case server == "" && cluster != to.Name:
		server = cmp.Or(cluster, appset.LocalServer)
	}
	if strings.HasSuffix(server, ".invalid") || strings.Contains(server, "${") { // It is supposed, or not known.
		return ""
	}
	return server
}

// clusterName returns the name of the app's cluster, or "".
func (a *application) clusterName() string {
	if name := a.spec.Destination.Name; name != "" && !a.isGuess(name) {
		return name
	}
	for _, secret := range a.argo.clusterSecrets() {
		if a.server != "" && object.DataValue(secret, "server").Str() == a.server {
			return object.DataValue(secret, "name").Str()
		}
	}
	if a.server == appset.LocalServer {
		return appset.LocalName
	}
	return ""
}
