package repo

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/knit/knit/internal/child"
	"github.com/knit/knit/internal/diag"
)

// gitRecords runs git and returns what it prints, cut at each NUL. Only plumbing is run, which never writes the index.
func gitRecords(ctx context.Context, dir string, args ...string) ([]string, error) {
	out, err := child.RunGit(ctx, dir, args...)
	if failure, ok := errors.AsType[*child.GitError](err); ok {
		cause, advice := failure.Split()
		return nil, diag.Errorf(diag.Pos{}, "%s", cause).WithHelp("%s", advice)
	}
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), nil
}

// GitIgnored is the Ignorer of the disk. Outside a repository it skips nothing,
// nor in a folder that is itself ignored: the user has asked for that one by name.
func GitIgnored(ctx context.Context) Ignorer {
	return func(dir string) []string {
		paths, _ := gitRecords(ctx, dir, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
		for i, name := range paths {
			paths[i] = filepath.Join(dir, name)
		}
		return paths
	}
}

// A store reads the blobs of one repository or submodule through one git process, started on first use.
type store struct {
	ctx context.Context
	top string

	mu       sync.Mutex
	cmd      *exec.Cmd
	requests io.WriteCloser
	answers  *bufio.Reader
}

func (s *store) start() error {
	cmd := child.Git(s.ctx, s.top, "cat-file", "--batch=%(objecttype)", "--filters")
	requests, inErr := cmd.StdinPipe()
	answers, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	s.cmd, s.requests, s.answers = cmd, requests, bufio.NewReader(answers)
	return nil
}

// read returns a blob as a checkout would write it at path, with line ends converted
// and filters run. git gives only the size from before all that, so the end is found
// by asking next for an object that cannot exist.
func (s *store) read(id, path string) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cmd == nil {
		if err := s.start(); err != nil {
			return nil, err
		}
	}
	name, marker := filepath.ToSlash(strings.TrimPrefix(path, s.top)[1:]), rand.Text()
	_, err := fmt.Fprintf(s.requests, "%s %s\n%s\n", id, strings.ReplaceAll(name, "\n", "_"), marker)
	var answer []byte
	for end := []byte("\n" + marker + " missing\n"); err == nil; {
		var line []byte
		line, err = s.answers.ReadBytes('\n')
		answer = append(answer, line...)
		if whole, done := bytes.CutSuffix(answer, end); done {
			if content, ok := bytes.CutPrefix(whole, []byte("blob\n")); ok {
				return content, nil
			}
			break
		}
	}
	s.close()
	return nil, fmt.Errorf("git cannot check out the object %s", id)
}

func (s *store) close() {
	if s.cmd != nil {
		// All that was wanted of it has been read.
		_, _ = s.requests.Close(), s.cmd.Wait()
		s.cmd = nil
	}
}
