package secret

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/knit/knit/internal/diag"
)

var (
	// quoted matches a text in quotes, which may be escaped themselves. One group has what is between them.
	quoted = lazily(`^(?:"((?:[^"\\]|\\(?s:.))*)"|'((?:[^']|'')*)'|\\"(.*?)\\")`)
	// collection matches the start of a map or of a list of them, but not a password such as {noop}word.
	collection = lazily(`^(\[\]|\[?\{\s*($|[\\"'}]|[\w.-]+:))`)
	// blockHeader matches the rest of the line that opens a block of YAML.
	blockHeader = lazily(`^[|>][+\d-]*(\s+#.*)?$`)
	// trailer matches what ends a line without being part of its value.
	trailer = lazily(`( *[,;])?(\s+(#|//).*)?$`)
	// leadingSwitch matches one that other settings follow.
	leadingSwitch = lazily(`^(?i:true|false|null)[\s,;&}\]]`)
	// nextSetting matches where the next starts, after any of the characters that join settings on one line.
	nextSetting = lazily(`[;&,] ?[\w. -]+=| +(-|[\w.-]+=)`)
)

// assignedIn returns what a text gives to the keys whose names tell of a password, and whether it has such a name.
func assignedIn(text string) (found []password, hasName bool) {
	isNamed := false // the next `value` is a credential, as in a parameter or a JSON patch
	for a := range assignments(text) {
		isNamed = isNamed && !a.startsItem()
		switch {
		case a.key == "name":
			name, _, _ := strings.Cut(a.spell(a.value()), ",")
			isNamed = diag.NamesCredential(name)
		case a.key == "path":
			path, _, _ := strings.Cut(a.spell(a.value()), ",")
			isNamed = mayLeadToCredential(path)
			hasName = hasName || isArgumentPath(path)
		case diag.NamesCredential(a.key), a.key == "value" && isNamed:
			value := a.value()
			found = append(found, value)
			isNamed = value.start == value.end // It may be a map with a `value`.
			hasName = true
		case isNamed && a.line() == "":
			isNamed = false // Another map starts.
		}
		hasName = hasName || isNamed
	}
	return found, hasName
}

// An assignment is a key of YAML, JSON, an env file or `--set`, with where it and its value start in a text.
type assignment struct {
	text              string
	key               string
	operator          byte
	start, valueStart int
}

func isInKey(r rune) bool {
	return r < utf8.RuneSelf && isAlphanumeric(byte(r)) || strings.ContainsRune("_./-", r)
}

// assignments yields those of a text. A regular expression takes too long over a large dashboard.
func assignments(text string) iter.Seq[assignment] {
	return func(yield func(assignment) bool) {
		for i := range len(text) {
			if text[i] != ':' && text[i] != '=' {
				continue
			}
			head := strings.TrimRight(strings.TrimRight(text[:i], " \t"), `"'\`)
			start := len(strings.TrimRightFunc(head, isInKey))
			rest := text[i+1:]
			if strings.HasPrefix(text[i:], "=> ") {
				rest = rest[1:]
			}
			valueStart := len(text) - len(strings.TrimLeft(rest, " \t"))
			a := assignment{text: text, key: head[start:], operator: text[i], start: start, valueStart: valueStart}
			if a.key != "" && !yield(a) {
				return
			}
		}
	}
}

func (a assignment) spell(value password) string { return a.text[value.start:value.end] }

// startsItem reports whether the key is the first of an item in a list.
func (a assignment) startsItem() bool {
	before := strings.TrimRight(a.text[:a.start], " \t\r\n\"'{")
	return strings.HasSuffix(before, " -") || strings.HasSuffix(before, "\n-") || strings.HasSuffix(before, "},")
}

// head returns the start of the line, up to the key.
func (a assignment) head() string {
	return a.text[strings.LastIndexByte(a.text[:a.start], '\n')+1 : a.start]
}

// line returns the rest of the line, from the value on.
func (a assignment) line() string {
	line, _, _ := strings.Cut(a.text[a.valueStart:], "\n")
	return strings.TrimRight(line, " \t\r")
}

// value returns where the value is. It is empty for a map, and leaves out a comment only after what is no password.
func (a assignment) value() password {
	if inside, ok := quotedAt(a.text, a.valueStart); ok {
		return inside
	}
	line := a.line()
	switch {
	case blockHeader().MatchString(line):
		return a.block()
	case line == "":
		if below := a.block(); !strings.ContainsAny(a.spell(below), ": \n") {
			return below
		}
	case collection().MatchString(line):
		line = ""
	case leadingSwitch().MatchString(line):
		line = line[:len(leadingSwitch().FindString(line))-1]
	default:
		line = a.beforeNextSetting(line)
		if bare := line[:trailer().FindStringIndex(line)[0]]; !isCredential(bare) {
			line = bare
		}
	}
	return password{start: a.valueStart, end: a.valueStart + len(line)}
}

// beforeNextSetting cuts the value's line where the next setting starts. Any character may be part of a password,
// so it cuts only at one that also joins the key to the setting before it.
func (a assignment) beforeNextSetting(line string) string {
	head := a.head()
	before := strings.TrimRight(head, " \t\"'\\")
	if strings.Trim(before, " \t-") == "" {
		return line
	}
	joint := before[len(before)-1]
	switch {
	case a.operator == ':':
		isInBraces := strings.Contains(head, "{") && (joint == '{' || joint == ',')
		if end := strings.IndexAny(line, ",}"); isInBraces && end >= 0 && !strings.Contains(line[:end], "{") {
			return strings.TrimSpace(line[:end])
		}
		return line
	case joint == '?':
		joint = '&'
	case strings.IndexByte(";&,", joint) < 0:
		joint = head[len(head)-1]
	}
	for _, match := range nextSetting().FindAllStringIndex(line, -1) {
		if line[match[0]] == joint {
			return line[:match[0]]
		}
	}
	return line
}

// block returns the lines below that are indented past the key, without the space around them.
func (a assignment) block() password {
	head := a.head()
	indent := len(head) - len(strings.TrimLeft(head, " \t-"))
	_, below, _ := strings.Cut(a.text[a.valueStart:], "\n")
	size := 0
	for line := range strings.Lines(below) {
		if strings.TrimSpace(line) != "" && indentOf(line) <= indent {
			break
		}
		size += len(line)
	}
	block := strings.TrimSpace(below[:size])
	start := len(a.text) - len(below) + strings.Index(below, block)
	return password{start: start, end: start + len(block), isLiteral: true}
}

// quotedAt returns what is between the quotes that open at an offset, if any do.
func quotedAt(text string, offset int) (inside password, ok bool) {
	match := quoted().FindStringSubmatchIndex(text[offset:])
	for i := 2; i < len(match); i += 2 {
		if match[i] >= 0 {
			return password{start: offset + match[i], end: offset + match[i+1], isLiteral: true}, true
		}
	}
	return password{}, false
}
