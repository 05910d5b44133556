package check

import (
	"github.com/knit/knit/internal/argocd"
	"github.com/knit/knit/internal/builtin"
	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/correction"
	"github.com/knit/knit/internal/engine"
	"github.com/knit/knit/internal/flux"
	"github.com/knit/knit/internal/plugin"
	"github.com/knit/knit/internal/refs"
	deploy "github.com/knit/knit/internal/target"
)

// The names of the rules. Users write them in comments and flags, so they never change.
const (
	buildFailed = deploy.RuleBuildFailed

	danglingReference = deploy.RuleDanglingReference
	missingKey        = "missing-key"
	missingPort       = "missing-port"
	staleName         = "stale-name"
	selectorMismatch  = "selector-mismatch"

	unmatchedTarget  = "unmatched-target"
	unmatchedImage   = "unmatched-image"
	idlePatch        = "idle-patch"
	unlistedManifest = "unlisted-manifest"

	labelInSelector      = "label-in-selector"
	componentReach       = "component-reach"
	unexpectedNamespace  = "unexpected-namespace"
	namespaceOverwritten = "namespace-overwritten"
	listReplaced         = "list-replaced"
	containersReordered  = "containers-reordered"
	replaceAbsent        = "replace-absent"
	imageWildcard        = "image-wildcard"
	envFileValue         = "env-file-value"
	unhashedMerge        = "unhashed-merge"
	oldBoolean           = "old-boolean"

	unknownField  = "unknown-field"
	wrongType     = "wrong-type"
	invalidObject = deploy.RuleInvalidObject
	unknownKind   = "unknown-kind"
	removedAPI    = "removed-api"
)

// A Rule is one kind of finding. To add one, write its function, give it a row in
// Rules, and describe it in docs/rules.md, where a test looks for its examples.
type Rule struct {
	Name, Summary string
	// find looks at one built target, and reports with target.add. They run in the order of the rows.
	// It is nil if another row's function reports the rule too, or the build or a controller does.
	find func(*target)
	// finish, if it is set, runs once all targets are built, for what no one of them can tell.
	finish func(*run)
	// local is set if the rule judges what is there, and never what is absent. Only those
	// report on a target that was built without its plugins or charts.
	local bool
}

