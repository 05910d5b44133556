package argocd

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/knit/knit/internal/argocd/appset"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
)

// operatorKind is that of the object from which the Argo CD operator writes argocd-cm.
const operatorKind = "ArgoCD"

// An installation is the Argo CD that serves the apps of a namespace, as far as git tells.
// It asks the cluster only when it is asked, since each answer may cost builds.
type installation struct {
	cluster   target.Cluster
	namespace string

	// configMap and parameters return argocd-cm and argocd-cmd-params-cm, or nil.
	configMap, parameters func() *object.Object
	// clusterSecrets returns the Secrets that register clusters, sorted by name.
	clusterSecrets func() []*object.Object
	// operator returns the object from which the operator writes argocd-cm, or nil.
	operator func() *object.Object
	// ownSettings returns argocd-cm or else that object, if it is known to be in the apps' own cluster, or nil.
	ownSettings func() *object.Object
	sidecars    func() []sidecar

	askers []asker // among the sources of the apps so far
}

func (c *controller) newInstallation(cluster target.Cluster, namespace string) *installation {
	in := &installation{cluster: cluster, namespace: namespace}
	in.configMap = sync.OnceValue(func() *object.Object { return in.findConfigMap("argocd-cm") })
	in.parameters = sync.OnceValue(func() *object.Object { return in.findConfigMap("argocd-cmd-params-cm") })
	in.clusterSecrets = sync.OnceValue(in.findClusterSecrets)
	in.operator = sync.OnceValue(in.findOperator)
	in.ownSettings = sync.OnceValue(in.findOwnSettings)
	in.sidecars = sync.OnceValue(func() []sidecar { return c.findSidecars(cluster) })
	return in
}

func (in *installation) findOperator() *object.Object {
	found := in.cluster.Find(target.Query{Group: group, Kind: operatorKind, Namespace: in.namespace, Mentioned: true})
	if len(found) == 0 {
		return nil
	}
	return found[0]
}

// ownSetting returns a key of argocd-cm, or the operator's field for it, if that is known to serve these apps.
func (in *installation) ownSetting(key, operatorField string) *tree.Node {
	settings := in.ownSettings()
	switch {
	case settings == nil:
	case settings.Kind == operatorKind:
		spec := settings.Root.Get("spec")
		return cmp.Or(spec.Get("extraConfig", key), spec.Get(operatorField))
	case in.cluster.Exact() || in.home() == in.namespace || in.servesOtherNamespaces():
		return settings.Root.Get("data", key)
	}
	return nil
}

// findOwnSettings passes over those of another Argo CD, which this one installs in another cluster.
func (in *installation) findOwnSettings() *object.Object {
	for _, find := range [...]func() *object.Object{in.configMap, in.operator} {
		o := find()
		if o == nil {
			continue
		}
		q := target.Query{Group: o.Group, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, Mentioned: true, Here: true}
		if found := in.cluster.Find(q); len(found) > 0 {
			return found[0]
		}
	}
	return nil
}

// servesOtherNamespaces reports whether the apps are outside Argo CD's own namespace, and it is set up for that.
func (in *installation) servesOtherNamespaces() bool {
	return in.home() != in.namespace && in.parameter("application.namespaces") != ""
}

// findConfigMap returns the one in the apps' namespace, or else in any.
func (in *installation) findConfigMap(name string) *object.Object {
	found := in.cluster.Find(target.Query{Kind: "ConfigMap", Name: name, Mentioned: true})
	if len(found) == 0 {
		return nil
	}
	own := slices.IndexFunc(found, func(o *object.Object) bool { return namespaceOf(o) == in.namespace })
	return found[max(own, 0)]
}

// setting returns a key of argocd-cm, or nil.
func (in *installation) setting(key string) *tree.Node {
	if settings := in.configMap(); settings != nil {
		return settings.Root.Get("data", key)
	}
	return nil
}

// parameter returns a key of argocd-cmd-params-cm, which holds the flags of Argo CD's programs.
func (in *installation) parameter(key string) string {
	if parameters := in.parameters(); parameters != nil {
		return parameters.Root.Get("data", key).Str()
	}
	return ""
}

// enables reports whether the operator has left a tool on.
func (in *installation) enables(tool string) bool {
	return in.setting(tool+".enable").Str() != "false"
}

