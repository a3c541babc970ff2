package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/spf13/cobra"
)

var defaultOpeners = map[string]string{"darwin": "open", "windows": "rundll32 url.dll,FileProtocolHandler"}

func newViewCommand() *cobra.Command {
	var flags fetchFlags
	cmd := &cobra.Command{
		Use:   "view URL",
		Short: "Open a page in a browser, as a crawler receives it",
		Long: `View fetches URL as a crawler would, saves it to a temporary file, prints the
file's name and opens it with $BROWSER or the system's default program. Scripts
are removed, so the browser shows only the content that a crawler can extract.`,
		Example:           "  spidergen view http://127.0.0.1:8700/live",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			page, fetchErr := flags.fetchPage(cmd, args[0])
			if page == nil {
				return fetchErr
			}
			sanitized, err := page.SanitizeHTML()
			if err != nil {
				return errors.Join(fetchErr, err)
			}
			// The file is not removed, because the opener may exit before the browser reads it.
			file, err := os.CreateTemp("", "spidergen-*.html")
			if err != nil {
				return err
			}
			_, err = file.Write(sanitized)
			if err := errors.Join(err, file.Close()); err != nil {
				return err
			}
			if _, err := fmt.Fprintln(cmd.OutOrStdout(), file.Name()); err != nil {
				return err
			}
			opener := cmp.Or(os.Getenv("BROWSER"), defaultOpeners[runtime.GOOS], "xdg-open")
			if err := openFileWith(cmd, opener, file.Name()); err != nil {
				return errors.Join(fetchErr, fmt.Errorf("%w; open the file manually, or set BROWSER", err))
			}
			return fetchErr
		},
	}
	flags.register(cmd)
	flags.registerRender(cmd)
	return cmd
}
