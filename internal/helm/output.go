package helm

import (
	"bytes"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/plugin"
	"github.com/knit/knit/internal/tree"
)

// sourceMark starts each document that helm prints, and is followed by the path of its template.
const sourceMark = "---\n# Source: "

// renderedSuffix follows the path of a template, in the positions of what it printed.
const renderedSuffix = " (rendered)"

// A document is what one template printed, or a part of that.
type document struct {
	template string // from the chart's folder
	text     []byte
}

// splitOutput cuts helm's output at its marks.
func splitOutput(out []byte) []document {
	var documents []document
	for template := ""; ; {
		end := 0
		if !bytes.HasPrefix(out, []byte(sourceMark)) {
			end = bytes.Index(out, []byte("\n"+sourceMark)) + 1
			if end == 0 {
				return append(documents, document{template: template, text: out})
			}
		}
		documents = append(documents, document{template: template, text: out[:end:end]})
		var name []byte
		name, out, _ = bytes.Cut(out[end+len(sourceMark):], []byte("\n"))
		_, template, _ = strings.Cut(string(name), "/")
	}
}

// readRendered gives each object a position that names its template.
func readRendered(out []byte, chart string) ([]*tree.Node, error) {
	var all []*tree.Node
	for _, d := range splitOutput(out) {
		docs, err := plugin.ParseOutput(filepath.Join(chart, d.template)+renderedSuffix, d.text)
		if err != nil {
			return nil, err
		}
		all = append(all, docs...)
	}
	return object.Read(all)
}

// IsRenderedFile reports whether the path of a position is in what Render returned for the chart of some name.
func IsRenderedFile(path, chart string) bool {
	return strings.HasSuffix(path, renderedSuffix) && strings.HasPrefix(path, chart+string(filepath.Separator))
}

// showFailed passes on the broken YAML that --debug makes helm print, less any Secret.
func (r *Runner) showFailed(out []byte) {
	if r.debug == nil || len(out) == 0 {
		return
	}
	isSecret := regexp.MustCompile(`kind\W+Secret\b`)
	var shown []byte
	for _, d := range splitOutput(out) {
		if d.template != "" {
			shown = append(shown, sourceMark+d.template+"\n"...)
		}
		if isSecret.Match(d.text) {
			d.text = []byte("# (hidden: it holds a Secret)\n")
		}
		shown = append(shown, d.text...)
	}
	r.debugTurn.Lock()
	defer r.debugTurn.Unlock()
	_, _ = r.debug.Write(shown) // The build has failed already.
}

// HasInCRDFolder reports whether an object that Render returned is from the `crds` folder of the chart or a subchart.
func (c Chart) HasInCRDFolder(root *tree.Node) bool {
	if root.Pos.File == nil || root.Get("kind").Str() != "CustomResourceDefinition" {
		return false
	}
	path, err := filepath.Rel(c.String(), root.Pos.File.Path)
	folders := strings.Split(path, string(filepath.Separator))
	for len(folders) > 2 && folders[0] == "charts" {
		folders = folders[2:]
	}
	return err == nil && folders[0] == "crds"
}
