package target

// The rules of `check` that a controller's Target.Check reports too. Users write their names, so those never change.
const (
	RuleBuildFailed       = "build-failed"
	RuleDanglingReference = "dangling-reference"
	RuleInvalidObject     = "invalid-object"
)
