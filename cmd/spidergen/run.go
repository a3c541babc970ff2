package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/buildcache"
	"github.com/spidergen/spidergen/cmd/spidergen/internal/replayclient"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/spec"
)

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run SPEC [crawler flags]",
		Short: "Compile a spider and run it",
		Long: `Run compiles one spider, with the backends that its flags require, and runs it.
Every argument after SPEC is passed to the crawler: "spidergen run SPEC --help"
lists its flags. The executable is cached and shared with parse, record, shell
and test. generated/ is not changed.`,
		Example: `  spidergen run specs/bookshop.yaml
  spidergen run bookshop -O books.xlsx -s download_delay=0.5`,
		Args:                  cobra.MinimumNArgs(1),
		ValidArgsFunction:     completeSpecs,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			spider, err := loadSpider(args[0])
			if err != nil {
				return err
			}
			crawlerArgs := args[1:]
			program := replayclient.NewProgram(spider, newCompileNotifier(cmd, spider))
			program.ExtraBackends = findExtraBackends(spider, crawlerArgs)
			binary, err := buildcache.GetCrawler(program)
			if err != nil {
				return err
			}
			return buildcache.Exec(binary, crawlerArgs)
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w; the crawler's flags go after SPEC", err)
	})
	return cmd
}

func newCompileNotifier(cmd *cobra.Command, spider *spec.Spider) func() {
	return func() { cmd.PrintErrln("compiling", spider.Name) }
}

// findExtraBackends returns the backends that the spec does not name, and that crawlerArgs or the
// environment variables of its params may require. Any value can become an output through a param,
// so every value counts: an unused backend only makes the executable larger.
func findExtraBackends(spider *spec.Spider, crawlerArgs []string) []string {
	var backends, values []string
	for _, param := range spider.Params {
		if param.Env != "" {
			values = append(values, os.Getenv(param.Env))
		}
	}
	for _, arg := range crawlerArgs {
		name, value, _ := strings.Cut(arg, "=")
		values = append(values, arg, value)
		switch {
		case name == "--redis" || strings.Contains(strings.ToLower(arg), "redis_url"):
			backends = append(backends, "redis")
		case strings.HasPrefix(arg, "-o") || strings.HasPrefix(arg, "-O"):
			values = append(values, arg[2:])
		case name == "--arg" || name == "-a":
			_, paramValue, _ := strings.Cut(value, "=")
			values = append(values, paramValue)
		}
	}
	for _, value := range values {
		target := output.FromFlag(value, false)
		backends = append(backends, output.BackendsOf(target.To, target.Format)...)
	}
	backends = slices.DeleteFunc(backends, func(name string) bool { return slices.Contains(spider.Backends, name) })
	slices.Sort(backends)
	return slices.Compact(backends)
}
