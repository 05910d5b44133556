package flux

// Once its templates are filled in, the operator completes a set's objects with the data of ConfigMaps and Secrets.
// Where only the cluster has that data, the object is left out: to print it empty would make its keys seem unset,
// where they are only unknown. All that git shows of it is then a premise, so that `diff` does not miss a change.

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/target"
	"github.com/knit/knit/internal/tree"
	"github.com/knit/knit/internal/yaml"
)

// A completion is what has been read, and left out, to complete the objects of a set.
type completion struct {
	cluster target.Cluster

	consulted []*object.Object
	secrets   []string
	premises  []target.Premise
	leftOut   []*tree.Node
	// unseen spells what git has of the originals that knit cannot read.
	unseen strings.Builder
}

// complete returns the objects with their copied data and their checksums.
func (c *completion) complete(roots []*tree.Node) ([]*tree.Node, error) {
	var kept []*tree.Node
	for _, root := range roots {
		filled, err := c.withData(root)
		switch {
		case err != nil:
			return nil, err
		case filled == nil:
			c.leftOut = append(c.leftOut, root)
		default:
			kept = append(kept, filled)
		}
	}
	completed := make([]*tree.Node, len(kept))
	for i, root := range kept {
		var err error
		completed[i], err = c.withChecksums(root, kept)
		if err != nil {
			return nil, err
		}
	}
	return completed, nil
}

// addTo tells the set's target what its objects depend on.
func (c *completion) addTo(t *target.Target) {
	t.Consulted = append(t.Consulted, c.consulted...)
	t.Secrets = append(t.Secrets, c.secrets...)
	t.Premises = append(t.Premises, c.premises...)
	t.Premises = append(t.Premises, target.Premise{
		Topic:     "copies",
		Value:     c.spellLeftOut(specOf(t.Object)),
		IfChanged: "it makes a ConfigMap or a Secret from data that git does not show, and that copy changes",
	})
	for _, root := range c.leftOut {
		const message = "this %s is left out, since git does not show the data that it copies"
		notice := diag.Noticef(root.Pos, "", message, root.Get("kind").Str())
		t.Notices = append(t.Notices, notice.WithHelp("give the root a stand-in for the original"))
	}
	t.Notices = t.Notices.Distinct()
}

func (c *completion) spellLeftOut(spec *tree.Node) string {
	if len(c.leftOut) == 0 {
		return ""
	}
	var each []string
	for _, root := range c.leftOut {
		each = append(each, setting(root))
	}
	slices.Sort(each)
	return strings.Join(each, "") + fieldsOf(spec, "commonMetadata") + c.unseen.String()
}

// original returns a ConfigMap or a Secret of the cluster, or nil if git lacks it.
func (c *completion) original(q target.Query) *object.Object {
	found := find(c.cluster, q)
	if found == nil {
		c.premises = append(c.premises, originPremises(c.cluster, q, false)...)
	} else {
		c.consulted = append(c.consulted, found)
	}
	return found
}

// originalAt is original for an annotation's NAMESPACE/NAME.
func (c *completion) originalAt(kind, place string, at diag.Pos) (*object.Object, error) {
	namespace, name, _ := strings.Cut(place, "/")
	if namespace == "" || name == "" || strings.Contains(name, "/") {
		return nil, diag.Errorf(at, "Flux Operator takes only NAMESPACE/NAME for the %s to read", kind)
	}
	return c.original(target.Query{Kind: kind, Namespace: namespace, Name: name}), nil
}

// withData fills an object that asks for another's data. It returns nil if git does not show that.
func (c *completion) withData(root *tree.Node) (*tree.Node, error) {
	kind := root.Get("kind").Str()
	if from := operatorAnnotation(root, "copyFrom"); from.Str() != "" && isDataKind(kind) {
		original, err := c.originalAt(kind, from.Text, from.Pos)
		if original == nil {
			return nil, err
		}
		c.consulted = append(c.consulted, originalsOf(c.cluster, original)...)
		root = withDataOf(root, original.Root)
	}
	if from := operatorAnnotation(root, "convertKubeConfigFrom"); from.Str() != "" && kind == "ConfigMap" {
		return c.withKubeConfig(root, from)
	}
	return root, nil
}

// originalsOf returns what an object is a copy of, back to the first. Only that one shows what is secret in the data.
func originalsOf(cluster target.Cluster, o *object.Object) (originals []*object.Object) {
	for {
		namespace, name, _ := strings.Cut(operatorAnnotation(o.Root, "copyFrom").Str(), "/")
		o = find(cluster, target.Query{Kind: o.Kind, Namespace: namespace, Name: name})
		if o == nil || slices.Contains(originals, o) {
			return originals
		}
		originals = append(originals, o)
	}
}

// isCopiedBySet reports whether a ResourceSet makes a ConfigMap or a Secret that no app prints, and so has left it out.
func (c *controller) isCopiedBySet(cluster target.Cluster, q target.Query) bool {
	asked := target.Query{Kind: q.Kind, Namespace: q.Namespace, Name: q.Name}
	sets := target.Query{Group: operatorGroup, Kind: "ResourceSet", Mentioned: true}
	for _, annotation := range [...]string{"copyFrom", "convertKubeConfigFrom"} {
		sets.Holds = operatorGroup + "/" + annotation
		for _, set := range cluster.Find(sets) {
			if c.madeBy(set, cluster)[asked] {
				return true
			}
		}
	}
	return false
}

