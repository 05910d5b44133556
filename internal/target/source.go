package target

import (
	"context"
	"errors"

	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/helm"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/tree"
)

// A Source is where some of a target's objects come from. One of Kustomization and Make is set.
type Source struct {
	At diag.Pos // of the setting that names it

	Kustomization *Kustomization

	// Make returns objects that no kustomization gives: plain files, or a chart's. Identities may repeat.
	// If its error is a *NotRendered, the target is not rendered.
	Make func(ctx context.Context) ([]*tree.Node, error)
	// Values are what a chart is given over its own. MakeWith renders it with others, whatever its schema says.
	// Both are nil for any other source.
	Values   *tree.Node
	MakeWith func(values *tree.Node) ([]*tree.Node, error)
	// MakeSupposing is Make in a supposed cluster. It is nil for a source that is no chart.
	MakeSupposing func(ctx context.Context, supposed *helm.Supposition) ([]*tree.Node, error)
	// Op names the step that adds them to a history.
	Op object.Op
	// Reads are the files that Make reads. A folder stands for all that is, or may come to be, below it.
	Reads []load.Entry
	// Opaque is set if Make may return what none of Reads spells out, as a pulled chart does.
	Opaque bool
}

// A Kustomization is a folder to build as kustomize does, and how the caller's way differs.
type Kustomization struct {
	Dir load.Dir
	// Generated is built in place of a file of the folder's own, if it is set.
	Generated *config.Kustomization
	// Override changes a shallow copy of the kustomization, so it must not write to the slices that it finds.
	Override func(k *config.Kustomization) error

	// Edits is set if the controller makes Override by running `edit` on the folder's own file.
	Edits *Edits

	// Lenient drops the unknown fields of the folder's own file, which may also be empty.
	Lenient bool
	// LoadAnywhere lifts the load restrictor, whatever the options say.
	LoadAnywhere bool
	// InputOrder keeps the objects as they are listed, unless the kustomization has `sortOptions`.
	InputOrder bool
	// NoCharts and NoPlugins, if set, say why the controller runs none. They fail a build that needs one.
	// They can only forbid: what the options have not enabled leaves an app not rendered.
	NoCharts, NoPlugins string
	// Capabilities serve the charts, in any layer, that do not set their own.
	Capabilities Capabilities
	// Questions are what those charts ask, if the controller tells them the APIs of their cluster.
	Questions helm.Questions
}

// Capabilities are what a controller tells a chart of the cluster. Where one is empty, helm's options count.
type Capabilities struct {
	KubeVersion string
	APIVersions []string
}

// Edits are the way that Argo CD has a program change a kustomization before it builds it.
type Edits struct {
	// Commands are the arguments of each run, from `edit` on. They run in the kustomization's folder, in order.
	Commands [][]string
	// Patches are entries that the controller itself appends to `patches`.
	Patches []*tree.Node
	// ByKnit is the Override that results where the program is knit, whose `edit set image` does not sort.
	ByKnit func(k *config.Kustomization) error
}

// A Path is a file or a folder that need not exist. A folder stands for all that is below it.
type Path struct {
	Dir  load.Dir
	Name string // from Dir
	// AnyDepth makes it every file that is called Name, in Dir or in any folder below it.
	AnyDepth bool
	// WayOnly makes it only the symbolic links on the way to Name, and whether it is there.
	WayOnly bool
}

// An Opening is a folder of which an app may read more than is known.
type Opening struct {
	Path
	// Why goes on from "it may read FILE".
	Why string
}

// A Step is what a controller does to the objects once they are built. It calls Set.Begin
// with the position of its setting before it changes any, so that histories show it.
type Step func(run *Run) error

// A Run is a target's objects while its steps work on them.
type Run struct {
	Set *object.Set
	// Warnings are shown by every build. Findings, which each have a rule, only by `check`.
	Warnings, Findings diag.List
}

// NotRendered is the error of a build that knit cannot or may not carry out, though the controller may well.
type NotRendered struct{ Reason *diag.Diagnostic }

func (e *NotRendered) Error() string { return e.Reason.Error() }

// Unwrap returns the reason.
func (e *NotRendered) Unwrap() error { return e.Reason }

// SetFailure takes the error, which may be nil, of resolving the target: as NotRendered if it says that, else as Err.
func (t *Target) SetFailure(err error) {
	t.NotRendered = ReasonOf(err)
	if t.NotRendered == nil {
		t.Err = err
	}
}

// ReasonOf returns why a target is not rendered, if that is what an error says, and else nil.
func ReasonOf(err error) *diag.Diagnostic {
	if e, ok := errors.AsType[*NotRendered](err); ok {
		return e.Reason
	}
	return nil
}
