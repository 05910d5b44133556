package diff

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/engine"
	"github.com/knit/knit/internal/fieldpath"
	"github.com/knit/knit/internal/helm"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/par"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/workspace"
	"github.com/knit/knit/internal/yaml"
)

// A RandomValue is a field that a chart makes at random, in whole or in part. That part is not compared.
type RandomValue struct {
	Target string `json:"target"`
	Object string `json:"object"` // KIND/NAME
	Path   string `json:"path"`
}

// renderBoth builds the two sides of a pair: in turn, so that they share parsed files, unless helm does the work.
func (v *review) renderBoth(p *workspace.Pair) (before, after rendering) {
	workers := 1
	if slices.ContainsFunc(p.Target().Sources, func(s target.Source) bool { return s.Op == object.OpChart }) {
		workers = 2
	}
	par.EachOn(workers, 2, func(side int) {
		if side == 0 {
			before = v.render(v.Before, p.Before, v.From)
		} else {
			after = v.render(v.After, p.After, v.To)
		}
	})
	return before, after
}

// reviewCharts deals with what is particular to a pair that has built on both sides, if it renders charts.
// It returns the old side, with the new side's random values in place of its own.
func (v *review) reviewCharts(o *outcome, before, after *Output) (*Output, error) {
	if before == nil || after == nil {
		return before, nil
	}
	o.reinstalled = reinstalled(o.Pair, before, after)
	if folder := v.unverifiedChart(o.Pair); folder != "" {
		o.unknown = "a chart's `repo` or `version` changes, and " + folder +
			", which is not in git, stands for both; delete that folder"
	}
	if file := o.UnusedValues(); file != "" {
		o.unknown = "no app in git gives the chart " + v.After.Show(file) +
			"; write the one that does in a file of its own"
	}
	if Identical(before, after) || !before.hasCharts() || !after.hasCharts() {
		return before, nil
	}
	first := helm.Pair{Old: before.roots(), New: after.roots()}
	isSecret := func(i int, n *tree.Node) bool { return before.secrets.Hides(before.items[i].built, n) }
	var spare []helm.Pair
	if q := v.inquiries[o.Pair]; q != nil {
		spare = q.spare
	}
	again := func() (helm.Pair, error) {
		if len(spare) == 0 {
			return v.renderAgain(o.Pair, nil)
		}
		next := spare[0]
		spare = spare[1:]
		return next, nil
	}
	settled, fields, err := helm.SettleRandom(v.After.Context(), first, again, isSecret)
	if err != nil {
		return nil, diag.Note(err, "when it was rendered again, to tell random values from changes")
	}
	if len(fields) == 0 {
		return before, nil
	}
	for _, field := range fields {
		o.random = append(o.random, after.describe(o.After.Name, field))
	}
	return before.withRoots(settled)
}

// reinstalled returns the objects that both sides print, but that are deleted with the old release all the same.
func reinstalled(p *workspace.Pair, before, after *Output) []Deletion {
	deployment := p.After.Deployment
	was := p.Before.Deployment.Installation
	if was == nil || deployment.Installation == nil || was() == deployment.Installation() {
		return nil
	}
	var deletions []Deletion
	for _, both := range match(before.items, after.items) {
		// One that changes its namespace counts as deleted in any case.
		if both.before == nil || both.after == nil || both.before.Namespace != both.after.Namespace {
			continue
		}
		if fate := deployment.Fate(both.before.root, true); fate.Deleted {
			deletions = append(deletions, Deletion{
				ID:          before.secrets.ID(both.before.built),
				Target:      p.Before.Name,
				Why:         fate.Why + ", since the release gets another name, namespace or chart",
				RecreatedBy: p.After.Name,
			})
		}
	}
	return deletions
}

func (out *Output) hasCharts() bool {
	return slices.ContainsFunc(out.items, func(it *item) bool { return it.built.First().Step.Op == object.OpChart })
}

func (out *Output) roots() []*tree.Node {
	roots := make([]*tree.Node, len(out.items))
	for i, it := range out.items {
		roots[i] = it.root
	}
	return roots
}

// side returns the earlier side of a pair for 0, and the later for 1.
func (v *review) side(p *workspace.Pair, side int) (*workspace.Snapshot, *target.Target) {
	if side == 0 {
		return v.Before, p.Before
	}
	return v.After, p.After
}

// renderAgain is renderSupposing for a pair that has built before.
func (v *review) renderAgain(p *workspace.Pair, supposed *helm.Supposition) (helm.Pair, error) {
	rendered, errs := v.renderSupposing(p, supposed)
	return rendered, diag.Join(errs[:]...)
}

