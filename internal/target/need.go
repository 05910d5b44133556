package target

import (
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/object"
)

// A Need is an object without which the controller applies nothing of an app.
type Need struct {
	Query
	Field string   // of the app, that names it
	At    diag.Pos // of the name
	// Provider returns the object, or the one from which it is made, or nil. The cluster may be of any revision.
	Provider func(cluster Cluster) *object.Object
}

// A Premise is something that decides what a cluster gets, and that no build follows.
// If an app has one Topic on both sides of a change, and a new Value, its outputs do not tell what happens.
type Premise struct {
	Topic string
	Value string // it may hold secrets
	// IfChanged is what a report then says of the app.
	IfChanged string
}
