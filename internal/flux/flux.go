// Package flux finds the apps that Flux deploys, and says how each is rendered.
//
// A Flux Kustomization (app.go) becomes a target in four moves. Its source is
// turned into the files of an artifact (source.go). Its path is looked up there,
// and scanned if it has no kustomization (scan.go). Its settings are written into
// that kustomization (override.go). After the build, variables are substituted
// (substitute.go) and metadata is added.
package flux

import (
	"bytes"

	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/par"
	"github.com/knit/knit/internal/target"
)

// The API groups.
const (
	kustomizeGroup = "kustomize.toolkit.fluxcd.io"
	helmGroup      = "helm.toolkit.fluxcd.io"
	sourceGroup    = "source.toolkit.fluxcd.io"
	generatorGroup = "source.extensions.fluxcd.io"
	operatorGroup  = "fluxcd.controlplane.io"
)

// homeNamespace is where Flux is installed, unless it is told otherwise.
const homeNamespace = "flux-system"

// New returns the controller for one snapshot.
func New(env target.Env) target.Controller { return &controller{env: env} }

// A controller remembers what many apps share. Each value depends only on its key, and
// on files or on a cluster whose apps are all known, which do not change in a snapshot.
type controller struct {
	env target.Env

	views      par.Memo[viewKey, view]
	assemblies par.Memo[string, assembly]
	blocked    par.Memo[kindInCluster, map[*object.Object]bool]
	variables  par.Memo[*object.Object, *variableSet]
	made       par.Memo[filledSet, map[target.Query]bool]
}

func (*controller) Name() string { return "Flux" }

func (*controller) Mentions(text []byte) bool {
	if !bytes.Contains(text, []byte("fluxcd.")) {
		return false
	}
	for _, group := range [...]string{kustomizeGroup, helmGroup, generatorGroup, operatorGroup} {
		// The version tells an `apiVersion` from an annotation of the group.
		if bytes.Contains(text, []byte(group+"/v")) {
			return true
		}
	}
	return false
}

func (*controller) Declares(o *object.Object) target.Kind {
	switch {
	case o.Group == kustomizeGroup && o.Kind == "Kustomization",
		o.Group == operatorGroup && o.Kind == "FluxInstance" && syncOf(o) != nil,
		o.Group == operatorGroup && o.Kind == "ResourceSet":
		return target.App
	case o.Group == helmGroup && o.Kind == releaseKind:
		return target.Release
	}
	return ""
}

func (c *controller) Resolve(o *object.Object, cluster target.Cluster) []*target.Target {
	switch o.Kind {
	case "FluxInstance":
		return c.instance(o, cluster)
	case releaseKind:
		return []*target.Target{c.release(o, cluster)}
	case "ResourceSet":
		return []*target.Target{c.resourceSet(o, cluster)}
	}
	return []*target.Target{c.app(o, cluster)}
}
