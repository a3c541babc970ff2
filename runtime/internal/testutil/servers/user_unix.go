//go:build unix

package servers

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// dropPrivileges makes cmd run in dir, and as the user nobody if the test runs as root, because databases refuse
// to run as root.
func dropPrivileges(t testing.TB, cmd *exec.Cmd, dir string) *exec.Cmd {
	const nobody = 65534
	cmd.Dir = dir
	if os.Geteuid() == 0 {
		if err := os.Chown(dir, nobody, nobody); err != nil {
			t.Fatal(err)
		}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}
