package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/knit/knit/internal/diff"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/repo"
)

func newDiff() *cobra.Command {
	var flags buildFlags
	var format string
	var d differ
	cmd := &cobra.Command{
		Use:   "diff [DIR | DIR/...]...",
		Short: "Show what a change does to the output",
		Long: "Show what a change does to the output of the targets, by default of ./... from HEAD to the working tree.\n\n" +
			"The exit status is 0 for no change, 1 for a change and 2 for an error.",
		Annotations: compares(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkFormat(format, "text", "markdown", "json", "unified"); err != nil {
				return err
			}
			options, err := flags.options(cmd)
			if err != nil {
				return err
			}
			disk, err := load.Disk(".")
			if err != nil {
				return err
			}
			if d.Change, err = repo.Open(cmd.Context(), disk.Cwd(), d.old.name, d.new.name); err != nil {
				return err
			}
			defer d.Close()
			d.old.open(cmd, d.Before(), options)
			d.new.open(cmd, d.After(), options)
			r, err := d.run(cmd, orElse(args, everything))
			if err != nil {
				return err
			}
			return writeReport(cmd, r, format)
		},
	}
	cmd.Flags().StringVar(&d.old.name, "from", "HEAD", "the git `revision` before the change")
	cmd.Flags().StringVar(&d.new.name, "to", "", "the git `revision` after it (default the working tree)")
	cmd.Flags().StringVar(&format, "format", "text", "text, markdown, json or unified")
	cmd.Flags().BoolVar(&d.showSecrets, "show-secrets", false, "print the values of Secrets")
	flags.register(cmd)
	return cmd
}

func writeReport(cmd *cobra.Command, r *diff.Report, format string) (err error) {
	out, text := cmd.OutOrStdout(), ""
	switch format {
	case "markdown":
		text = r.Markdown()
	case "json":
		text, err = r.JSON()
	case "unified":
		text = r.Unified(palette(out))
	default:
		text = r.Text(palette(out))
	}
	if err == nil {
		_, err = io.WriteString(out, text)
	}
	switch {
	case err != nil:
		return err
	case len(r.Errors) > 0:
		return r.Errors
	case len(r.Targets) > 0:
		return exitStatus(1)
	}
	return nil
}
