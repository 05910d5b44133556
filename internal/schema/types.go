package schema

import (
	_ "embed"
	"iter"
	"sort"
	"strconv"
	"strings"
	"sync"

	"github.com/knit/knit/internal/tree"
)

// typeTable is Kubernetes' field types, written by tools/gentypes. Its lines are
// sorted, and are searched where they lie, so that it costs nothing at start-up:
//
//	apps/v1 Deployment<TAB>apps.v1.Deployment
//	apps.v1.Deployment<TAB>kind=string metadata=meta.v1.ObjectMeta spec=...
//	introduced batch/v1 CronJob<TAB>21
//	limits core.v1.Volume<TAB>name:required
//	removed batch/v1beta1 CronJob<TAB>25 batch/v1
//	zones<TAB>Africa/Abidjan Africa/Accra ...
//
//go:embed tables/types.txt
var typeTable string

// customTypeTable is the same for the kinds of Flux and Argo CD, each spelled in lower case.
// The facts are from those projects' definitions; tools/gentypes/custom.go says which.
//
//go:embed tables/custom-types.txt
var customTypeTable string

// A Type is a scalar type below, []T for a list, {}T for a map with free keys,
// or the name of a struct. The empty Type is unknown.
type Type string

// The types that are not made of others.
const (
	StringType      Type = "string"
	IntType         Type = "int"
	NumberType      Type = "number"
	BoolType        Type = "bool"
	IntOrStringType Type = "int-or-string"
	QuantityType    Type = "quantity"
	AnyType         Type = "any"
	MetadataType    Type = "meta.v1.ObjectMeta"
)

// customPrefix starts the name of each struct of customTypeTable.
const customPrefix = "custom."

// typeLines has each line that has been searched for. A check asks for the same few in every object,
// and a par.Memo would take a lock and copy the key each time.
var typeLines sync.Map

func typeLine(key string) string {
	if line, ok := typeLines.Load(key); ok {
		return line.(string)
	}
	table := typeTable
	if strings.HasPrefix(key, customPrefix) {
		table = customTypeTable
	}
	line := searchLines(table, key)
	typeLines.Store(strings.Clone(key), line)
	return line
}

// searchLines returns the second column of the line whose first is key, or "".
func searchLines(table, key string) string {
	lineAt := func(offset int) (key, value string) {
		line, _, _ := strings.Cut(table[strings.LastIndexByte(table[:offset], '\n')+1:], "\n")
		key, value, _ = strings.Cut(line, "\t")
		return key, strings.TrimSuffix(value, "\r")
	}
	offset := sort.Search(len(table), func(offset int) bool {
		found, _ := lineAt(offset)
		return found >= key
	})
	if found, value := lineAt(offset); found == key {
		return value
	}
	return ""
}

// TypeOf returns the type of a built-in kind.
func TypeOf(t GVK) Type { return Type(typeLine(t.APIVersion() + " " + t.Kind)) }

// CustomTypeOf returns the type of one of Flux's or Argo CD's kinds.
func CustomTypeOf(t GVK) Type {
	return Type(searchLines(customTypeTable, t.APIVersion()+" "+strings.ToLower(t.Kind)))
}

// Limits returns what the comments on a struct say of its fields, as words of the form FIELD:LIMIT.
func (t Type) Limits() []string { return strings.Fields(typeLine("limits " + string(t))) }

// TimeZones returns the names in the tz database.
func TimeZones() []string { return strings.Fields(typeLine("zones")) }

// Introduction returns the first minor version of Kubernetes that serves a type, or 0.
func Introduction(t GVK) int {
	release, _ := strconv.Atoi(typeLine("introduced " + t.APIVersion() + " " + t.Kind))
	return release
}

// Release is the minor version of the Kubernetes that the table describes.
const Release = 37

// Removal returns the minor version of Kubernetes that no longer serves a type,
// which may lie ahead, or 0; and the apiVersion to use, if there is one.
func Removal(t GVK) (release int, successor string) {
	minor, successor, _ := strings.Cut(typeLine("removed "+t.APIVersion()+" "+t.Kind), " ")
	release, _ = strconv.Atoi(minor)
	return release, successor
}

// StableTypes returns the built-in kinds in their versions that are neither alpha nor beta.
func StableTypes() []GVK {
	var types []GVK
	for line := range strings.Lines(typeTable) {
		key, _, _ := strings.Cut(line, "\t")
		apiVersion, kind, ok := strings.Cut(key, " ")
		if t := NewGVK(apiVersion, kind); ok && len(t.Version) == len("v1") && !strings.Contains(kind, " ") {
			types = append(types, t)
		}
	}
	return types
}

// Item returns the type of a list's items, if t is a list.
func (t Type) Item() (Type, bool) {
	item, ok := strings.CutPrefix(string(t), "[]")
	return Type(item), ok
}

// Field returns the type of a key's value in a struct or a map.
func (t Type) Field(key string) Type {
	if value, ok := strings.CutPrefix(string(t), "{}"); ok {
		return Type(value)
	}
	for name, field := range t.Fields() {
		if name == key {
			return field
		}
	}
	return ""
}

// Fields yields the name and type of each field of a struct.
func (t Type) Fields() iter.Seq2[string, Type] {
	return func(yield func(string, Type) bool) {
		for field := range strings.FieldsSeq(typeLine(string(t))) {
			name, value, _ := strings.Cut(field, "=")
			if !yield(name, Type(value)) {
				return
			}
		}
	}
}

// TypeAt returns the type of the scalars that keys lead to, through any lists,
// in an object of type t. Of a custom resource only the metadata is known.
func TypeAt(t GVK, keys []string) Type {
	found := TypeOf(t)
	if len(keys) > 0 && keys[0] == "metadata" {
		found = MetadataType
		keys = keys[1:]
	}
	for _, key := range keys {
		if found == "" {
			break
		}
		found, _ = found.Field(key).Item()
	}
	return found
}

// Fit returns a scalar that a step wrote as the type that Kubernetes wants there, if its text allows.
func (t Type) Fit(n *tree.Node) *tree.Node {
	if !n.IsScalar() {
		return n
	}
	spelled := tree.KindOf(n.Text)
	switch {
	case t == StringType, t == IntOrStringType && spelled != tree.Int:
		return n.As(tree.String)
	case t == IntType && spelled == tree.Int, t == BoolType && spelled == tree.Bool,
		t == IntOrStringType && n.Text == n.As(tree.Int).Canonical():
		return n.As(spelled)
	}
	return n
}

// Needs reports whether a field of the type takes a scalar of kind k, and does not take it in quotes.
func (t Type) Needs(k tree.Kind) bool {
	switch t {
	case IntType, IntOrStringType:
		return k == tree.Int
	case NumberType:
		return k == tree.Int || k == tree.Float
	case BoolType:
		return k == tree.Bool
	}
	return false
}
