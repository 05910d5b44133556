package helm

// This file reads from a chart's text what it may ask of a cluster, and what it may add to one.

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/load"
)

// Questions are what charts ask of `.Capabilities.APIVersions`, beyond the built-in groups.
type Questions struct {
	// APIs are GROUP/VERSION or GROUP/VERSION/KIND, sorted.
	APIs []string
	// Open is set if they may ask for others, which their text does not spell out or is not at hand.
	Open bool
}

// IsEmpty reports whether nothing is asked.
func (q Questions) IsEmpty() bool { return len(q.APIs) == 0 && !q.Open }

// Plus returns the questions of both.
func (q Questions) Plus(more Questions) Questions {
	return Questions{APIs: Union(q.APIs, more.APIs), Open: q.Open || more.Open}
}

// Select returns those of some APIs that may be asked for.
func (q Questions) Select(apis []string) []string {
	if q.Open {
		return apis
	}
	return slices.DeleteFunc(slices.Clone(q.APIs), func(api string) bool {
		_, found := slices.BinarySearch(apis, api)
		return !found
	})
}

// Without returns those of some APIs that are not among others.
func Without(apis, others []string) []string {
	return slices.DeleteFunc(slices.Clone(apis), func(api string) bool { return slices.Contains(others, api) })
}

// ByVersion parts sorted APIs by their group and version, since a cluster that has a kind has those too.
func ByVersion(apis []string) [][]string {
	var parts [][]string
	last := ""
	for _, api := range apis {
		group, rest, _ := strings.Cut(api, "/")
		version, _, _ := strings.Cut(rest, "/")
		if own := group + "/" + version; own != last {
			parts = append(parts, nil)
			last = own
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], api)
	}
	return parts
}

// Union returns, sorted, all that is in any of the lists.
func Union(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

// QuestionsOf returns those of a chart. They are open if it has a dependency that is not in its folder.
func (r *Runner) QuestionsOf(c Chart) Questions {
	questions := r.questionsIn(c.folder())
	questions.Open = questions.Open || c.LacksDependencies()
	return questions
}

// LacksDependencies reports whether some have to be added to the chart before it is rendered.
func (c Chart) LacksDependencies() bool {
	listed, _ := c.dependencies(diag.Pos{}) // Render reports the fault.
	return c.Top.Volume != nil && len(listed) > 0 && len(c.notVendored(listed)) > 0
}

var (
	// customAPI matches a quoted one whose group has a dot.
	customAPI = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("[\"`]([a-z0-9-]+(?:\\.[a-z0-9-]+)+/v\\d\\w*(?:/\\w+)?)[\"`]")
	})
	// anyCustomAPI matches one that need not be quoted.
	anyCustomAPI = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("[\"'` ]([a-z0-9-]+(?:\\.[a-z0-9-]+)+/v\\d\\w*(?:/\\w+)?)(?:[\"'`\\s,}]|$)")
	})
	// askedAPI matches one in a question, whose quotes may be escaped.
	askedAPI = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`APIVersions\.Has\s+\\?"([a-z0-9-]+(?:\.[a-z0-9-]+)+/v\d\w*(?:/\w+)?)\\?"`)
	})
	literalQuestion = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`APIVersions\.Has\s+"|\bhas\s+"[^"]*"\s+[$.\w]*APIVersions`)
	})
)

// questionsIn returns those of a chart's folder or archive.
func (r *Runner) questionsIn(chart load.Entry) Questions {
	questions, _ := r.questions.Get(placeOf(chart), func() (Questions, error) {
		var q Questions
		var mentioned []string
		isRead := func(name string) bool {
			isProse := path.Ext(name) == ".md" || path.Base(name) == "Chart.yaml"
			return isTemplateOrValues(name) || !isProse && !strings.Contains("/"+name, "/crds/")
		}
		eachFile(chart, isRead, func(name string, text []byte) {
			// Any other file may be handed to `tpl`.
			if !isTemplateOrValues(name) && !bytes.Contains(text, []byte(capabilities)) {
				return
			}
			// A library's helper may be handed the API, under a name such as `apiVersions.has`.
			if bytes.Contains(text, []byte("APIVersions")) || bytes.Contains(text, []byte("apiVersions")) {
				q = q.Plus(questionsInTemplate(withoutComments(text)))
			}
			mentioned = append(mentioned, mentionedAPIs(text)...)
		})
		if q.Open {
			// What it asks for comes from a variable, and so may be written in any template or among the values.
			q.APIs = Union(q.APIs, mentioned)
		}
		return q, nil
	})
	return questions
}

const capabilities = "Capabilities.APIVersions"

func isTemplateOrValues(name string) bool {
	return strings.Contains("/"+name, "/templates/") || path.Base(name) == "values.yaml"
}

// QuestionsInValues returns those of the templates among some values, as YAML or JSON, which a chart may hand to `tpl`.
// Reports name the APIs and values may be secret, so only what stands in a question is taken for one.
func QuestionsInValues(text []byte) Questions {
	if !bytes.Contains(text, []byte(capabilities)) {
		return Questions{}
	}
	values := withoutComments(text)
	return Questions{APIs: Union(customAPIsIn(values, askedAPI())), Open: strings.Contains(values, capabilities)}
}

