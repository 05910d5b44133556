package diag

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// What a message may show of a file
//
// Messages are mostly about files that are wrong, so the answer cannot come from
// a parser: a Secret's value may be misindented, under a misspelt key, or in a file
// that is not YAML at all. Nor can it come from looking for signs of a Secret, since
// the mistake may have erased them. So a value is hidden unless the text around it
// shows that it is something else, and a mistake seldom makes up such proof.
//
// The text is read as nested scopes, by indents and brackets, and each has a view.
// A file starts in the view of names: keys are shown, and one word after each key
// that is known to hold a name or a path. What is under any other key is hidden.
// A scope opens to the full view under a key that no Secret has, such as `spec`, or
// after a field that tells what it is for, such as `kind: Service` or `path: /spec`.
// Since an open scope may embed a Secret, the keys of a Secret's values still close it.

// A view is how much of a scope is shown.
type view uint8

const (
	nothing view = iota
	names
	everything
)

// The words that the rule knows, in lower case and with a space on each side.
const (
	listKeys = " resources bases components crds configurations generators transformers validators" +
		" patchesstrategicmerge envs files paths fieldpaths additionalvaluesfiles apiversions buildmetadata" +
		" orderfirst orderlast "
	nameKeys = listKeys + "apiversion kind metadata name namespace type immutable items nameprefix namesuffix" +
		" openapi labels fields includeselectors includetemplates configmapgenerator secretgenerator" +
		" generatoroptions behavior env options disablenamesuffixhash" +
		" patches patchesjson6902 patch $patch jsonop path op from target group version" +
		" allownamechange allowkindchange images imagetags newname newtag tagsuffix digest replicas count" +
		" replacements source targets select reject fieldpath create delimiter index vars objref fieldref" +
		" sortoptions order legacysortoptions helmglobals charthome confighome helmcharts repo releasename" +
		" valuesfile valuesmerge includecrds kubeversion fieldspecs namereference varreference "
	openKeys = " spec rules subjects roleref webhooks commonlabels commonannotations pairs labelselector" +
		" annotationselector "
	valueKeys   = " data stringdata binarydata literals sourcevalue valuesinline valueslocal "
	settingKeys = " env args command data substitute "
	openKinds   = " configmap service serviceaccount namespace pod persistentvolume persistentvolumeclaim" +
		" deployment statefulset daemonset job cronjob "
	fileTypes = " .cfg .conf .crt .env .ini .js .json .key .pem .properties .py .sh .sql .toml .txt .xml .yaml .yml "
)

// among reports whether a word is one of a list.
func among(words, word string) bool {
	for word != "" {
		// What is looked for follows a space, so the search starts after one.
		at := strings.Index(words[1:], word) + 1
		if at == 0 {
			break
		}
		end := at + len(word)
		if end == len(words) {
			break
		}
		if words[at-1] == ' ' && words[end] == ' ' {
			return true
		}
		words = words[at:]
	}
	return false
}

// A scope is a map or a list, as far as it has been read.
type scope struct {
	column      int      // twice the indent, and one more for a dash, which need not be indented under its key
	bracket     bool     // it ends with its bracket, or else with its line
	given, view view     // as it began, and as its fields have left it
	parent      string   // the key that it is under
	keys        []string // that it has had, of those in nameKeys
	configMap   bool     // so its `data` is shown, once
	valueLine   int32    // of its `value`, or 0

	key  string // that the next word is the value of
	next view   // for what comes next, on this line or under it
}

// An outliner reads the lines of a file in order.
type outliner struct {
	scopes  []scope
	suspect bool // no field opens a scope
	hidden  int  // where the text of the line above starts, if it is all hidden, and else 0

	number int32 // of the line at hand
	// hideFrom is the line of a `value` that the line at hand has shown to be a password, or 0.
	hideFrom int32
}

func newOutliner(suspect bool) *outliner {
	return &outliner{scopes: []scope{{column: -1, next: names}}, suspect: suspect}
}

// outline returns how many bytes may be shown of each line that is not shown whole.
func outline(f *File) map[int32]int {
	suspect := f.secrecy == suspected
	cuts := map[int32]int{}
	o := newOutliner(suspect)
	if path.Base(filepath.ToSlash(f.Path)) == ".knit.yaml" {
		o.top().next = everything // knit's own settings hold no Secret.
	}
	for n := range int32(f.Lines()) {
		line := f.Line(int(n + 1))
		if line == "---" || strings.HasPrefix(line, "--- ") {
			o = newOutliner(suspect)
			line = "   " + line[3:]
		}
		o.number = n + 1
		// In a string, a line break may be an escape.
		if size := o.line(strings.ReplaceAll(line, `\n`, "  ")); size < len(line) {
			cuts[n+1] = size
		}
		if holdsCredentials(line) {
			cuts[n+1] = 0
		}
		for ; 0 < o.hideFrom && o.hideFrom <= o.number; o.hideFrom++ {
			cuts[o.hideFrom] = 0
		}
		o.hideFrom = 0
	}
	return cuts
}

