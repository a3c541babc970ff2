//go:build !unix

package servers

import (
	"os/exec"
	"testing"
)

func dropPrivileges(_ testing.TB, cmd *exec.Cmd, dir string) *exec.Cmd {
	cmd.Dir = dir
	return cmd
}
