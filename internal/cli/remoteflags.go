package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/remote"
)

// remoteFlags are the flags for fetching. All the sessions of a command share
// one fetcher, so that they see a branch at the same commit.
type remoteFlags struct {
	offline bool
	fetcher *remote.Fetcher
}

func (f *remoteFlags) register(flags *pflag.FlagSet) {
	flags.BoolVar(&f.offline, "offline", false, "take remote bases only from the cache, and pull no chart (or set KNIT_OFFLINE=1)")
}

func (f *remoteFlags) settings(cmd *cobra.Command) remote.Options {
	return remote.Options{
		CacheDir: cacheDir(),
		Offline:  f.offline || envIsOn("KNIT_OFFLINE"),
		Progress: func(url string, cached bool) { startFetch(cmd.ErrOrStderr(), url, cached) },
	}
}

func (f *remoteFlags) shared(cmd *cobra.Command) *remote.Fetcher {
	if f.fetcher == nil {
		settings := f.settings(cmd)
		settings.Progress = func(url string, cached bool) {
			startFetch(cmd.ErrOrStderr(), url, cached)
			// A command that is stuck in a write never returns from Ctrl-C, and is ended when patience is over.
			context.AfterFunc(cmd.Context(), func() { time.AfterFunc(patience/2, func() { _ = f.fetcher.Close() }) })
		}
		f.fetcher = remote.New(cmd.Context(), settings)
		// This runs as the command returns, with or without an error.
		cobra.OnFinalize(func() {
			if err := f.fetcher.Close(); err != nil {
				report(cmd.ErrOrStderr(), diag.List{diag.Noticef(diag.Pos{}, "", "a temporary clone is left behind: %v", err)})
			}
		})
	}
	return f.fetcher
}

// cacheDir returns the folder that keeps commits, or "" for none.
func cacheDir() string {
	switch dir := os.Getenv("KNIT_CACHE"); dir {
	case "off":
		return ""
	case "":
		if dir, err := os.UserCacheDir(); err == nil {
			return filepath.Join(dir, "knit")
		}
		return ""
	default:
		return dir
	}
}

func startFetch(stderr io.Writer, url string, cached bool) {
	// From here on there are clones to remove, so `knit build | head` must get an error and not a fatal signal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if !cached && isTerminal(stderr) {
		fmt.Fprintln(stderr, palette(stderr).Paint(diag.Faint, "fetching "+diag.Printable(url)))
	}
}
