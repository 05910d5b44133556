package patch

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/knit/knit/internal/testkit"
	"github.com/knit/knit/internal/yaml"
)

// A patch changes its own copies in place. That must show neither in its result, nor in the trees that it was given.
func TestOperationsTogetherEqualOperationsInTurn(t *testing.T) {
	const start = "{a: {a: [1, {a: 2}], b: {}}, b: [[], {b: [3]}]}"
	testkit.Check(t, func(r *rapid.T) {
		path := func() string {
			return "/" + strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a", "b", "0", "1", "-"}), 1, 3).Draw(r, "keys"), "/")
		}
		root := parse(t, start)
		before, inTurn := string(yaml.AppendJSON(nil, root)), root
		var ops []Operation
		for range 60 {
			kind := rapid.SampledFrom([]string{"add", "add", "copy", "copy", "move", "remove", "replace"}).Draw(r, "op")
			op, err := ReadOperations(parse(t, fmt.Sprintf("[{op: %s, path: %s, from: %s, value: {a: [], b: {}}}]", kind, path(), path())))
			if err != nil {
				r.Fatal(err)
			}
			if next, err := ApplyJSON(inTurn, op); err == nil {
				inTurn, ops = next, append(ops, op...)
			}
		}
		want := string(yaml.AppendJSON(nil, inTurn))
		for range 2 { // The second run would see a change to the operations' values.
			together, err := ApplyJSON(root, ops)
			if err != nil {
				r.Fatal(err)
			}
			if got := string(yaml.AppendJSON(nil, together)); got != want {
				r.Fatalf("got %s, want %s", got, want)
			}
		}
		if after := string(yaml.AppendJSON(nil, root)); after != before {
			r.Fatalf("the input has become %s", after)
		}
	})
}
