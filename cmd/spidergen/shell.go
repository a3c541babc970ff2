package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/peterh/liner"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/buildcache"
	"github.com/spidergen/spidergen/cmd/spidergen/internal/replayclient"
	"github.com/spidergen/spidergen/cmd/spidergen/internal/shell"
	"github.com/spidergen/spidergen/runtime/tool/humanize"
	"github.com/spidergen/spidergen/runtime/tool/replay"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

var shellFormats = []string{"html", "xml", "json", "jsonl", "csv"}

func newShellCommand() *cobra.Command {
	var (
		flags            replayFlags
		specFile, format string
	)
	cmd := &cobra.Command{
		Use:   "shell URL|FILE",
		Short: "Evaluate selectors and expressions on a page",
		Long: `Shell fetches a page or reads a file, and evaluates each line of its input.
A selector runs immediately, and an expression is compiled first. From a pipe,
the exit status is 1 if a line had an error.

` + strings.TrimSpace(shell.Help),
		Example: `  spidergen shell http://127.0.0.1:8700/catalogue/
  echo 'article h3 a::attr(href)' | spidergen shell saved.html
  spidergen shell --spec bookshop http://127.0.0.1:8700/books/salt-and-smoke`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			command, err := flags.newCommand(replay.ActionFetch)
			switch {
			case err != nil:
				return err
			case format != "" && !slices.Contains(shellFormats, format):
				return usage.Errorf("--parse is %q, expected one of %s", format, strings.Join(shellFormats, ", "))
			case specFile == "" && flags.params != nil:
				return usage.Errorf("-a requires --spec")
			}
			sh := &shell.Shell{Params: command.Params, Out: cmd.OutOrStdout(), Notes: cmd.ErrOrStderr()}
			if err := loadShellSample(cmd, sh, args[0], specFile, &flags.fetchFlags, command); err != nil {
				return err
			}
			sh.Format = cmp.Or(format, detectRecordFormat(sh.Sample.Response))
			if term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd())) {
				return runREPL(cmd, sh)
			}
			return evaluateStdin(cmd, sh)
		},
	}
	cmd.Flags().StringVar(&specFile, "spec", "",
		"fetch as `SPEC` does, and evaluate expressions with its params, lets, hooks and locale")
	cmd.Flags().StringVar(&format, "parse", "", "read the body in a `FORMAT`: "+strings.Join(shellFormats, ", "))
	flags.register(cmd)
	flags.registerRender(cmd)
	return cmd
}

// loadShellSample sets sh.Sample from source, which is a file or a URL. If specFile
// is set, its spider fetches the URL.
func loadShellSample(
	cmd *cobra.Command, sh *shell.Shell, source, specFile string, flags *fetchFlags, command replay.Command,
) error {
	isFileName := contentTypesByExtension[strings.ToLower(filepath.Ext(source))] != "" && !strings.Contains(source, "/")
	isFile := !strings.Contains(source, "://") && (exists(source) || isFileName)
	if specFile != "" {
		spider, err := loadSpider(specFile)
		if err != nil {
			return err
		}
		sh.SpecFile = spider.File
		if !isFile {
			target, err := parseTarget(replayclient.FindRoutes(spider), source, "", nil)
			if err != nil {
				return err
			}
			flags.applyRender(spider, &target)
			client, err := compileReplayClient(cmd, spider)
			if err != nil {
				return err
			}
			command.Targets = []replay.Target{target}
			result, err := executeReplayCommand(cmd, client, command)
			if err != nil {
				return err
			}
			sh.Sample = result.Recording.Samples[0]
			if sh.Sample.Response == nil {
				return fmt.Errorf("%s: %s", source, sh.Sample.Failure)
			}
			if sh.Sample.Failure != "" {
				cmd.PrintErrln(sh.Sample.Failure)
			} else if sh.Sample.Request.Render != nil {
				printDataRequests(cmd, result.DataRequests)
			}
			return nil
		}
	}
	response, err := readResponse(cmd, source, isFile, flags)
	if response == nil {
		return err
	}
	if err != nil { // an error page can be inspected too
		cmd.PrintErrln(err)
	}
	sh.Sample = &replay.Sample{Request: replay.Request{URL: response.URL}, Response: response}
	return nil
}

