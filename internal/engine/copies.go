package engine

import (
	"context"
	"errors"
	"os"
	"sync"

	"github.com/knit/knit/internal/diag"
	"github.com/knit/knit/internal/load"
	"github.com/knit/knit/internal/safefile"
)

// Copies are where plugins run whose files are not on disk as they should see them, as for an old revision.
// A plugin may read any file, and go on without one that is missing. So it gets a copy of the whole checkout,
// which is made once for each volume. The zero value knows no checkout, and copies only what a plugin names.
type Copies struct {
	// Top is the checkout's folder.
	Top string
	// Ignored returns the paths that git ignores. They can be huge, and are copied only where a plugin names them.
	Ignored func() []string

	mu    sync.Mutex
	roots map[*load.Volume]string
}

// prepare returns the copy of dir. named are the files and folders that must be there, by their paths.
func (c *Copies) prepare(ctx context.Context, dir load.Dir, named map[string]load.Entry, at diag.Pos) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	root, err := c.rootFor(ctx, dir)
	if err != nil {
		return "", err
	}
	for path, e := range named {
		if err := e.CopyTo(load.Below(root, path), at); err != nil {
			return "", err
		}
	}
	return load.Below(root, dir.Path), nil
}

func (c *Copies) rootFor(ctx context.Context, dir load.Dir) (string, error) {
	if root, ok := c.roots[dir.Volume]; ok {
		return root, nil
	}
	root, err := safefile.TempDir(ctx, "", "knit-plugin-")
	if err != nil {
		return "", err
	}
	if c.Top != "" {
		err = c.mirror(ctx, dir.Volume, root)
	}
	if err != nil {
		return "", errors.Join(err, os.RemoveAll(root))
	}
	if c.roots == nil {
		c.roots = map[*load.Volume]string{}
	}
	c.roots[dir.Volume] = root
	return root, nil
}

func (c *Copies) mirror(ctx context.Context, volume *load.Volume, root string) error {
	checkout, ok := volume.PartOf(c.Top)
	if !ok {
		return nil
	}
	ignored := map[string]bool{}
	for _, path := range c.Ignored() {
		ignored[path] = true
	}
	return checkout.Mirror(ctx, root, ignored)
}

// of returns the folder that a volume has been copied to, or "". c may be nil.
func (c *Copies) of(volume *load.Volume) string {
	if c == nil {
		return ""
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.roots[volume]
}

// Close removes the copies, once no plugin runs any more.
func (c *Copies) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var errs []error
	for _, root := range c.roots {
		errs = append(errs, os.RemoveAll(root))
	}
	return errors.Join(errs...)
}