// withoutComments drops the lines that start with `#`. A template acts even in one, so those with an action stay.
func withoutComments(text []byte) string {
	var kept strings.Builder
	for line := range bytes.Lines(text) {
		if !bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) || bytes.Contains(line, []byte("{{")) {
			kept.Write(line)
		}
	}
	return kept.String()
}

// Questions returns those of the request's values.
func (r Request) Questions() Questions {
	questions := QuestionsInValues([]byte(strings.Join(slices.Concat(r.Set, r.SetString), "\n")))
	for _, values := range r.Values {
		questions = questions.Plus(QuestionsInValues(values.Text))
	}
	for _, file := range r.SetFile {
		questions = questions.Plus(QuestionsInValues(file.Content))
	}
	return questions
}

func mentionedAPIs(text []byte) []string {
	var apis []string
	for line := range bytes.Lines(text) {
		if !bytes.Contains(line, []byte("/v")) || bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) {
			continue
		}
		apis = append(apis, customAPIsIn(string(line), anyCustomAPI())...)
	}
	return apis
}

func customAPIsIn(text string, pattern *regexp.Regexp) []string {
	var apis []string
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		if !builtinGroups()[groupOf(match[1])] {
			apis = append(apis, match[1])
		}
	}
	return apis
}

func questionsInTemplate(text string) Questions {
	return Questions{
		APIs: customAPIsIn(text, customAPI()),
		Open: strings.Count(text, "APIVersions") > len(literalQuestion().FindAllString(text, -1)),
	}
}

func groupOf(api string) string {
	group, _, _ := strings.Cut(api, "/")
	return group
}

// groupsIn returns those of which a chart's folder or archive seems to hold a CustomResourceDefinition.
func (r *Runner) groupsIn(chart load.Entry) []string {
	groups, _ := r.groups.Get(placeOf(chart), func() ([]string, error) {
		var groups []string
		isManifest := func(name string) bool {
			return slices.Contains([]string{".yaml", ".yml", ".json", ".tpl"}, path.Ext(name))
		}
		eachFile(chart, isManifest, func(_ string, text []byte) { groups = append(groups, groupsInText(text)...) })
		return Union(groups), nil
	})
	return groups
}

// anyGroup stands for that of a definition whose text does not spell it out.
const anyGroup = "*"

// groupsInText may return too many, which costs a run of helm. One that it missed would hide an API from every chart.
func groupsInText(text []byte) []string {
	if !bytes.Contains(text, []byte(definitionKind)) {
		return nil
	}
	var groups []string
	for _, key := range [...]string{"group:", `"group":`} {
		for _, rest := range bytes.Split(text, []byte(key))[1:] {
			if end := bytes.IndexAny(rest, ",#\n"); end >= 0 {
				rest = rest[:end]
			}
			group := string(bytes.Trim(rest, " \t\r\"'}"))
			if strings.Contains(group, "{{") || strings.ContainsAny(group, "*&") {
				group = anyGroup
			}
			if group != "" {
				groups = append(groups, group)
			}
		}
	}
	if groups == nil {
		return []string{anyGroup}
	}
	return groups
}

// placeOf returns what identifies a folder or an archive. Its files do not change in a run.
func placeOf(chart load.Entry) load.Dir { return load.Dir{Volume: chart.Volume, Path: chart.Path} }

// eachFile visits the text of the files that pass a test, in packed subcharts too.
// What cannot be read is left for helm to report.
func eachFile(chart load.Entry, test func(name string) bool, visit func(name string, text []byte)) {
	_ = chart.Walk(diag.Pos{}, func(name string, e load.Entry, err error) error {
		isPacked := filepath.Ext(e.Path) == ".tgz"
		if err != nil || !e.Mode.IsRegular() || !isPacked && !test(filepath.ToSlash(name)) {
			return nil
		}
		text, _ := e.Read(diag.Pos{})
		if isPacked {
			eachPackedFile(bytes.NewReader(text), &io.LimitedReader{N: maxUnpacked}, test, visit)
		} else {
			visit(filepath.ToSlash(name), text)
		}
		return nil
	})
}

// maxUnpacked is helm's own limit on the size of a chart.
const maxUnpacked = 100 << 20

// eachPackedFile is eachFile for an archive. All that is unpacked of it is read through limit.
func eachPackedFile(packed io.Reader, limit *io.LimitedReader, test func(string) bool, visit func(string, []byte)) {
	unpacked, err := gzip.NewReader(packed)
	if err != nil {
		return
	}
	limit.R = unpacked
	archive := tar.NewReader(limit)
	var nested [][]byte
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		switch {
		case path.Ext(header.Name) == ".tgz":
			text, _ := io.ReadAll(archive)
			nested = append(nested, text)
		case test(header.Name):
			text, _ := io.ReadAll(archive)
			visit(header.Name, text)
		}
	}
	for _, text := range nested {
		eachPackedFile(bytes.NewReader(text), limit, test, visit)
	}
}
