package diff

import (
	"slices"
	"strings"

	"github.com/knit/knit/internal/build"
	"github.com/knit/knit/internal/object"
	"github.com/knit/knit/internal/tree"
)

// minPiece is the length below which a match may be chance, and is not searched for.
const minPiece = 6

// withPieces returns the roots of a build's Secrets, and one more for each piece that a replacement
// has cut out of their values with `delimiter`, as a password is cut out of a URL. A search for whole
// values would miss it.
func withPieces(r *build.Result, roots []*tree.Node) []*tree.Node {
	if len(roots) == 0 {
		return nil
	}
	var values []string
	var pool string
	secrets := slices.Clip(roots)
	for _, o := range r.All {
		for rev := range o.History() {
			if rev.Step.Op != object.OpReplacements || rev.Prev == nil || !slices.ContainsFunc(rev.Step.Sources, mayBeSecret) {
				continue
			}
			if values == nil {
				values = object.SecretValues(secrets)
				pool = strings.Join(values, "\x00")
			}
			eachWritten(rev.Prev.Root, rev.Root, func(old string, n *tree.Node) {
				piece := pieceOf(pool, old, n.Text)
				if len(piece) < minPiece {
					// Where the piece lies cannot be told, as in a document in a string, which is printed anew.
					whole := slices.ContainsFunc(values, func(value string) bool { return strings.Contains(n.Text, value) })
					if whole || !slices.ContainsFunc(rev.Step.Sources, isSecretText) {
						return
					}
					piece = n.Text
				}
				data := tree.NewMap(n.Pos).With("piece", tree.NewString(piece, n.Pos))
				roots = append(roots, tree.NewMap(n.Pos).With("stringData", data))
			})
		}
	}
	return roots
}

// mayBeSecret reports whether a source is a Secret's, or in an object that a value may have been copied to.
func mayBeSecret(s object.Source) bool { return s.Object.IsSecret() || mayCopy(s.Object) }

func isSecretText(s object.Source) bool {
	return s.Object.IsSecret() && slices.Contains(s.Path, "stringData")
}

// eachWritten visits the strings that a replacement has written, with the text that stood there.
// It never moves an item of a list, so items are paired by index.
func eachWritten(old, now *tree.Node, visit func(old string, now *tree.Node)) {
	if old == now {
		return
	}
	if now.Is(tree.String) && now.Text != old.Str() {
		visit(old.Str(), now)
	}
	for _, f := range now.Entries() {
		eachWritten(old.Get(f.Key), f.Value, visit)
	}
	for i, item := range now.Elements() {
		var was *tree.Node
		if items := old.Elements(); i < len(items) {
			was = items[i]
		}
		eachWritten(was, item, visit)
	}
}

// pieceOf returns the stretch of text that it has in common with pool around the part in which it differs from old.
func pieceOf(pool, old, text string) string {
	if strings.Contains(pool, text) {
		return text
	}
	from, to := 0, len(text)
	for from < min(len(old), to) && old[from] == text[from] {
		from++
	}
	for end := len(old); from < min(end, to) && old[end-1] == text[to-1]; end-- {
		to--
	}
	at := strings.Index(pool, text[from:to])
	if at < 0 {
		return ""
	}
	// The piece may start or end as the placeholder did.
	for ; at > 0 && from > 0 && pool[at-1] == text[from-1]; at-- {
		from--
	}
	for to < len(text) && at+to-from < len(pool) && pool[at+to-from] == text[to] {
		to++
	}
	return text[from:to]
}
