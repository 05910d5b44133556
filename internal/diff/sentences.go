package diff

import (
	"fmt"
	"strings"

	"github.com/knit/knit/internal/diag"
)

// maxGaps is how many reasons a report gives one by one.
const maxGaps = 20

// gaps returns what a reader must know before trusting the rest. quote spells users' text.
func (r *Report) gaps(quote func(string) string) []string {
	sentences := describeGaps("Not compared", r.Unknown, quote)
	if len(r.Broken) == 0 {
		return sentences
	}
	// These are the same in every report until someone mends them, and so get one line.
	names := quote(r.Broken[0].Name) + " (" + quote(r.Broken[0].Reason) + ")"
	if more := len(r.Broken) - 1; more > 0 {
		names += " and " + diag.Count(more, "more target") + ", which `knit check` names"
	}
	return append(sentences, "Untouched, and fails before and after the change: "+names)
}

// describeGaps gives one sentence for the gaps that have one reason.
func describeGaps(lead string, gaps []Gap, quote func(string) string) (sentences []string) {
	var byReason ordered[[]Gap]
	for _, gap := range gaps {
		same := byReason.at(gap.Reason)
		*same = append(*same, gap)
	}
	var rest []string
	for _, same := range byReason.values {
		var names []string
		for _, gap := range *same {
			names = append(names, gap.Name)
		}
		if len(sentences) == maxGaps {
			rest = append(rest, names...)
			continue
		}
		sentences = append(sentences, fmt.Sprintf("%s: %s (%s)", lead, someTargets(names, quote), quote((*same)[0].Reason)))
	}
	if rest != nil {
		sentences = append(sentences, lead+", for other reasons: "+someTargets(rest, quote))
	}
	return sentences
}

// generalSentences returns the sentences that are about no object.
func (r *Report) generalSentences(quote func(string) string) []string {
	sentences := describeRandom(r.Random, quote)
	list := func(lead string, names []string) {
		if len(names) > 0 {
			sentences = append(sentences, lead+": "+diag.SomeOf(names, quote))
		}
	}
	list("No longer a target, since another now includes or deploys it", r.Stopped)
	list("Now a target, since nothing includes or deploys it any more", r.Started)
	list("Edited, but changed no output", r.NoEffect)
	list("Edited, but read by no target", r.unreadElsewhere())
	for _, notice := range r.Notices[:min(len(r.Notices), maxGaps)] {
		sentences = append(sentences, "Note: "+quote(notice.Message))
	}
	return sentences
}

// headline counts what has changed, and what could not be compared.
func (r *Report) headline() string {
	if r.Total == 0 && len(r.Errors) > 0 {
		return "The change could not be compared"
	}
	text := fmt.Sprintf("%d of %s changed", len(r.Targets), diag.Count(r.Total, "target"))
	counts := map[Status]int{}
	for _, t := range r.Targets {
		for status, n := range t.unlisted {
			counts[status] += n
		}
		for _, o := range t.Objects {
			if o.isShown() {
				counts[o.Status]++
			}
		}
	}
	var parts []string
	for _, status := range []Status{Changed, Added, Removed, Moved} {
		if counts[status] > 0 {
			parts = append(parts, diag.Count(counts[status], "object")+" "+string(status))
		}
	}
	if len(parts) > 0 {
		text += ": " + strings.Join(parts, ", ")
	}
	if len(r.Relocations) > 0 {
		text += "; " + diag.Count(len(r.Relocations), "app") + " sent to another cluster"
	}
	if len(r.Differences) > 0 && len(r.Targets) == 0 {
		text += " as knit builds them, but not as kustomize does"
	}
	if r.LeftOut > 0 {
		text += fmt.Sprintf("; the filters leave out %d", r.LeftOut)
	}
	if len(r.Failed) > 0 {
		text += "; " + diag.Count(len(r.Failed), "target") + " failed to build"
	}
	if n := len(r.Unknown) + len(r.Broken); n > 0 {
		text += fmt.Sprintf("; %d not compared", n)
	}
	if skipped := r.NotRendered.String(); skipped != "" {
		text += "; " + skipped
	}
	return text
}

// String gives "2 apps and 1 release not rendered", or "" for none.
func (n NotRendered) String() string {
	var parts []string
	if n.Apps > 0 {
		parts = append(parts, diag.Count(n.Apps, "app"))
	}
	if n.Releases > 0 {
		parts = append(parts, diag.Count(n.Releases, "release"))
	}
	if parts == nil {
		return ""
	}
	return strings.Join(parts, " and ") + " not rendered"
}