// contentTypesByExtension omits the charset, so that it is detected from the file's content.
var contentTypesByExtension = map[string]string{
	".html": "text/html", ".htm": "text/html",
	".xml": "application/xml", ".rss": "application/xml", ".atom": "application/xml",
	".json": "application/json", ".jsonl": "application/jsonl", ".ndjson": "application/jsonl",
	".csv": "text/csv", ".tsv": "text/csv",
}

func readResponse(cmd *cobra.Command, source string, isFile bool, flags *fetchFlags) (*replay.Response, error) {
	if isFile && flags.render {
		return nil, usage.Errorf("--render requires a URL, and %s is a file", source)
	}
	if isFile {
		body, err := os.ReadFile(source)
		if err != nil {
			return nil, err
		}
		return &replay.Response{
			URL: "http://file.invalid/" + url.PathEscape(filepath.Base(source)), Status: http.StatusOK, Body: body,
			Headers: map[string]string{"Content-Type": contentTypesByExtension[strings.ToLower(filepath.Ext(source))]},
		}, nil
	}
	page, err := flags.fetchPage(cmd, source)
	if page == nil {
		return nil, err
	}
	if flags.render && err == nil {
		printDataRequests(cmd, page.DataRequests)
	}
	return &replay.Response{
		URL: page.URL, Status: page.Status, Headers: replay.FlattenHeader(page.Header), Body: page.Body,
	}, err
}

// detectRecordFormat returns "csv" or "jsonl" if the Content-Type indicates one, and otherwise "".
func detectRecordFormat(response *replay.Response) string {
	switch contentType := response.Headers["Content-Type"]; {
	case strings.Contains(contentType, "csv"), strings.Contains(contentType, "tab-separated"):
		return "csv"
	case strings.Contains(contentType, "jsonl"), strings.Contains(contentType, "ndjson"):
		return "jsonl"
	}
	return ""
}

func isQuitCommand(line string) bool {
	return slices.Contains([]string{":quit", ":q", "quit", "exit"}, line)
}

// evaluateStdin evaluates each line as soon as it is read, so that another program can drive the shell.
func evaluateStdin(cmd *cobra.Command, sh *shell.Shell) error {
	lines := bufio.NewScanner(newTextReader(cmd.InOrStdin()))
	failedCount := 0
	for lines.Scan() {
		line := strings.TrimSpace(lines.Text())
		if isQuitCommand(line) {
			break
		}
		if line == "" {
			continue
		}
		if err := sh.Evaluate(line); err != nil {
			failedCount++
			cmd.PrintErrln(err)
		}
	}
	if failedCount > 0 {
		return fmt.Errorf("%s had an error", humanize.FormatCount(failedCount, "line"))
	}
	return lines.Err()
}

func runREPL(cmd *cobra.Command, sh *shell.Shell) error {
	editor := liner.NewLiner()
	defer func() { _ = editor.Close() }() // it only restores the terminal
	editor.SetCtrlCAborts(true)
	// Errors are ignored, since the shell works without its history.
	if cacheDir, err := buildcache.GetDir(); err == nil {
		file := filepath.Join(cacheDir, "shell_history")
		history, _ := os.ReadFile(file)
		_, _ = editor.ReadHistory(strings.NewReader(string(history)))
		defer func() {
			var history strings.Builder
			_, _ = editor.WriteHistory(&history)
			_ = os.MkdirAll(cacheDir, 0o777)
			_ = os.WriteFile(file, []byte(history.String()), 0o600)
		}()
	}
	sh.MaxMatches = 20
	response := sh.Sample.Response
	cmd.PrintErrf("%d, %s. Type a selector or an expression, or :help.\n",
		response.Status, humanize.FormatCount(len(response.Body), "byte"))
	for {
		line, err := editor.Prompt("> ")
		line = strings.TrimSpace(line)
		switch {
		case errors.Is(err, io.EOF) || isQuitCommand(line):
			return nil
		case err != nil && !errors.Is(err, liner.ErrPromptAborted):
			return err
		case line != "":
			editor.AppendHistory(line)
			if err := sh.Evaluate(line); err != nil {
				cmd.PrintErrln(err)
			}
		}
	}
}