// renderSupposing builds both sides of a pair at once. Only a first rendering that supposes nothing shares its work
// with the pair's own builds. Any other may serve to show what is random, so its sessions have kept no chart's output.
func (v *review) renderSupposing(p *workspace.Pair, supposed *helm.Supposition) (helm.Pair, [2]error) {
	var roots [2][]*tree.Node
	var errs [2]error
	par.EachOn(2, 2, func(side int) {
		snapshot, t := v.side(p, side)
		session := snapshot.Session
		if supposed == nil || supposed.Anew || len(supposed.APIs) > 0 {
			session = snapshot.NewSession()
		}
		if supposed != nil {
			t = t.Supposing(*supposed)
		}
		result, err := session.BuildTarget(t)
		if err != nil {
			errs[side] = err
			return
		}
		for _, built := range result.Objects {
			root, err := result.Printed(built)
			roots[side] = append(roots[side], root)
			errs[side] = diag.Join(errs[side], err)
		}
	})
	return helm.Pair{Old: roots[0], New: roots[1]}, errs
}

// withRoots returns the output with other content for each of its objects.
func (out *Output) withRoots(roots []*tree.Node) (*Output, error) {
	changed := &Output{secrets: out.secrets}
	docs := make([][]byte, len(roots))
	for i, root := range roots {
		it := *out.items[i]
		if name := object.IDOf(root).Name; name != object.IDOf(it.root).Name {
			it.Name = name
		}
		it.root = root
		changed.items = append(changed.items, &it)
		var err error
		docs[i], err = yaml.Marshal(root)
		if err != nil {
			return nil, err
		}
	}
	changed.digest = sha256.Sum256(bytes.Join(docs, []byte(engine.Separator)))
	return changed, nil
}

func (out *Output) describe(name string, field helm.RandomField) RandomValue {
	it := out.items[field.Object]
	id := out.secrets.ID(it.built)
	hidden := func(n *tree.Node) bool { return out.secrets.Hides(it.built, n) }
	return RandomValue{
		Target: filepath.ToSlash(name),
		Object: id.Kind + "/" + id.Name,
		Path:   fieldpath.Of(it.root, field.Route, hidden),
	}
}

// describeRandom gives a sentence for each target that has random values.
func describeRandom(values []RandomValue, quote func(string) string) []string {
	var byTarget ordered[[]RandomValue]
	for _, value := range values {
		same := byTarget.at(value.Target)
		*same = append(*same, value)
	}
	var sentences, rest []string
	for _, same := range byTarget.values {
		name := (*same)[0].Target
		if len(sentences) == maxGaps {
			rest = append(rest, name)
			continue
		}
		var fields []string
		for _, value := range *same {
			fields = append(fields, value.Object+" "+value.Path)
		}
		const sentence = "Passed over in %s, since a chart makes them at random: %s"
		sentences = append(sentences, fmt.Sprintf(sentence, quote(name), diag.SomeOf(fields, quote)))
	}
	if rest != nil {
		sentences = append(sentences, "Random values are also passed over in "+diag.SomeOf(rest, quote))
	}
	return sentences
}

// unverifiedChart returns a chart's folder that serves the new side though its entry now names another source.
// Such a folder was most likely pulled by another program. One that is in git is vendored, and is what gets deployed.
func (v *review) unverifiedChart(p *workspace.Pair) string {
	if !v.After.Options().Helm.Enabled {
		return ""
	}
	sources := map[string]string{}
	for _, f := range v.Before.Folders(p.Before) {
		for _, c := range f.ChartFolders() {
			sources[c.Path] = c.Source
		}
	}
	for _, f := range v.After.Folders(p.After) {
		for _, c := range f.ChartFolders() {
			if was := sources[c.Path]; c.Unverified && was != "" && was != c.Source && v.isOutsideGit(c.Path) {
				return v.After.Show(c.Path)
			}
		}
	}
	return ""
}

// isOutsideGit reports whether a chart's folder is ignored, or has only just appeared.
func (v *review) isOutsideGit(dir string) bool {
	metadata := filepath.Join(dir, "Chart.yaml")
	if _, err := v.Before.WorkDir().Lookup(metadata); err != nil {
		return v.To == ""
	}
	holds := func(ignored string) bool { return load.Within(ignored, metadata) }
	return slices.ContainsFunc(v.After.Repo.Ignored(v.After.Repo.Top), holds)
}
