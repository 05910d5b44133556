package helm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/plugin"
	"github.com/knit/knit/internal/tree"
)

// A Request is one run of `helm template`.
type Request struct {
	At    diag.Pos // of the setting that asks for the chart
	Chart Chart

	// Without either name, helm calls the release `release-name`.
	ReleaseName, NameTemplate string
	Namespace                 string
	// KubeVersion and APIVersions each default to the runner's.
	KubeVersion string
	APIVersions []string

	// Values go over the chart's own, weakest first.
	Values []Values
	// Set and SetString are NAME=VALUE in the syntax of helm's options of those names, with any escapes.
	Set, SetString []string
	SetFile        []FileValue
	// HasSecrets says that some value is from a Secret or is a decoy, so debug mode must not show what was rendered.
	HasSecrets bool

	IncludeCRDs, SkipTests, SkipHooks, SkipSchemaValidation bool
	Debug, Devel                                            bool
	// ConfigHome is helm's configuration folder. The default is an empty one.
	ConfigHome string

	hasDecoys bool
}

// Values is a values file.
type Values struct {
	Text  []byte
	Shown string // what messages call it

	onDisk string // where helm finds the same bytes, if anywhere
	name   string // of the temporary file, if that matters
}

// A FileValue sets the value of a name to the content of a file, as `--set-file` does.
type FileValue struct {
	Name    string
	Content []byte
}

// Render returns the objects of a chart, as helm prints them: none is given a namespace.
// The position of each names its template.
func (r *Runner) Render(ctx context.Context, request Request) ([]*tree.Node, error) {
	if reason := r.Disabled(request.At); reason != nil {
		return nil, reason
	}
	if err := checkArgument(request.ReleaseName, request.At); err != nil {
		return nil, err
	}
	dependencies, err := r.missingDependencies(ctx, request.Chart, request.At)
	if err != nil {
		return nil, err
	}
	j, err := r.start(ctx, request.At)
	if err != nil {
		return nil, err
	}
	defer j.end()

	roots, err := j.template(ctx, &request, dependencies)
	// To ask for the version takes as long as to render a small chart, and one that helm has rendered needs no asking.
	if err != nil || !j.printedTemplates {
		err = cmp.Or(r.checkVersion(ctx, j), err)
	}
	if err != nil {
		return nil, err
	}
	return roots, nil
}

func (j *job) template(ctx context.Context, request *Request, dependencies []load.Entry) ([]*tree.Node, error) {
	dir, err := j.chartOnDisk(request.Chart, dependencies)
	if err != nil {
		return nil, err
	}
	values, err := j.valuesArguments(request)
	if err != nil {
		return nil, diag.Errorf(request.At, "the values cannot be handed to helm: %w", err)
	}
	apiVersions := request.APIVersions
	if len(apiVersions) == 0 {
		apiVersions = j.runner.APIVersions
	}
	debug := request.Debug || j.runner.Debug

	args := arguments{"template", cmp.Or(request.ReleaseName, "--generate-name"), dir}
	args.option("--namespace", request.Namespace)
	args.option("--name-template", request.NameTemplate)
	args = append(args, values...)
	for _, version := range apiVersions {
		args.option("--api-versions", version)
	}
	args.option("--kube-version", cmp.Or(request.KubeVersion, j.runner.KubeVersion))
	args.flag("--include-crds", request.IncludeCRDs)
	args.flag("--skip-tests", request.SkipTests)
	args.flag("--no-hooks", request.SkipHooks)
	args.flag(skipSchemaFlag, request.SkipSchemaValidation)
	args.flag("--debug", debug)
	args.flag("--devel", request.Devel)

	out, err := j.run(ctx, j.configuredIn(request.ConfigHome), args...)
	if lacksFlag(err, skipSchemaFlag) {
		// helm has it from 3.16 on. Most values pass the schema anyway.
		args = slices.DeleteFunc(args, func(arg string) bool { return arg == skipSchemaFlag })
		out, err = j.run(ctx, j.configuredIn(request.ConfigHome), args...)
	}
	if err != nil {
		if debug && !request.HasSecrets {
			j.runner.showFailed(out)
		}
		return nil, err
	}
	j.printedTemplates = bytes.Contains(out, []byte(sourceMark))
	roots, err := readRendered(out, request.Chart.String())
	return roots, diag.Note(err, "rendered for the chart at %s", request.At)
}

const skipSchemaFlag = "--skip-schema-validation"

// lacksFlag reports whether helm has failed because it does not know a flag.
func lacksFlag(err error, flag string) bool {
	failure, ok := errors.AsType[*diag.Diagnostic](err)
	return ok && slices.ContainsFunc(failure.Notes, func(note diag.Remark) bool {
		return strings.HasSuffix(note.Message, "unknown flag: "+flag)
	})
}

// valuesArguments writes the files that hold a request's values, and returns the options that name them.
func (j *job) valuesArguments(request *Request) (arguments, error) {
	var args arguments
	for i, values := range request.Values {
		path := values.onDisk
		if path == "" {
			path = filepath.Join(j.scratch, cmp.Or(values.name, fmt.Sprintf("values-%d.yaml", i)))
			if err := os.WriteFile(path, values.Text, 0o600); err != nil {
				return nil, err
			}
			j.copies = append(j.copies, path, cmp.Or(values.Shown, "the values"))
		}
		args.option("-f", plugin.CSVField(path))
	}
	for _, assignment := range request.Set {
		args.option("--set", assignment)
	}
	for _, assignment := range request.SetString {
		args.option("--set-string", assignment)
	}
	for i, file := range request.SetFile {
		path := filepath.Join(j.scratch, fmt.Sprintf("file-%d", i))
		if err := os.WriteFile(path, file.Content, 0o600); err != nil {
			return nil, err
		}
		args.option("--set-file", file.Name+"="+escapeValue(path))
	}
	return args, nil
}
