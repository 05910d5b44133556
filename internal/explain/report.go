package explain

import (
	"encoding/json"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/object"
)

// A Report is the answer to a query. Its JSON is described in docs/debugging.md.
type Report struct {
	Objects []Object  `json:"objects"`
	Notices diag.List `json:"-"`
}

// A Place is a line of a file, or with no line the whole file.
type Place struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// An ID is a finished object, and where it came from.
type ID struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	Namespace  string `json:"namespace,omitempty"`
	Place
	Through []string `json:"through,omitempty"` // the bases between the root and the object, outermost first
}

// An Object is all that was asked about one object: Fields, or else the rest.
type Object struct {
	ID
	LocalConfig bool      `json:"localConfig,omitempty"`
	DeletedBy   *Deletion `json:"deletedBy,omitempty"`
	Fields      []Field   `json:"fields,omitempty"`

	Lines      []Line     `json:"lines,omitempty"`
	Deleted    []Deletion `json:"deleted,omitempty"`
	References []Field    `json:"references,omitempty"`
	UsedBy     []Use      `json:"usedBy,omitempty"`
}

// A Line is one of an object's YAML, with what set it.
type Line struct {
	Text string    `json:"text"`
	Step object.Op `json:"step"`
	Place
	Continues bool `json:"continues,omitempty"` // the value starts on an earlier line
}

// A Deletion is a field that the object no longer has, or with no path the whole object, and the step that took it away.
type Deletion struct {
	Path string    `json:"path,omitempty"`
	Step object.Op `json:"step"`
	Place
}

// A Use is a field of an object.
type Use struct {
	Object ID     `json:"object"`
	Path   string `json:"path"`
}

// A Field is the story of one value.
type Field struct {
	Path      string     `json:"path"`
	Values    []Value    `json:"values"` // newest first
	Reference *Reference `json:"reference,omitempty"`
	OldName   *OldName   `json:"oldName,omitempty"`
}

// A Value is what a field held, and what put it there.
type Value struct {
	Value   json.RawMessage `json:"value,omitempty"` // absent if it is masked, deleted or Filled
	Masked  bool            `json:"masked,omitempty"`
	Deleted bool            `json:"deleted,omitempty"`
	Filled  bool            `json:"filled,omitempty"` // a map or a list whose own fields follow
	Step    object.Op       `json:"step"`
	Place
	Entry      *Place   `json:"entry,omitempty"` // that asks for the step, if it is in another file
	CopiedFrom []Source `json:"copiedFrom,omitempty"`
	SourceLost bool     `json:"sourceLost,omitempty"` // it is a copy of something that is no field of an object

	text string
}

// A Source is a field that a value was copied from, and where that field got it.
type Source struct {
	Use
	Step object.Op `json:"step"`
	Place
	CopiedFrom []Source `json:"copiedFrom,omitempty"`
}

// A Reference is what became of a field that names an object.
type Reference struct {
	Name    string      `json:"name"` // as it was written
	Kinds   []string    `json:"kinds"`
	Outcome string      `json:"outcome"`
	Target  *ID         `json:"target,omitempty"`
	Names   []Value     `json:"names,omitempty"` // of the target, newest first
	Why     string      `json:"why"`
	Others  []Candidate `json:"others,omitempty"`
	Fix     string      `json:"fix,omitempty"`
}

// A Candidate is an object that has or had a reference's name, and is not its target.
type Candidate struct {
	Object ID     `json:"object"`
	Why    string `json:"why"`
}

// An OldName is a value that was an object's name, in a field that is no reference.
type OldName struct {
	Name   string `json:"name"`
	Object ID     `json:"object"`
	Fix    string `json:"fix"`
}
