package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/knit/knit/internal/diag"
	deploy "github.com/knit/knit/internal/target"
)

// An outcome is how far one target could be checked.
type outcome struct {
	objects     int
	failed      bool
	partial     bool
	notRendered *diag.Diagnostic // the reason
	unfollowed  []string         // the apps that a release prints
	trouble     []error
}

// Coverage says what a check has looked at, and what it has not. Targets are given by name.
type Coverage struct {
	Targets, Objects int
	// NotBuilt fail to build, and NotRendered need what the check may not or cannot do.
	NotBuilt, NotRendered []string
	// WhyNotRendered is the reason for the first of NotRendered, and what to do.
	WhyNotRendered string
	// Partial are those among both whose other objects were checked, without a plugin or a chart that is not enabled.
	Partial []string
	// Unfollowed are the apps that releases print, as "KIND/NAME of RELEASE". What those deploy is not rendered.
	Unfollowed []string
	// Schemaless are the kinds whose fields were not checked, as KIND.GROUP/VERSION.
	Schemaless []string
	// Unread are the files that were named, and that no target reads.
	Unread []string
	// Roots are those whose apps were not checked, since the default was the kustomization at the top.
	Roots []string
	// Samples are the files whose apps were taken for samples, and were not checked.
	Samples []string
	// Spare are the roots that were taken for parts which no cluster uses. What they lack is only a notice.
	Spare []string
	// Earlier is how many findings are left out because Options.Since had them.
	Earlier int
}

func (r *run) coverage() Coverage {
	c := Coverage{Targets: len(r.chosen.focus), Unread: r.chosen.unread, Samples: r.chosen.samples}
	for i, o := range r.outcomes[:c.Targets] {
		name := r.targets[i]
		c.Objects += o.objects
		if o.failed {
			c.NotBuilt = append(c.NotBuilt, name)
		}
		if o.notRendered != nil {
			if len(c.NotRendered) == 0 {
				c.WhyNotRendered = strings.TrimSuffix(o.notRendered.Message+"; "+o.notRendered.Help, "; ")
			}
			c.NotRendered = append(c.NotRendered, name)
		}
		for _, app := range o.unfollowed {
			c.Unfollowed = append(c.Unfollowed, app+" of "+name)
		}
		if t := r.all[i]; t.Kind == deploy.Root && r.snapshot.Cluster(t).IsSpare() {
			c.Spare = append(c.Spare, name)
		}
		if o.partial {
			c.Partial = append(c.Partial, name)
		}
	}
	for t := range r.schemaless {
		c.Schemaless = append(c.Schemaless, strings.TrimSuffix(t.Kind+"."+t.Group, ".")+"/"+t.Version)
	}
	slices.Sort(c.Schemaless)
	return c
}

// String gives the line that ends the command's output.
func (c Coverage) String() string {
	parts := []string{fmt.Sprintf("checked %s and %s", diag.Count(c.Targets, "target"), diag.Count(c.Objects, "object"))}
	add := func(n int, format string, args ...any) {
		if n > 0 {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(len(c.NotBuilt), "%s not built (%s)", diag.Count(len(c.NotBuilt), "target"), firstOf(c.NotBuilt))
	if n := len(c.NotRendered); n > 0 {
		more := ""
		if n > 1 {
			more = "; `knit list --format tree` has the others"
		}
		add(n, "%s not rendered (%s: %s%s)", diag.Count(n, "target"), c.NotRendered[0], c.WhyNotRendered, more)
	}
	add(len(c.Partial), "%d of those checked in part, without plugins and charts", len(c.Partial))
	add(len(c.Unfollowed), "%s not rendered, since knit does not follow those that a release prints (%s)",
		diag.Count(len(c.Unfollowed), "app"), firstOf(c.Unfollowed))
	add(len(c.Unread), "no target reads %s", firstOf(c.Unread))
	add(len(c.Roots), "the apps of %s not checked (%s): run `knit check :...`",
		diag.Count(len(c.Roots), "root"), firstOf(c.Roots))
	add(len(c.Samples), "%s not checked, since the apps there seem to be samples (%s)",
		diag.Count(len(c.Samples), "file"), firstOf(c.Samples))
	add(len(c.Spare), "%s taken for unused, so that a missing dependency is only a notice (%s)",
		diag.Count(len(c.Spare), "root"), firstOf(c.Spare))
	add(c.Earlier, "%s left out, as the revision had the same", diag.Count(c.Earlier, "finding"))
	add(len(c.Schemaless), "no schema for %s (%s): name their definitions or a catalog with --schemas",
		diag.Count(len(c.Schemaless), "kind"), firstOf(c.Schemaless))
	return diag.Printable(strings.Join(parts, "; "))
}

func firstOf(names []string) string { return diag.FirstOf(names, 3) }
