package object

import (
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/schema"
	"github.com/knit/knit/internal/tree"
)

// A Layer is one evaluation of a kustomization. A component has no layer of its
// own: its steps join those of the layer that includes it.
type Layer struct {
	File  *diag.File // the kustomization
	Steps []*Step

	// Schema is the `openapi` documents in force once its steps have run.
	Schema schema.Schema
	// Warnings are those that its own steps gave.
	Warnings diag.List

	records    []record // for `transformerAnnotations`
	marks      []Marked
	laterMarks []func() []Marked
}

// A Step is one entry of a kustomization at work.
type Step struct {
	Op    Op
	At    diag.Pos // of the entry
	Layer *Layer
	Seq   int    // its place in Layer.Steps
	Base  *Layer // the layer that an Include step takes in

	Matched int // how many objects it looked for and found
	Changed int // how many it changed
	// Selector is what the step looked for. If it found nothing and the set
	// traces, Offered is the objects that there were.
	Selector *Selector
	Offered  []*Object

	Sources []Source  // that a replacement or vars read
	Deleted []*Object // as they stood before it
	// Files has, by the position of each entry of a generator's `files`, the file that it reads.
	Files map[diag.Pos]string
	// Expansions are those of an OpSubstitute step, which works on one object.
	Expansions []Expansion
	// Recipe is that of an entry of `helmCharts`.
	Recipe *Recipe

	// What it was asked to do, where its revisions do not tell.
	Patch           []*tree.Node  // the documents of a patch of either sort
	JSONPatch       []*tree.Node  // the same, once it has run as a JSON patch on some object
	FieldPaths      []string      // that a replacement writes to
	Schema          schema.Schema // that a merge patch went by
	Image, NewImage *tree.Node    // the `name` and `newName` of an entry of `images`
	Hashes          bool          // it is a generator that asks for a hash suffix
}

// A Recipe is how a chart was rendered.
type Recipe struct {
	// Values returns what the chart is given over its own, or nil.
	Values func() *tree.Node
	// MakeWith renders it with others in their place, whatever its schema says.
	MakeWith func(values *tree.Node) ([]*tree.Node, error)
}

// A Source is a field that a step copies.
type Source struct {
	Var    string // the name of the var that has its value, if any
	Object *Object
	Path   []string
	Cut    Cut // if a `delimiter` takes only a piece
}

// An Expansion is one `${...}` that Flux's substitution met.
type Expansion struct {
	// At is the position of the scalar or the key that held it. What takes its place keeps that position.
	At           diag.Pos
	Text, Result string
	// Sources are where the variables that it used were set. One that is set nowhere has no Object.
	Sources []Source
	// Left is set if it stays as written, since the value of a variable is encrypted or not in git.
	Left bool
}

// A Cut is a field's text, and a piece of it.
type Cut struct{ Whole, Piece string }

// Op names a kind of step, after the field that asks for it.
type Op string

// The steps, in the order that a layer takes them. The last three run once, at the root.
const (
	OpResource     Op = "resources"
	OpInclude      Op = "base"
	OpConfigMap    Op = "configMapGenerator"
	OpSecret       Op = "secretGenerator"
	OpChart        Op = "helmCharts"
	OpGenerator    Op = "generators"
	OpPatch        Op = "patches"
	OpNamespace    Op = "namespace"
	OpPrefix       Op = "namePrefix"
	OpSuffix       Op = "nameSuffix"
	OpLabels       Op = "labels"
	OpAnnotations  Op = "commonAnnotations"
	OpReplicas     Op = "replicas"
	OpImages       Op = "images"
	OpReplacements Op = "replacements"
	OpTransformer  Op = "transformers"
	OpRecord       Op = "buildMetadata"
	OpHash         Op = "hash suffix"
	OpReference    Op = "reference"
	OpVars         Op = "vars"
)

// The steps that Flux takes after a build.
const (
	OpSubstitute     Op = "postBuild"
	OpCommonMetadata Op = "commonMetadata"
)

// The steps that Argo CD takes.
const (
	OpTemplate    Op = "template"    // an ApplicationSet makes an Application, or a ResourceSet an object
	OpDestination Op = "destination" // an Application settles namespaces, and drops repeats
)

// EachDeleted visits the objects that the layer and its bases have deleted, as they
// stood then. One that a shared base deletes comes once, through its first inclusion.
func (l *Layer) EachDeleted(visit func(o *Object, by *Step)) {
	l.eachDeleted(map[*Layer]bool{}, visit)
}

func (l *Layer) eachDeleted(seen map[*Layer]bool, visit func(*Object, *Step)) {
	seen[l] = true
	for _, step := range l.Steps {
		for _, o := range step.Deleted {
			visit(o, step)
		}
		if step.Base != nil && !seen[step.Base] {
			step.Base.eachDeleted(seen, func(o *Object, by *Step) {
				included := *o
				included.Step = step
				included.Prev = o
				visit(&included, by)
			})
		}
	}
}
