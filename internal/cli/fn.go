package cli

import (
	"github.com/spf13/cobra"

	"github.com/knit/knit/internal/diag"
)

// newFn tells those who come from kustomize what to do instead.
func newFn() *cobra.Command {
	fn := newGroup("fn", "Not supported", &cobra.Command{
		Use:                "run",
		Short:              "Not supported",
		DisableFlagParsing: true,
		RunE: func(*cobra.Command, []string) error {
			return diag.Errorf(diag.Pos{}, "`fn run` is not supported").
				WithHelp("list the function under `transformers` in a kustomization, and build with --enable-alpha-plugins")
		},
	})
	fn.Hidden = true
	return fn
}