func (o *outliner) top() *scope { return &o.scopes[len(o.scopes)-1] }

func (o *outliner) push(column int, bracket bool, v view) {
	key := o.top().key
	o.scopes = append(o.scopes, scope{
		column:  column,
		bracket: bracket,
		given:   v,
		view:    v,
		parent:  key,
		key:     key,
		next:    v,
	})
}

// enter goes to the scope of what starts at a column. What lines up with
// nothing may belong to any scope that it has left.
func (o *outliner) enter(column int) {
	left := everything
	for o.top().column > column {
		left = min(left, o.top().next)
		o.scopes = o.scopes[:len(o.scopes)-1]
	}
	if s := o.top(); s.column == column {
		s.key = s.parent
		s.next = s.view
	} else {
		o.push(column, false, min(left, s.next))
	}
}

// line reads a line, and returns how much of it may be shown.
func (o *outliner) line(line string) int {
	rest := strings.TrimLeft(line, " \t")
	if rest == "" || rest[0] == '#' {
		return len(line) - len(rest)
	}
	start := strings.IndexFunc(line, unicode.IsLetter)
	if 0 < o.hidden && o.hidden <= start { // A stray character in its indent must not bring a line out.
		return literalKey(line, o.top().parent == "literals")
	}
	for strings.HasPrefix(rest, "- ") || rest == "-" {
		o.enter(2*(len(line)-len(rest)) + 1)
		rest = strings.TrimLeft(rest[1:], " \t")
	}
	o.enter(2 * (len(line) - len(rest)))
	if o.top().next == nothing {
		o.hidden = start
		return literalKey(line, o.top().parent == "literals")
	}
	depth := len(o.scopes)
	size, valued := o.tokens(line, rest)
	o.hidden = 0
	// The lines below go by their indents, and one that has its value has nothing under it.
	last := *o.top()
	if valued {
		last.key = ""
		last.next = min(last.next, last.view)
	}
	o.scopes = o.scopes[:depth]
	o.top().key = last.key
	o.top().next = last.next
	return size
}

// tokens reads the rest of a line. It returns how much of the line may be shown, and whether that ends in a value.
func (o *outliner) tokens(line, rest string) (size int, valued bool) {
	size = len(line) - len(rest)
	for {
		rest = strings.TrimLeft(rest, " \t\u00a0\"'\\|>+:")
		if rest == "" || rest == "-" {
			return len(line), valued
		}
		s := o.top()
		word := ""
		switch rest[0] {
		case '{', '[':
			o.push(s.column, true, s.next)
		case '}', ']':
			if s.bracket {
				o.scopes = o.scopes[:len(o.scopes)-1]
			}
		case ',':
			if s.bracket {
				s.key = s.parent
				s.next = s.view
			}
		case '#':
			if s.next != everything {
				return size, valued
			}
		default:
			word = strings.TrimRight(rest[:wordEnd(rest)], "]")
		}
		rest = rest[max(len(word), 1):]
		valued = word != ""
		key, isKey := strings.CutSuffix(word, ":")
		if after, quoted := strings.CutPrefix(strings.TrimLeft(rest, `\"'`), ":"); quoted && word != "" {
			rest = after
			isKey = true
		}
		if setting, _, _ := strings.Cut(word, "="); !isKey && s.next == everything && o.assignsCredential(setting, word, rest) {
			s.next = nothing
			return len(line) - len(rest) - len(word) + len(setting), false
		}
		switch {
		case isKey && o.key(strings.ToLower(key)):
			valued = false
			if s.next == nothing {
				return cutAfter(line, rest), false
			}
		case isKey, word != "" && !o.value(strings.ToLower(word)):
			s.next = nothing
			return max(size, literalKey(line, true)), false
		}
		size = len(line) - len(rest)
	}
}

// literalKey returns where the value starts if the line may be a literal and has the form KEY=VALUE, and else 0.
func literalKey(line string, mayBeLiteral bool) int {
	if !mayBeLiteral {
		return 0
	}
	key, value, _ := strings.Cut(line, "=")
	name := strings.TrimLeft(strings.TrimPrefix(key, "export "), `-"' `)
	hasValue := strings.Trim(value, `="' `) != "" // Base64 ends in `=`, and would pass for a key.
	if !isWord(name) || !hasValue {
		return 0
	}
	return len(key) + 1
}

// cutAfter returns where rest starts in line, unless it holds nothing to hide.
func cutAfter(line, rest string) int {
	if strings.Trim(rest, " |>+-{[") == "" {
		return len(line)
	}
	return len(line) - len(rest)
}

