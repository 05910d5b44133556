package localize

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/knit/knit/internal/builtin"
	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/edit"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/yaml"
)

const defaultChartHome = "charts"

// follower returns what copies the file in a field, or nil if the field names none. A route is the
// keys from a kustomization's top, or from a built-in's kind. They are lowered, as any case is read.
func (c *copier) follower(route string) func(config.String) (string, error) {
	switch route {
	case "/resources", "/bases", "/components":
		return c.resource
	case "/generators", "/transformers", "/validators":
		return c.plugin
	case "/crds", "/configurations", "/openapi/path", "/patches/path", "/patchesjson6902/path", "/replacements/path",
		"/configmapgenerator/env", "/configmapgenerator/envs", "/secretgenerator/env", "/secretgenerator/envs",
		"configmapgenerator/env", "configmapgenerator/envs", "secretgenerator/env", "secretgenerator/envs",
		"/helmcharts/valuesfile", "/helmcharts/additionalvaluesfiles", "/helmchartinflationgenerator/values",
		"helmchartinflationgenerator/valuesfile", "helmchartinflationgenerator/additionalvaluesfiles",
		"patchtransformer/path", "patchjson6902transformer/path", "replacementtransformer/replacements/path",
		"valueaddtransformer/targetfilepath":
		return c.file
	case "/configmapgenerator/files", "/secretgenerator/files", "configmapgenerator/files", "secretgenerator/files":
		return c.fileSource
	case "/patchesstrategicmerge", "patchstrategicmergetransformer/paths":
		return c.mergePatch
	case "/helmglobals/charthome", "/helmchartinflationgenerator/charthome", "helmchartinflationgenerator/charthome":
		return c.chartHome
	}
	return nil
}

// fileSource keeps the key of a generator's file, which comes from the file's name unless it is given.
func (c *copier) fileSource(source config.String) (string, error) {
	key, name, err := builtin.SplitFileSource(source)
	if err != nil {
		return "", err
	}
	text, err := c.file(name)
	if name.Text != source.Text || path.Base(text) != key {
		text = key + "=" + text
	}
	return text, err
}

// mergePatch follows an entry that is either a path or the patch itself.
func (c *copier) mergePatch(entry config.String) (string, error) {
	docs, err := yaml.ParseInline(entry.Text, entry.At)
	if strings.Contains(entry.Text, "\n") || err == nil && len(docs) > 0 && docs[0].Is(tree.Map) {
		return entry.Text, nil
	}
	return c.file(entry)
}

func (c *copier) plugin(entry config.String) (string, error) {
	e := c.entries[entry.Text]
	switch {
	case e.IsFolder():
		return "", diag.Errorf(entry.At, "a folder of plugin configurations cannot be localized").
			WithHelp("the files that they name are known only once it is built; list the configurations themselves")
	case e.Found.Volume == nil:
		text, err := c.rewrite(&diag.File{Text: []byte(entry.Text)}, entry.At, builtinKind)
		return string(text), err
	}
	to, err := c.placeFile(e.Found, entry.At)
	if err != nil {
		return "", err
	}
	return c.refer(to), c.copyRewritten(e.Found, to, entry.At, builtinKind)
}

// A kindOf gives the start of the routes in a document.
type kindOf func(doc *tree.Node) string

func kustomizationKind(*tree.Node) string { return "" }

func builtinKind(doc *tree.Node) string {
	if doc.Get("apiVersion").Str() != builtin.APIVersion {
		return "plugin"
	}
	return strings.ToLower(cmp.Or(doc.Get("kind").Str(), "plugin"))
}

// copyRewritten copies a file with its references, byte for byte if none of them changes.
func (c *copier) copyRewritten(found load.Entry, to string, at diag.Pos, kind kindOf) error {
	content, err := found.Read(at)
	if err != nil {
		return err
	}
	text := c.source.File // A kustomization's knows which lines messages must hide.
	if found.String() != text.Path {
		if text, err = yaml.NewFile(found.String(), content); err != nil {
			return err
		}
	}
	rewritten, err := c.rewrite(text, diag.Pos{}, kind)
	if err == nil && !bytes.Equal(rewritten, text.Text) {
		content, err = yaml.EncodeLike(content, rewritten)
	}
	return cmp.Or(err, c.add(to, file{content, found.Mode}, at))
}

// rewrite follows the references in a text, and returns it with the new paths.
// If the text is a string in another file, messages point at inline.
func (c *copier) rewrite(text *diag.File, inline diag.Pos, kind kindOf) ([]byte, error) {
	docs, err := yaml.ParseKustomization(text)
	docs = slices.DeleteFunc(docs, (*tree.Node).IsNil)
	want, errs := slices.Clone(docs), []error{err}
	for i, doc := range docs {
		want[i] = walk(doc, kind(doc), func(route string, n *tree.Node) *tree.Node {
			follow := c.follower(route)
			if follow == nil || n.Str() == "" {
				return n
			}
			changed, err := follow(config.String{Text: n.Text, At: inline.Or(n.Pos)})
			if errs = append(errs, err); changed == n.Text {
				return n
			}
			return &tree.Node{Kind: tree.String, Quoted: yaml.LooksTyped(changed), Text: changed, Pos: n.Pos}
		})
		if c.usesDefaultChartHome(doc, kind(doc)) {
			_, err := c.chartHome(config.String{Text: defaultChartHome, At: inline.Or(doc.Pos)})
			errs = append(errs, err)
		}
	}
	if err := diag.Join(errs...); err != nil || slices.Equal(want, docs) {
		return text.Text, err
	}
	rewritten, err := edit.Rewrite(text, want...)
	if err != nil {
		return nil, diag.Errorf(inline.Or(diag.Pos{File: text}), "the paths here cannot be changed without changing what the rest means").
			WithHelp("write it without anchors and aliases")
	}
	return rewritten, nil
}

func (c *copier) usesDefaultChartHome(doc *tree.Node, kind string) bool {
	if k := c.source.Config; kind == "" {
		return len(k.HelmCharts) > 0 && (k.HelmGlobals == nil || k.HelmGlobals.ChartHome.Text == "")
	}
	return strings.EqualFold(kind, builtin.ChartKind) && doc.Get("chartHome").Str() == ""
}

// walk returns n with each scalar replaced by what change returns. A list adds nothing to the route.
func walk(n *tree.Node, route string, change func(route string, scalar *tree.Node) *tree.Node) *tree.Node {
	if n.IsScalar() {
		return change(route, n)
	}
	return n.Rewrite(func(key string, child *tree.Node) *tree.Node {
		if n.Kind == tree.List {
			return walk(child, route, change)
		}
		return walk(child, route+"/"+strings.ToLower(key), change)
	})
}
