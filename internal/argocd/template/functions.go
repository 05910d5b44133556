package template

import (
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"

	sprig "github.com/go-task/slim-sprig/v3"
	"github.com/huandu/xstrings"

	"github.com/knit/knit/internal/diag"
)

// fromSprig are the functions of slim-sprig that depend on their arguments alone.
// They are listed so that a new version cannot bring in one that reads the machine.
const fromSprig = `add add1 adler32sum all any append atoi b32dec b32enc b64dec b64enc base biggest cat ceil chunk clean
	coalesce compact concat contains deepEqual default dict dig dir div duration empty ext fail first float64 floor
	fromJson get has hasKey hasPrefix hasSuffix hello indent initial int int64 isAbs join kindIs kindOf last list lower
	max maxf min minf mod mul mustAppend mustChunk mustCompact mustFirst mustFromJson mustHas mustInitial mustLast
	mustPrepend mustRegexFind mustRegexFindAll mustRegexMatch mustRegexReplaceAll mustRegexReplaceAllLiteral
	mustRegexSplit mustRest mustReverse mustSlice mustToJson mustToPrettyJson mustToRawJson mustUniq mustWithout nindent
	omit pick pluck plural prepend quote regexFind regexFindAll regexMatch regexQuoteMeta regexReplaceAll
	regexReplaceAllLiteral regexSplit repeat replace rest reverse round seq set sha1sum sha256sum slice sortAlpha split
	splitList splitn squote sub substr ternary title toDecimal toJson toPrettyJson toRawJson toString toStrings trim
	trimAll trimPrefix trimSuffix trimall trunc tuple typeIs typeIsLike typeOf uniq unset until untilStep upper urlJoin
	urlParse without`

// The functions that Argo CD has and knit has not.
const (
	randomFunctions = `bcrypt encryptAES genCA genCAWithKey genPrivateKey genSelfSignedCert genSelfSignedCertWithKey
		genSignedCert genSignedCertWithKey htpasswd randAlpha randAlphaNum randAscii randBytes randInt randNumeric
		shuffle uuidv4`
	clockFunctions = `ago date dateInZone dateModify date_in_zone date_modify durationRound htmlDate htmlDateInZone
		mustDateModify mustToDate must_date_modify now toDate unixEpoch`
	otherFunctions = `abbrev abbrevboth add1f addf buildCustomCert decryptAES derivePassword divf initials mulf
		subf swapcase untitle wrap wrapWith`
)

// whyLacking says why a function of Argo CD's cannot be called here. It is empty for any other name.
func whyLacking(name string) string {
	switch {
	case slices.Contains(strings.Fields(randomFunctions), name):
		return "whose result is random"
	case slices.Contains(strings.Fields(clockFunctions), name):
		return "whose result depends on the clock or the time zone"
	case slices.Contains(strings.Fields(otherFunctions), name):
		return "which knit lacks"
	}
	return ""
}

// isOperator reports whether a function is one of text/template's own that make no new value.
func isOperator(name string) bool {
	return slices.Contains(strings.Fields("and call eq ge gt index le len lt ne not or"), name)
}

func (d dialect) lacks(function string) bool { return d.has != nil && !d.has(function) }

func (d dialect) noSuchFunction(name string, at diag.Pos) error {
	known := slices.DeleteFunc(slices.Sorted(maps.Keys(functionTable())), d.lacks)
	return diag.Errorf(at, "%s's templates have no function %s", d.owner, at.Quote(name)).Suggest(name, known)
}

var slimSprig = sync.OnceValue(sprig.GenericFuncMap)

// functionTable has all else that a template may call.
var functionTable = sync.OnceValue(func() template.FuncMap {
	all := slimSprig()
	table := template.FuncMap{
		// text/template's own are given again, so that they are guarded too.
		"print":    fmt.Sprint,
		"printf":   fmt.Sprintf,
		"println":  fmt.Sprintln,
		"html":     template.HTMLEscaper,
		"js":       template.JSEscaper,
		"urlquery": template.URLQueryEscaper,

		// Argo CD runs on Linux.
		"osBase":  all["base"],
		"osClean": all["clean"],
		"osDir":   all["dir"],
		"osExt":   all["ext"],
		"osIsAbs": all["isAbs"],

		"camelcase":          xstrings.ToPascalCase,
		"kebabcase":          xstrings.ToKebabCase,
		"snakecase":          xstrings.ToSnakeCase,
		"nospace":            func(text string) string { return strings.Join(strings.Fields(text), "") },
		"semver":             parseVersion,
		"semverCompare":      semverCompare,
		"sha512sum":          sha512sum,
		"push":               all["append"],
		"mustPush":           all["mustAppend"],
		"keys":               sortedKeys,
		"values":             sortedValues,
		"deepCopy":           deepCopy,
		"mustDeepCopy":       deepCopy,
		"merge":              mergeMaps(false),
		"mustMerge":          mergeMaps(false),
		"mergeOverwrite":     mergeMaps(true),
		"mustMergeOverwrite": mergeMaps(true),

		"normalize":     Normalize,
		"slugify":       slugify,
		"toYaml":        toYAML,
		"fromYaml":      fromYAML[map[string]any],
		"fromYamlArray": fromYAML[[]any],
	}
	for name := range strings.FieldsSeq(fromSprig) {
		table[name] = all[name]
	}
	return table
})

func sha512sum(text string) string {
	sum := sha512.Sum512([]byte(text))
	return hex.EncodeToString(sum[:])
}

// Normalize returns a name as Kubernetes would take it, by Argo CD's rule.
func Normalize(name string) string {
	const maxName = 253
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '.' {
			return r
		}
		return '-'
	}, strings.ToLower(name))
	return strings.Trim(name[:min(len(name), maxName)], "-.")
}

var separators = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[-.]+`) })

// slugify takes `[MAX [WHOLE_WORDS]] NAME`.
func slugify(args ...any) (string, error) {
	limit := 50
	wholeWords := true
	name := ""
	for i, arg := range args {
		ok := true
		switch i {
		case len(args) - 1:
			name, ok = arg.(string)
		case 0:
			limit, ok = arg.(int)
		case 1:
			wholeWords, ok = arg.(bool)
		}
		if !ok || limit < 0 {
			return "", errors.New("its arguments are [LENGTH [true|false]] NAME")
		}
	}
	name = Normalize(name)
	if !wholeWords {
		name = name[:min(len(name), limit)]
	}
	name = strings.Trim(separators().ReplaceAllString(name, "-"), "-")
	if limit == 0 || len(name) <= limit {
		return name, nil
	}
	if end := strings.LastIndex(name[:limit+1], "-"); end >= 0 {
		return name[:end], nil
	}
	return name[:limit], nil
}
