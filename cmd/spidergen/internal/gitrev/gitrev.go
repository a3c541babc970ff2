// Package gitrev reads the files of a git revision, without changing the repository or its working tree.
package gitrev

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Checkout is a copy of a revision's files in a temporary directory.
type Checkout struct {
	// Dir corresponds to the process's working directory. It does not exist if the revision has no file there.
	Dir string

	tempDir, tree string
}

// Extract copies the files of revision from the repository that contains the working directory.
func Extract(revision string) (*Checkout, error) {
	location, err := runGit(".", nil, "rev-parse", "--show-toplevel", "--show-prefix")
	if _, hasRun := errors.AsType[*exec.ExitError](err); hasRun {
		return nil, fmt.Errorf("this directory is not in a usable git repository, so there is no revision: %w", err)
	} else if err != nil {
		return nil, err
	}
	root, prefix, _ := strings.Cut(location, "\n")
	tree, err := runGit(".", nil, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{tree}")
	if err != nil {
		return nil, fmt.Errorf("the repository has no revision %s: commit the specs, or fetch that revision", revision)
	}
	tempDir, err := os.MkdirTemp("", "spidergen-diff-*")
	if err != nil {
		return nil, err
	}
	filesDir := filepath.Join(tempDir, "files")
	checkout := &Checkout{Dir: filepath.Join(filesDir, prefix), tempDir: tempDir, tree: tree}
	// git archive would omit the files with the attribute export-ignore.
	environment := []string{"GIT_INDEX_FILE=" + filepath.Join(tempDir, "index"), "GIT_LFS_SKIP_SMUDGE=1"}
	_, err = runGit(root, environment, "read-tree", tree)
	if err == nil {
		_, err = runGit(root, environment, "checkout-index", "--all", "--prefix="+filepath.ToSlash(filesDir)+"/")
	}
	if err != nil {
		checkout.Remove()
		return nil, err
	}
	return checkout, nil
}

// HasChanged reports whether a tracked file at or under path differs from the revision.
func (c *Checkout) HasChanged(path string) bool {
	_, err := runGit(".", nil, "diff", "--quiet", c.tree, "--", path)
	return err != nil
}

// Remove deletes the copy.
func (c *Checkout) Remove() { _ = os.RemoveAll(c.tempDir) } // the system also removes temporary files

func runGit(dir string, environment []string, args ...string) (string, error) {
	var stderr bytes.Buffer
	git := exec.Command("git", args...)
	git.Dir, git.Env, git.Stderr = dir, append(os.Environ(), environment...), &stderr
	output, err := git.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(string(output)), nil
}
