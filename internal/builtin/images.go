package builtin

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/knit/knit/internal/config"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/schema"
	"github.com/knit/knit/internal/tree"
)

// images rewrites container images. Each entry acts on the result of the one before.
type images []config.Image

func (entries images) apply(s *object.Set, table schema.Table) error {
	var index imageIndex
	fieldsOf := table.Finder()
	for i, entry := range entries {
		step := s.Begin(object.OpImages, entry.At)
		step.Image, step.NewImage = entry.Name.Node(), entry.NewName.Node()
		var err error
		if i == 0 {
			index, err = indexImages(s, table)
		}
		if err == nil {
			err = applyImage(s, entry, index, fieldsOf)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// indexImages finds every image in one walk, so that an entry visits only the objects that it matches.
func indexImages(s *object.Set, table schema.Table) (imageIndex, error) {
	found := make([][]string, s.Slots())
	err := s.Update(table, func(slot int, o *object.Object, fieldsOf schema.Finder) (object.Change, error) {
		root, err := rewriteImages(o, fieldsOf(o.GVK), func(image *tree.Node) *tree.Node {
			found[slot] = append(found[slot], image.Text)
			return image
		})
		return object.Change{Root: root}, err
	})
	index := imageIndex{map[string][]int{}, map[string][]string{}}
	for slot, images := range found {
		for _, image := range images {
			index.add(image, slot)
		}
	}
	return index, err
}

// An imageIndex is the images that objects have.
type imageIndex struct {
	users  map[string][]int    // the slots that have each image
	byWord map[string][]string // the images under each word of theirs
}

func isWordBreak(r rune) bool { return r == '/' || r == ':' || r == '@' }

func (x imageIndex) add(image string, slot int) {
	if _, known := x.users[image]; !known {
		for word := range strings.FieldsFuncSeq(image, isWordBreak) {
			x.byWord[word] = append(x.byWord[word], image)
		}
	}
	x.users[image] = append(x.users[image], slot)
}

// near yields images, among them every one that an entry's name matches.
func (x imageIndex) near(name string) iter.Seq[string] {
	last := name[strings.LastIndexFunc(name, isWordBreak)+1:]
	if last == "" || isImagePattern(name) || strings.Contains(last, ".") {
		return maps.Keys(x.users)
	}
	return slices.Values(x.byWord[last])
}

func applyImage(s *object.Set, entry config.Image, index imageIndex, fieldsOf schema.Finder) error {
	matches := imageMatcher(entry.Name.Text)
	renamed := map[string]string{}
	var slots []int
	for image := range index.near(entry.Name.Text) {
		if matches(image) {
			renamed[image], slots = rewriteImage(entry, image), append(slots, index.users[image]...)
			index.users[image] = nil
		}
	}
	slices.Sort(slots)
	slots = slices.Compact(slots)
	s.Found(len(slots))
	at := entry.NewTag.At.Or(entry.Digest.At).Or(entry.NewName.At).Or(entry.At)
	for _, slot := range slots {
		o := s.At(slot)
		root, err := rewriteImages(o, fieldsOf(o.GVK), func(image *tree.Node) *tree.Node {
			text, ok := renamed[image.Text]
			if !ok {
				return image
			}
			index.add(text, slot)
			return image.WithString(text, at)
		})
		if err != nil {
			return s.Blame(o, err)
		}
		s.Put(slot, root)
	}
	return nil
}

// rewriteImages rewrites each image of an object once: those of any `containers`
// or `initContainers` list at any depth, and those that field specs lead to.
func rewriteImages(o *object.Object, fields []schema.Field, change func(*tree.Node) *tree.Node) (root *tree.Node, err error) {
	if o.Kind == "CustomResourceDefinition" {
		return o.Root, nil
	}
	// A custom resource may use these keys for something else.
	lenient := !schema.IsBuiltin(o.Group)
	written := map[*tree.Node]bool{}
	once := func(image *tree.Node) (*tree.Node, error) {
		switch {
		case image.IsNil(), !image.IsScalar() && lenient, written[image]:
			return image, nil
		case !image.IsScalar():
			return nil, scalarOnly(image)
		}
		changed := change(image)
		if changed != image {
			written[changed] = true
		}
		return changed, nil
	}
	if root, err = rewriteContainers(o.Root, "", once); err != nil {
		return nil, err
	}
	return walkAll(root, fields, schema.Walk{Lenient: lenient, Change: once})
}

// rewriteContainers changes the image of each container in n, which is the value of key.
func rewriteContainers(n *tree.Node, key string, change func(*tree.Node) (*tree.Node, error)) (*tree.Node, error) {
	isContainers := n.Kind == tree.List && (key == "containers" || key == "initContainers")
	return n.TryRewrite(func(key string, child *tree.Node) (_ *tree.Node, err error) {
		if child.IsScalar() {
			return child, nil
		}
		if child, err = rewriteContainers(child, key, change); err != nil || !isContainers {
			return child, err
		}
		image, err := change(child.Get("image"))
		return child.With("image", image), err
	})
}
