package build

import (
	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/yaml"
)

// Draft returns k as the kustomization of the working directory, whatever is on disk there.
func (s *Session) Draft(file *diag.File, k *config.Kustomization) *Folder {
	return s.NewFolder(s.cwd, file, k)
}

// Substitute makes the session take text for a resource or a patch file that
// it has not read yet, so that a change can be built before it is written.
func (s *Session) Substitute(path string, text []byte) {
	// The build meets any error when it asks for the file.
	_, _ = s.files.Get(fileKey{s.cwd.Volume, path}, func() (*parsedFile, error) {
		docs, err := yaml.Parse(&diag.File{Path: s.cwd.Volume.Show(path), Text: text})
		return &parsedFile{docs, func() ([]*tree.Node, error) { return object.Read(docs) }}, err
	})
}

// Build builds the folder in its own session.
func (f *Folder) Build() (*Result, error) { return f.session.BuildFolder(f) }

// FirstDifference names the first object that two builds do not print alike, or returns "".
// Without metadata it overlooks the annotations that `buildMetadata` adds.
func (r *Result) FirstDifference(other *Result, metadata bool) string {
	view := Result{origins: metadata && r.origins, transformations: metadata && r.transformations}
	for i, o := range r.Objects {
		if i == len(other.Objects) {
			return o.String()
		}
		// What cannot be printed is nil, and so unlike what can.
		a, _ := view.Printed(o)
		b, _ := view.Printed(other.Objects[i])
		switch {
		case tree.Equal(a, b):
		case o.FromChart:
			return o.String() + " (its chart may make random values)"
		default:
			return o.String()
		}
	}
	if len(other.Objects) > len(r.Objects) {
		return other.Objects[len(r.Objects)].String()
	}
	return ""
}