// Rules returns every rule, those of the build's own warnings too.
func Rules() []Rule {
	return []Rule{
		{Name: buildFailed, Summary: "A target does not build"},
		{
			Name:    danglingReference,
			Summary: "A reference names an object that no target has",
			find:    (*target).checkReferences,
			finish:  (*run).finishReferences,
		},
		{Name: missingKey, Summary: "A reference names a key that its ConfigMap or Secret lacks"},
		{
			Name:    missingPort,
			Summary: "A route, a Service, a monitor or a probe names a port that is not there",
			find:    (*target).checkProbes,
		},
		{
			Name:    emptyGrant,
			Summary: "A slip in a role's group, resource or verb grants nothing",
			local:   true,
			find:    (*target).checkRoles,
		},
		{
			Name:    misspeltKey,
			Summary: "A well-known label or annotation is misspelt or misplaced",
			local:   true,
			find:    (*target).checkWellKnownKeys,
		},
		{
			Name:    misspeltGroup,
			Summary: "The API group of a custom resource is nearly a well-known one",
			local:   true,
			find:    (*target).checkAPIGroups,
		},
		{
			Name:    brokenConfig,
			Summary: "JSON or YAML in a ConfigMap does not parse",
			local:   true,
			find:    (*target).checkEmbedded,
		},
		{
			Name:    staleImage,
			Summary: "An entry of images changes containers, and leaves the same image in another field",
			local:   true,
			find:    (*target).checkStaleImages,
		},
		{
			Name:    staleName,
			Summary: "A value holds the name that an object had before it was renamed",
			find:    (*target).checkStaleNames,
		},
		{
			Name:    selectorMismatch,
			Summary: "A selector misses the pods that it seems meant for",
			find:    (*target).checkSelectors,
		},
		{Name: refs.RuleAmbiguous, Summary: "Several objects had the name in a reference"},
		{Name: refs.RuleOpenNamespace, Summary: "Only one side of a reference states a namespace"},
		{Name: refs.RuleOtherNamespace, Summary: "The object that a reference names is in another namespace"},
		{
			Name:    unmatchedTarget,
			Summary: "The target of a patch or a replacement matches no object",
			find:    (*target).checkSteps,
		},
		{Name: unmatchedImage, Summary: "An entry of images matches no image"},
		{Name: idlePatch, Summary: "A patch changes nothing"},
		{
			Name:    unlistedManifest,
			Summary: "No target reads a manifest that lies beside a kustomization",
			find:    (*target).weighStrays,
		},
		{
			Name:    unlistedFolder,
			Summary: "A kustomization lists the neighbours of a folder that nothing lists",
			find:    (*target).noteDeployedPaths,
			finish:  (*run).finishFolders,
		},
		{
			Name:    patchOverwritten,
			Summary: "A later step of the same kustomization undoes a patch",
			local:   true,
		},
		{
			Name:    patchTooWide,
			Summary: "A patch for one object has an empty target, and changes all",
			local:   true,
		},
		{
			Name:    labelInTemplate,
			Summary: "A label misses a custom workload's pod template, or creates one",
			local:   true,
		},
		{
			Name:    chartVersion,
			Summary: "The chart on disk is not of the entry's version",
			find:    (*target).checkChartVersions,
		},
		{
			Name:    unexpandedVar,
			Summary: "A var is used in a field that takes none",
			local:   true,
			find:    (*target).checkVars,
		},
		{
			Name:    argocd.RuleMissedGeneratePath,
			Summary: "An Application reads a file outside its manifest-generate-paths",
		},
		{Name: argocd.RuleExcludedObject, Summary: "An Application holds an object of a kind that Argo CD passes over"},
		{
			Name:    argocd.RuleProjectForbids,
			Summary: "An Application's project does not permit its repository, its destination or one of its objects",
			finish:  (*run).finishRefusals,
		},
		{
			Name:    argocd.RuleRepeatedApplication,
			Summary: "Two sets or files give an Application one name",
			finish:  (*run).finishRepeatedApps,
		},
		{Name: argocd.RuleRepeatedObject, Summary: "An Application holds one object twice"},
		{
			Name:    argocd.RuleUnknownParameter,
			Summary: "The template of an ApplicationSet uses a parameter that no generator gives",
		},
		{Name: argocd.RuleUnknownProject, Summary: "An Application names a project that the repository lacks"},
		{Name: builtin.RuleUnusedVar, Summary: "A var is never substituted"},
		{Name: labelInSelector, Summary: "A label reaches a selector of pods that do not get it"},
		{
			Name:    componentReach,
			Summary: "A component moves or renames the objects of the kustomization that includes it",
		},
		{Name: unexpectedNamespace, Summary: "An object gets a namespace that it cannot have, or keeps its chart's"},
		{
			Name:    namespaceOverwritten,
			Summary: "A namespace is overwritten in a reference to something outside the build",
		},
		{Name: listReplaced, Summary: "A merge patch replaces a list, which loses items or their fields"},
		{Name: containersReordered, Summary: "A merge patch changes which item of a list an index means"},
		{Name: replaceAbsent, Summary: "A JSON patch replaces a key that does not exist"},
		{Name: imageWildcard, Summary: "A dot in the name of an image entry matches another character", local: true},
		{
			Name:    envFileValue,
			Summary: "A line of an env file does not mean what it would in a shell",
			local:   true,
			find:    (*target).checkEnvFiles,
		},
		{Name: unhashedMerge, Summary: "A generator changes an object that gets no hash suffix"},
		{Name: oldBoolean, Summary: "An unquoted yes, no, on or off is printed as a string", local: true},
		{
			Name:    unknownField,
			Summary: "An object has a field that its kind lacks",
			local:   true,
		},
		{Name: wrongType, Summary: "A value is not of the type that its field takes", local: true},
		{
			Name:    invalidObject,
			Summary: "The API server rejects a value of an object, or the lack of one",
			local:   true,
			find:    (*target).checkValidity,
			finish:  (*run).finishValidity,
		},
		{
			Name:    missingNamespace,
			Summary: "A namespaced object has no namespace",
			finish:  (*run).finishNamespaces,
		},
		{
			Name:    duplicateObject,
			Summary: "Two apps, or two folders of one build, deploy one object",
			finish:  (*run).finishDuplicates,
		},
		{Name: unknownKind, Summary: "An apiVersion has no such kind", local: true},
		{Name: removedAPI, Summary: "Kubernetes has removed an apiVersion", local: true},
		{Name: flux.RuleDependencyCycle, Summary: "Flux's apps or releases wait for each other"},
		{Name: flux.RuleUndefinedVariable, Summary: "Flux has no value for a variable", finish: (*run).finishVariables},
		{Name: flux.RuleSubstitutedType, Summary: "Flux's substitution turns a string into a number, a boolean or null"},
		{Name: flux.RuleMissingDecryption, Summary: "A Flux Kustomization has an encrypted Secret, and does not decrypt"},
		{Name: config.RuleDeprecated, Summary: "A field of a kustomization has a successor", local: true},
		{
			Name:    correction.Rule,
			Summary: "kustomize builds something else than knit does",
			find:    (*target).checkMarks,
		},
		{
			Name:    config.RuleIgnoredField,
			Summary: "The configuration of a built-in, or a file of replacements, has an unknown field",
		},
		{Name: plugin.RuleFunctionResult, Summary: "A function reports a warning"},
		{Name: engine.RuleEmptyAnswer, Summary: "A transformer prints no object"},
		{
			Name:    plugin.RuleConfigTooLong,
			Summary: "The configuration of a legacy plugin does not fit in its environment",
		},
	}
}
