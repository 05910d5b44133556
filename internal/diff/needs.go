package diff

import (
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/secret"
	"github.com/knit/knit/internal/workspace"
)

// An UnmetNeed is an object that the change removes, and that the app Target still needs.
type UnmetNeed struct {
	object.ID
	Target string
	Field  string // of the app, that names it
	// KeptBy is the setting, if any, by which the object stays in the cluster, so that the app goes on working there.
	KeptBy string
}

// unmetNeeds looks at every app of the clusters, since one that waits for another prints the same without it.
func (v *review) unmetNeeds() []UnmetNeed {
	if len(v.outcomes) == 0 {
		return nil
	}
	var unmet []UnmetNeed
	for _, cluster := range v.Clusters() {
		earlier := func() *workspace.Cluster { return cluster.Before }
		for _, app := range cluster.After.Targets {
			for _, lost := range cluster.After.LostNeeds(app, earlier) {
				need := UnmetNeed{ID: v.shownID(lost), Target: app.Name, Field: lost.Field}
				if pair := v.removals.pairs[lost.Printer]; pair != nil {
					if fate := v.removals.fate(pair, &item{root: lost.Object.Root}); !fate.Deleted {
						need.KeptBy = fate.Why
					}
				}
				unmet = append(unmet, need)
			}
		}
	}
	return unmet
}

// shownID hides what a Secret has put in the name of an object.
func (v *review) shownID(lost workspace.LostNeed) object.ID {
	result, err := v.Before.Build(lost.Printer)
	if err != nil || v.ShowSecrets {
		return lost.Object.ID
	}
	return secret.Of(result).ID(lost.Object)
}

func (r *Report) unmetLines() (lines []line) {
	var byObject ordered[[]UnmetNeed]
	for _, need := range r.Unmet {
		same := byObject.at(need.String() + "\x00" + need.Field + "\x00" + need.KeptBy)
		*same = append(*same, need)
	}
	for _, same := range byObject.values {
		need := (*same)[0]
		var apps []string
		for _, other := range *same {
			apps = append(apps, other.Target)
		}
		effect := " will fail without it"
		if need.KeptBy != "" {
			effect = " will work only where it stays in the cluster (" + need.KeptBy + ")"
		}
		heading := line{sign: '!', text: need.String() + ", for `" + need.Field + "`"}
		lines = append(lines, heading, note(few(apps, "app")+effect))
	}
	return lines
}