// key notes a key, and reports whether it may be shown.
func (o *outliner) key(key string) bool {
	s := o.top()
	known := among(nameKeys, key)
	repeated := slices.Contains(s.keys, key)
	if key == "op" || repeated && s.given == names { // A patch is for any object, and a repeat may start another.
		s.view = min(s.view, names)
		s.next = min(s.next, names)
		s.configMap = false
	}
	if known && !repeated {
		s.keys = append(s.keys, key)
	}
	s.key = key
	if key == "value" {
		s.valueLine = o.number
	}
	switch {
	case key == "data" && s.configMap:
		s.configMap = false
	case among(valueKeys, key), o.isCredential(key), repeated && o.hidden > 0 && s.next == names:
		s.next = nothing
	case s.next == everything, among(openKeys, key):
		s.next = everything
	case !known && !isNearNameKey(key):
		s.next = nothing
		return isWord(key)
	}
	return true
}

// isCredential reports whether a key, a name or a path is that of a password among
// settings: a chart's values, a container's `env` and options, a ConfigMap's `data` or Flux's variables.
func (o *outliner) isCredential(word string) bool {
	holdsSettings := func(s scope) bool { return among(settingKeys, s.parent) || HoldsChartValues(s.parent) }
	return slices.ContainsFunc(o.scopes, holdsSettings) && NamesCredential(word)
}

// assignsCredential reports whether a word of a file among settings starts NAME=VALUE or NAME = VALUE, for a password.
func (o *outliner) assignsCredential(name, word, rest string) bool {
	assigns := name != word || strings.HasPrefix(strings.TrimLeft(rest, " \t\"'"), "=")
	return assigns && o.isCredential(name)
}

// value notes a word of a value, and reports whether it may be shown.
func (o *outliner) value(word string) bool {
	s := o.top()
	key := s.key
	listed := s.key == s.parent
	name, _, assigns := strings.Cut(word, "=")
	literal := assigns && word[0] != '-' && !strings.ContainsAny(name, "[?{") // KEY=VALUE
	file := among(fileTypes, path.Ext(word))
	o.weigh(key, word)
	if s.next == everything {
		return !literal || !listed || file
	}
	s.key = ""
	switch {
	case file || literal:
		return file
	case key == "envs" || key == "files": // An entry of `literals` may have come here.
		return isWord(word) || strings.ContainsAny(word, "./")
	}
	return key != "" && (!listed || among(listKeys, key))
}

// weigh sets the view of a scope by a field that tells what the scope is for.
func (o *outliner) weigh(key, word string) {
	pointer, isPointer := strings.CutPrefix(word, "/")
	field, _, _ := strings.Cut(pointer, "/")
	patches := key == "path" && isPointer
	switch s := o.top(); {
	case key == "kind" && word == "secret", patches && among(valueKeys, field), patches && o.isCredential(word):
		s.view = min(s.view, names)
	case key == "name" && o.isCredential(word):
		s.view = min(s.view, names)
		o.hideFrom = s.valueLine
	case o.suspect:
	case key == "kind" && among(openKinds, word),
		key == "apiversion" && rulesOutSecrets(word),
		patches && (among(openKeys, field) || field == "metadata" && !strings.Contains(word, "last-applied")):
		s.view = everything
		s.configMap = word == "configmap"
	}
}

// rulesOutSecrets reports whether a document of an apiVersion can neither be a Secret nor make one.
// A Secret's API has no group, and the files of kustomize's own groups may generate one.
func rulesOutSecrets(apiVersion string) bool {
	isKustomize := strings.Contains(apiVersion, "kustomize") || strings.Contains(apiVersion, "config.k8s")
	return strings.Contains(apiVersion, "/") && !isKustomize
}

// isWord reports whether text has no digit and no symbol, as a key mostly has not and a secret mostly has.
func isWord(text string) bool {
	isOther := func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune("-_.", r) }
	return !strings.ContainsFunc(text, isOther)
}

// isNearNameKey reports whether a key is one letter away from a long one of nameKeys.
func isNearNameKey(key string) bool {
	for known := range strings.FieldsSeq(nameKeys) {
		isNearInLength := len(known)-1 <= len(key) && len(key) <= len(known)+1
		if len(known) > 5 && isNearInLength && levenshtein.ComputeDistance(key, known) == 1 {
			return true
		}
	}
	return false
}

// wordEnd returns the length of the first word of text. The braces of a variable, as in ${A:=1}, are part of it.
func wordEnd(text string) int {
	inVariable := false
	for i := range len(text) {
		switch c := text[i]; {
		case c == '{' && i > 0 && text[i-1] == '$':
			inVariable = true
		case c == '}' && inVariable:
			inVariable = false
		case strings.IndexByte(" \t,\"'\\{}", c) >= 0:
			return i
		}
	}
	return len(text)
}
