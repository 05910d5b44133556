package engine

import (
	"cmp"
	"errors"
	"slices"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/helm"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/refs"
	"github.com/knit/knit/internal/remote"
	"github.com/knit/knit/internal/target"
)

// BuildTarget builds each source of a target, joins their objects, and runs the target's steps on them.
// The error is a [*target.NotRendered] for an app that needs what the options do not allow.
func (s *Session) BuildTarget(t *target.Target) (*Result, error) {
	if t.Err != nil {
		return nil, t.Err
	}
	if t.NotRendered != nil {
		return nil, &target.NotRendered{Reason: t.NotRendered}
	}
	s.targetsBuilt.Add(1)
	parts := make([]*Result, len(t.Sources))
	for i, source := range t.Sources {
		part, err := s.buildSource(t, source)
		if err != nil {
			return nil, err
		}
		parts[i] = part
	}
	if len(parts) == 1 && parts[0].Root != nil && len(t.Steps) == 0 {
		parts[0].Target = t
		parts[0].own = s.own
		return parts[0], nil
	}
	return s.deploy(t, parts)
}

func (s *Session) buildSource(t *target.Target, source target.Source) (*Result, error) {
	if source.Kustomization == nil {
		return s.made(source)
	}
	top, err := s.Top(source.Kustomization)
	if err != nil {
		return nil, placedIfNowhere(err, source.At)
	}
	if t.Kind == target.Folder {
		return top.buildIn(s.options.Order, target.Capabilities{}, s.logOf(t))
	}
	if err := s.checkPrograms(s.Reach(top), source.Kustomization); err != nil {
		return nil, err
	}
	order := s.options.Order
	if source.Kustomization.InputOrder {
		order = controllerOrder
	}
	result, err := top.buildIn(order, source.Kustomization.Capabilities, s.logOf(t))
	if reason := unavailable(err); reason != nil {
		return nil, &target.NotRendered{Reason: reason}
	}
	return result, err
}

// WhyNotRendered returns what keeps a target from being rendered, as far as that is known without building it.
// folders are those that it reaches, which may be another session's.
func (s *Session) WhyNotRendered(t *target.Target, folders []*Folder) *diag.Diagnostic {
	if t.NotRendered != nil || t.Kind == target.Folder {
		return t.NotRendered
	}
	source := &target.Kustomization{}
	for _, own := range t.Sources {
		source = cmp.Or(own.Kustomization, source)
	}
	return target.ReasonOf(s.checkPrograms(folders, source))
}

// checkPrograms fails an app whose controller would not run a program that it needs.
// If only knit's options do not allow it, the app is not rendered.
func (s *Session) checkPrograms(folders []*Folder, source *target.Kustomization) error {
	var reason *diag.Diagnostic
	plugins := s.options.Plugins
	for _, f := range folders {
		if len(f.Config.HelmCharts)+len(f.Generators)+len(f.Transformers)+len(f.Validators) == 0 {
			continue
		}
		in := f.Inputs()
		switch {
		case in.Charts && source.NoCharts != "":
			return diag.Errorf(f.programPos(in), "this kustomization renders a chart, and %s", source.NoCharts)
		case in.Plugin && source.NoPlugins != "":
			return diag.Errorf(f.programPos(in), "this kustomization runs a plugin, and %s", source.NoPlugins)
		case reason != nil: // The first reason stands, but a later folder may still fail the app.
		case in.Charts && !s.Helm().Enabled:
			reason = s.Helm().Disabled(f.programPos(in))
		case in.Plugin && !plugins.Enabled:
			reason = diag.Errorf(f.programPos(in), "it runs a plugin, and plugins are not enabled").
				WithHelp("pass --enable-alpha-plugins, and --enable-exec for an exec function, if you trust it")
		}
	}
	if reason != nil && !s.shared.PassOver {
		return &target.NotRendered{Reason: reason}
	}
	return nil
}

// programPos returns the entry that is most likely to ask for a chart or a plugin.
func (f *Folder) programPos(in *Inputs) diag.Pos {
	if charts := f.Config.HelmCharts; in.Charts && len(charts) > 0 {
		return charts[0].At
	}
	if entries := slices.Concat(f.Generators, f.Transformers, f.Validators); len(entries) > 0 {
		return entries[0].At
	}
	return f.Config.HelmCharts[0].At
}

