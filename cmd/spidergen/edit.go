package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
)

var defaultEditors = map[string]string{"windows": "notepad"}

func newEditCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "edit NAME",
		Short: "Open a spec in your editor, then check it",
		Long: `Edit opens a spec with $VISUAL or $EDITOR, and checks it when the editor exits.
For a shared file, whose name starts with _, it checks the spiders in its directory.`,
		Example: `  spidergen edit bookshop
  EDITOR="code --wait" spidergen edit specs/bookshop.yaml`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeSpecs,
		RunE: func(cmd *cobra.Command, args []string) error {
			path := resolveSpecPaths(args)[0]
			if info, err := os.Stat(path); err != nil || info.IsDir() {
				return fmt.Errorf("there is no spec %s; `spidergen list` lists the specs, and `spidergen new` creates one",
					args[0])
			}
			// An editor would parse a relative path that starts with - or + as an option.
			absolute, err := filepath.Abs(path)
			if err != nil {
				return err
			}
			editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), defaultEditors[runtime.GOOS], "vi")
			if err := openFileWith(cmd, editor, absolute); err != nil {
				return fmt.Errorf("%w; set VISUAL or EDITOR to select the editor", err)
			}
			if strings.HasPrefix(filepath.Base(path), "_") {
				path = filepath.Dir(path)
			}
			_, err = loadSpiders([]string{path})
			return printOnSuccess(cmd, err, "no errors in", path)
		},
	}
}

// openFileWith runs program on file. As in git, program may include arguments,
// which a shell parses. The shell never parses file.
func openFileWith(cmd *cobra.Command, program, file string) error {
	args := []string{"sh", "-c", program + ` "$@"`, "sh"}
	if _, err := exec.LookPath(program); err == nil {
		args = []string{program}
	} else if runtime.GOOS == "windows" {
		args = strings.Fields(program)
	}
	process := exec.Command(args[0], append(args[1:], file)...)
	process.Stdin, process.Stdout, process.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
	if err := process.Run(); err != nil {
		return fmt.Errorf("%s: %w", program, err)
	}
	return nil
}
