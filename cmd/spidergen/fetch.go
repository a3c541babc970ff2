package main

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/runtime/tool/fetchpage"
	"github.com/spidergen/spidergen/runtime/tool/usage"
	"github.com/spidergen/spidergen/runtime/weburl"
)

func newFetchCommand() *cobra.Command {
	var (
		headersOnly bool
		flags       fetchFlags
	)
	cmd := &cobra.Command{
		Use:   "fetch URL",
		Short: "Print a page as a crawler receives it",
		Long: `Fetch requests URL as a crawler would, with its headers, redirects, retries and
robots.txt, and prints the body: a document in UTF-8, anything else unchanged.
The body of an error page is printed too, with exit status 1.`,
		Example: `  spidergen fetch http://127.0.0.1:8700/catalogue/
  spidergen fetch --headers -s user_agent=Mozilla/5.0 http://127.0.0.1:8700/api/books`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			page, fetchErr := flags.fetchPage(cmd, args[0])
			if page == nil {
				return fetchErr
			}
			out := cmd.OutOrStdout()
			if !headersOnly {
				_, err := out.Write(page.DecodeBody())
				return errors.Join(fetchErr, err)
			}
			var lines strings.Builder
			_ = page.Header.Write(&lines) // a Builder does not fail
			_, err := fmt.Fprintf(out, "%d %s\n%s",
				page.Status, http.StatusText(page.Status), strings.ReplaceAll(lines.String(), "\r", ""))
			return errors.Join(fetchErr, err)
		},
	}
	cmd.Flags().BoolVar(&headersOnly, "headers", false, "print the status and the response headers instead of the body")
	flags.register(cmd)
	flags.registerRender(cmd)
	return cmd
}

// fetchFlags are the flags -s and --render of a command that fetches pages.
type fetchFlags struct {
	settings []string
	render   bool
}

func (f *fetchFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.settings, "set", "s", nil, "fetch with a setting, as `NAME=VALUE`")
}

func (f *fetchFlags) parseSettings() (map[string]string, error) {
	settings := map[string]string{}
	for _, assignment := range f.settings {
		name, text, err := usage.ParseAssignment(assignment)
		if err != nil {
			return nil, fmt.Errorf("-s: %w", err)
		}
		settings[strings.ToLower(name)] = text
	}
	return settings, nil
}

// fetchPage fetches urlArg, and prints the final URL after a redirect. For an
// HTTP error status, it returns both the page and an error.
func (f *fetchFlags) fetchPage(cmd *cobra.Command, urlArg string) (*fetchpage.Page, error) {
	url, err := parseURLArg(urlArg)
	if err != nil {
		return nil, err
	}
	settings, err := f.parseSettings()
	if err != nil {
		return nil, err
	}
	return sendRequest(cmd, fetchpage.Request{URL: url.String(), Render: f.render}, settings)
}

// sendRequest is fetchPage for a request whose URL is valid.
func sendRequest(cmd *cobra.Command, req fetchpage.Request, settings map[string]string) (*fetchpage.Page, error) {
	page, err := fetchpage.Send(cmd.Context(), req, settings)
	requestedURL := weburl.MustParse(req.URL).WithoutCredentials().WithoutFragment().String()
	if page != nil && strings.Split(page.URL, "#")[0] != requestedURL {
		cmd.PrintErrln("redirected to", page.URL)
	}
	switch {
	case errors.Is(err, fetchpage.ErrSettings):
		return nil, usage.Wrap(err)
	case err != nil:
		return page, fmt.Errorf("%s: %w", requestedURL, err)
	}
	return page, nil
}
