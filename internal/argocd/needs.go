package argocd

import (
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/target"
)

// needs returns the Application's project, unless that is the one which Argo CD makes.
func (a *application) needs() []target.Need {
	name := a.object.Root.Get("spec", "project")
	if name.Str() == "" || name.Text == "default" {
		return nil
	}
	q := target.Query{Group: group, Kind: projectKind, Name: name.Text, Mentioned: true}
	provider := func(cluster target.Cluster) *object.Object {
		if found := cluster.Find(q); len(found) > 0 {
			return found[0]
		}
		return nil
	}
	return []target.Need{{Query: q, Field: "project", At: name.Pos, Provider: provider}}
}