// A filledSet is a ResourceSet and the settings of its providers.
type filledSet struct {
	set       *object.Object
	providers string
}

// madeBy returns the kind, the namespace and the name of all that a set makes. If it fails, its own target says so.
func (c *controller) madeBy(set *object.Object, cluster target.Cluster) map[target.Query]bool {
	s := resourceSet{object: set, cluster: cluster, target: &target.Target{}}
	_, _ = s.providers()
	made, _ := c.made.Get(filledSet{set: set, providers: s.target.Settings}, func() (map[target.Query]bool, error) {
		inputs, _ := s.inputs()
		roots, _ := expandSet(set, inputs)
		made := map[target.Query]bool{}
		for _, root := range roots {
			id := object.IDOf(root)
			made[target.Query{Kind: id.Kind, Namespace: id.Namespace, Name: id.Name}] = true
		}
		return made, nil
	})
	return made
}

func isDataKind(kind string) bool { return kind == "ConfigMap" || kind == "Secret" }

func withDataOf(root, original *tree.Node) *tree.Node {
	for _, field := range [...]string{"data", "binaryData", "stringData", "sops"} {
		root = root.With(field, original.Get(field))
	}
	return root.With("type", cmp.Or(root.Get("type"), original.Get("type")))
}

// withKubeConfig gives a ConfigMap what it lacks of the address and the certificate of a kubeconfig's first cluster.
func (c *completion) withKubeConfig(root, from *tree.Node) (*tree.Node, error) {
	place, key, _ := strings.Cut(from.Text, ":")
	secret, err := c.originalAt("Secret", place, from.Pos)
	if secret == nil {
		return nil, err
	}
	kubeConfig, found := lastDatum(secret, cmp.Or(key, "kubeconfig"))
	if !found && key == "" {
		kubeConfig, _ = lastDatum(secret, "value")
	}
	cluster := firstCluster(kubeConfig.text)
	certificate, err := base64.StdEncoding.DecodeString(cluster.Get("certificate-authority-data").Str())
	if address := cluster.Get("server").Str(); err != nil || address == "" || isEncrypted(address) {
		// It is encrypted, or is a stand-in that has only a name.
		c.unseen.WriteString(fieldsOf(secret.Root, "data", "stringData"))
		return nil, nil
	}
	supply := func(key, value string) {
		if root.Get("data", key) == nil {
			root = root.WithIn(tree.NewString(value, from.Pos), "data", key)
			c.secrets = append(c.secrets, value)
		}
	}
	supply("address", cluster.Get("server").Text)
	supply("ca.crt", string(certificate))
	return root, nil
}

func firstCluster(kubeConfig string) *tree.Node {
	docs, _ := yaml.Parse(&diag.File{Text: []byte(kubeConfig)}) // What does not parse has no cluster.
	return cmp.Or(cmp.Or(docs...).Get("clusters").Elements()...).Get("cluster")
}

// withChecksums writes a checksum beside each `checksumFrom` at or below n. own are the set's objects.
func (c *completion) withChecksums(n *tree.Node, own []*tree.Node) (*tree.Node, error) {
	if from := operatorAnnotation(n, "checksumFrom"); from.Str() != "" {
		sum, err := c.checksum(from, own)
		if err != nil {
			return nil, err
		}
		n = n.WithIn(tree.NewString(sum, from.Pos), "metadata", "annotations", operatorGroup+"/checksum")
	}
	return n.TryRewrite(func(_ string, child *tree.Node) (*tree.Node, error) { return c.withChecksums(child, own) })
}

// checksum changes when the operator's does. It is not that one, whose recipe is not documented.
func (c *completion) checksum(from *tree.Node, own []*tree.Node) (string, error) {
	hash := sha256.New()
	for reference := range strings.SplitSeq(from.Text, ",") {
		reference = strings.TrimSpace(reference)
		if reference == "" {
			continue
		}
		holder, err := c.holderOf(reference, from.Pos, own)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(hash, "%q\n%s", reference, spellData(holder))
	}
	sum := fmt.Sprintf("sha256:%x", hash.Sum(nil))
	c.secrets = append(c.secrets, sum) // A weak password could be found from it.
	return sum, nil
}

// holderOf returns what KIND/NAMESPACE/NAME names, or nil if git lacks it.
func (c *completion) holderOf(reference string, at diag.Pos, own []*tree.Node) (*object.Object, error) {
	kind, place, _ := strings.Cut(reference, "/")
	if !isDataKind(kind) {
		return nil, diag.Errorf(at, "`checksumFrom` takes ConfigMap/NAMESPACE/NAME or Secret/NAMESPACE/NAME")
	}
	for _, root := range own {
		if id := object.IDOf(root); id.Kind == kind && id.Namespace+"/"+id.Name == place {
			return &object.Object{Identity: &object.Identity{ID: id}, Root: root}, nil
		}
	}
	return c.originalAt(kind, place, at)
}

// spellData returns one text for all the ways to write the data of an object, which may be nil.
func spellData(o *object.Object) string {
	if o == nil {
		return ""
	}
	values := map[string]string{}
	for _, d := range dataOf(o) {
		values[d.key] = d.text
	}
	for _, f := range o.Root.Get("binaryData").Entries() {
		values[f.Key] = f.Value.Str()
	}
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(&text, "%q %q\n", key, values[key])
	}
	return text.String()
}