// home returns the namespace of Argo CD itself.
func (in *installation) home() string {
	if settings := in.configMap(); settings != nil {
		return namespaceOf(settings)
	}
	return in.namespace
}

// instanceName returns what Argo CD calls an Application in variables and in the names of override files.
func (in *installation) instanceName(name string) string {
	if in.servesOtherNamespaces() {
		return in.namespace + "_" + name
	}
	return name
}

func (in *installation) findClusterSecrets() []*object.Object {
	home := in.home()
	var secrets []*object.Object
	for _, o := range in.cluster.Find(target.Query{Kind: "Secret", Label: appset.ClusterLabel}) {
		isSeen := o.Namespace == "" || o.Namespace == in.namespace || o.Namespace == home
		if isSeen && o.Labels().Get(appset.ClusterLabel).Str() == "cluster" {
			secrets = append(secrets, o)
		}
	}
	slices.SortStableFunc(secrets, func(a, b *object.Object) int { return strings.Compare(a.Name, b.Name) })
	return secrets
}

// clusterOf returns one text for all the ways to name a destination's cluster. It is empty for Argo CD's own.
func (in *installation) clusterOf(server, name string) string {
	if server == "" && name != appset.LocalName {
		server = name
		for _, secret := range in.clusterSecrets() {
			if object.DataValue(secret, "name").Str() == name {
				server = object.DataValue(secret, "server").Str()
			}
		}
	}
	server = strings.TrimSuffix(server, "/")
	if server == appset.LocalServer {
		return ""
	}
	return server
}

// IsAddressedTo reports whether an object is an Application, or a set of them, that names the destination of an app.
func IsAddressedTo(o *object.Object, app *target.Deployment) bool {
	if o.Group != group {
		return false
	}
	spec := o.Root.Get("spec")
	if o.Kind == setKind {
		spec = spec.Get("template", "spec")
	}
	name := spec.Get("destination", "name").Str()
	server := strings.TrimSuffix(spec.Get("destination", "server").Str(), "/")
	return name != "" && name == app.ClusterName || server != "" && server == app.Cluster
}

// A kustomizeSetup is how Argo CD runs kustomize.
type kustomizeSetup struct {
	// known is false if nothing in git tells, and the user has not said that git tells all.
	known   bool
	program string // its path, for a named version
	options []string
}

// kustomize returns the setup for a source's `kustomize.version`, and whether there is one of that name.
func (in *installation) kustomize(version string) (kustomizeSetup, bool) {
	key := "kustomize.buildOptions"
	if version != "" {
		key += "." + version
	}
	if settings := in.configMap(); settings != nil {
		// One in another namespace may be that of another Argo CD, which this one only deploys.
		setup := kustomizeSetup{known: in.cluster.Exact() || namespaceOf(settings) == in.namespace}
		setup.options = strings.Fields(in.setting(key).Str())
		program := cmp.Or(in.setting("kustomize.path."+version), in.setting("kustomize.version."+version))
		setup.program = program.Str()
		return setup, version == "" || program != nil || !setup.known
	}
	if in.operator() == nil {
		return kustomizeSetup{known: in.cluster.Exact()}, true
	}
	spec := in.operator().Root.Get("spec")
	options := spec.Get("extraConfig", key)
	if version == "" {
		options = cmp.Or(options, spec.Get("kustomizeBuildOptions"))
	}
	setup := kustomizeSetup{known: true, options: strings.Fields(options.Str())}
	for _, entry := range spec.Get("kustomizeVersions").Elements() {
		if entry.Get("version").Str() == version {
			setup.program = entry.Get("path").Str()
		}
	}
	return setup, true
}

// option returns the value of one of the build options, "true" for one that has none, or "".
func (s kustomizeSetup) option(name string) string {
	value := ""
	for i, word := range s.options {
		flag, given, hasValue := strings.Cut(word, "=")
		switch {
		case strings.ReplaceAll(flag, "_", "-") != name:
		case hasValue:
			value = given
		case i+1 < len(s.options) && !strings.HasPrefix(s.options[i+1], "-"):
			value = s.options[i+1]
		default:
			value = "true"
		}
	}
	return value
}