// unavailable returns the first of a build's errors, if all come of what this run may not fetch.
func unavailable(err error) *diag.Diagnostic {
	all := diag.All(err)
	for _, d := range all {
		if !isUnavailable(d) {
			return nil
		}
	}
	if len(all) == 0 {
		return nil
	}
	return all[0]
}

func isUnavailable(err error) bool {
	causes := []error{remote.ErrOffline, errNotFetched, helm.ErrNotRendered, errExecIsOff}
	return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}

func placedIfNowhere(err error, at diag.Pos) error {
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok && d.Pos.File == nil && at.File != nil {
		return d.WithPos(at)
	}
	return err
}

// made returns the objects of a source that is no kustomization.
func (s *Session) made(source target.Source) (*Result, error) {
	roots, err := source.Make(s.ctx)
	if err != nil {
		return nil, err
	}
	layer := &object.Layer{File: source.At.File}
	set := object.NewSet(layer, nil, nil)
	set.Begin(cmp.Or(source.Op, object.OpResource), source.At)
	for _, root := range roots {
		if err := set.AddRepeated(object.Object{Root: root}); err != nil {
			return nil, err
		}
	}
	return &Result{Objects: set.Objects(), All: set.Objects(), Layer: layer, final: true, workers: 1}, nil
}

// deploy runs a target's steps on the objects of its sources, as those would be printed.
func (s *Session) deploy(t *target.Target, parts []*Result) (*Result, error) {
	result := joined(parts)
	for _, chart := range t.Charts {
		if doubt := chart.Doubt(); doubt != nil {
			result.Warnings = append(result.Warnings, doubt)
		}
	}
	result.Target = t
	result.own = s.own
	result.printer = s.cache.printer.Load()
	set := object.NewSet(&object.Layer{File: t.Pos().File}, nil, result.Objects)
	set.Trace = s.shared.Trace
	set.Begin(object.OpRecord, t.Pos())
	slot := 0
	for _, part := range parts {
		for _, o := range part.Objects {
			root, err := part.Printed(o)
			if err != nil {
				return nil, diag.Note(err, "in %s", o.ID)
			}
			set.Put(slot, root)
			slot++
		}
	}
	run := &target.Run{Set: set}
	for _, step := range t.Steps {
		if err := cmp.Or(s.ctx.Err(), step(run)); err != nil {
			return nil, err
		}
	}
	if err := set.CheckDistinct(); err != nil {
		return nil, err
	}
	result.Objects = set.Objects()
	result.All = slices.Concat(result.Objects, result.All)
	result.Deployment = set.Layer
	result.Warnings = append(result.Warnings, run.Warnings...).Distinct()
	result.Findings = run.Findings
	return result, s.strictness(run.Warnings)
}

// joined returns the sum of several results. Its All has only the objects that are not printed.
func joined(parts []*Result) *Result {
	sum := &Result{References: &refs.Resolution{}, Layer: &object.Layer{}, Parts: parts, final: true, workers: 1}
	for _, part := range parts {
		sum.Objects = append(sum.Objects, part.Objects...)
		sum.Warnings = append(sum.Warnings, part.Warnings...)
		sum.Folders = append(sum.Folders, part.Folders...)
		sum.Root = cmp.Or(sum.Root, part.Root)
		sum.workers = max(sum.workers, part.workers)
		include := &object.Step{Op: object.OpInclude, Layer: sum.Layer, Seq: len(sum.Layer.Steps), Base: part.Layer}
		sum.Layer.Steps = append(sum.Layer.Steps, include)
		if part.Root == nil {
			continue
		}
		sum.References.References = append(sum.References.References, part.References.References...)
		for _, o := range part.All {
			if o.IsLocalConfig() {
				sum.All = append(sum.All, o)
			}
		}
	}
	if len(parts) == 1 {
		sum.Layer = parts[0].Layer
		sum.References = cmp.Or(parts[0].References, sum.References)
	}
	return sum
}
