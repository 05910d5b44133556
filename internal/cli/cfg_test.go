package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnInterruptedCatLeavesNoFile(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	dir, cmd := t.TempDir(), newCfgCat()
	cmd.SetArgs([]string{"--dest", filepath.Join(dir, "all.yaml")})
	cmd.SetIn(strings.NewReader("kind: Pod\n"))
	cmd.SetOut(io.Discard)
	cmd.SetErr(io.Discard)
	err := cmd.ExecuteContext(ctx)
	if left, _ := os.ReadDir(dir); !errors.Is(err, context.Canceled) || len(left) > 0 {
		t.Errorf("got %v, and the files %v", err, left)
	}
}
