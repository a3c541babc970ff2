package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/tool/schedule"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

// flags is the parsed command line of a crawler.
type flags struct {
	*pflag.FlagSet
	options  engine.Options
	schedule *schedule.Schedule // nil without --every

	statsPath, reportPath, metricsAddress string
	jsonLog, noLog, noProgress            bool
	dryRun, all, help, json               bool
}

func newFlags(isMultiSpider bool) *flags {
	f := &flags{
		FlagSet: pflag.NewFlagSet("", pflag.ContinueOnError),
		options: engine.Options{Params: map[string]string{}, Settings: map[string]string{}},
	}
	f.SortFlags = false
	f.SetOutput(io.Discard)
	if isMultiSpider {
		f.BoolVar(&f.all, "all", false, "run every spider")
	}
	f.FuncP("arg", "a", "set a param, as `name=value`", f.parseParam)
	f.FuncP("set", "s", "override a setting, as `NAME=value`", f.parseSetting)
	f.FuncP("overwrite-output", "O", "write the items to `FILE`, replacing it if the crawl succeeds",
		f.newOutputParser(true))
	f.FuncP("output", "o", "append the items to `FILE`", f.newOutputParser(false))
	f.Func("job", "store the crawl's state in `DIR`, so that the same command resumes it", f.newSettingParser("jobdir"))
	f.Func("redis", "run as one worker of a distributed crawl on the Redis at `URL`", f.newSettingParser("redis_url"))
	f.Func("state", "store what outlives a crawl in the database at `URL`", f.newSettingParser("state_url"))
	f.BoolVar(&f.options.NewState, "new-state", false, "start without a state, although the outputs have items")
	f.BoolVar(&f.options.AcceptDrop, "accept-drop", false, "accept that the site has fewer items than before")
	f.StringVar(&f.options.Crawl, "crawl", "", "with --redis: the `ID` of the crawl to start or join")
	f.BoolVar(&f.options.RetryFailed, "retry-failed", false, "with --job or --redis: retry the crawl's failed requests")
	f.Func("every", "repeat the crawl at an interval (1h) or on a cron `SCHEDULE`", func(text string) (err error) {
		f.schedule = new(schedule.Schedule)
		*f.schedule, err = schedule.Parse(text)
		return err
	})
	f.Int64Var(&f.options.Limit, "limit", 0, "stop after `N` items")
	f.BoolVar(&f.dryRun, "dry-run", false, "print the start requests without sending them")
	f.StringVar(&f.statsPath, "stats", "", "write the final statistics to `FILE` as JSON")
	f.StringVar(&f.reportPath, "report", "", "write a report of the crawl to `FILE`, as one HTML page")
	f.StringVar(&f.metricsAddress, "metrics", "",
		"serve Prometheus metrics at `ADDR`/metrics; the default host is 127.0.0.1")
	f.FuncP("loglevel", "L", "the minimum `LEVEL` to log: debug, info, warning, error or critical",
		f.newSettingParser("log_level"))
	f.Func("logfile", "append the log to `FILE` instead of stderr", f.newSettingParser("log_file"))
	f.Func("log-format", "the `FORMAT` of the log: text or json", f.parseLogFormat)
	f.BoolVar(&f.noProgress, "no-progress", false, "disable the progress display on a terminal")
	f.BoolVar(&f.noLog, "nolog", false, "log only the reason for a failure")
	f.BoolVar(&f.json, "json", false, "with history: print JSON")
	f.BoolVarP(&f.help, "help", "h", false, "show this help")
	return f
}

// parse parses args. Unlike pflag's, its errors omit the flag's value, which may be a secret.
func (f *flags) parse(args []string) error {
	err := f.Parse(args)
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("%s: %w", formatFlagName(invalid.GetFlag()), invalid.Unwrap())
	}
	if err == nil && f.Changed("limit") && f.options.Limit < 1 {
		return fmt.Errorf("--limit is %d, expected at least 1", f.options.Limit)
	}
	return err
}

func formatFlagName(flag *pflag.Flag) string {
	if flag.Shorthand != "" {
		return "-" + flag.Shorthand
	}
	return "--" + flag.Name
}

func (f *flags) parseParam(text string) error {
	name, value, err := usage.ParseAssignment(text)
	if err != nil {
		return err
	}
	f.options.Params[name] = value
	return nil
}

func (f *flags) parseSetting(text string) error {
	name, value, err := usage.ParseAssignment(text)
	if err != nil {
		return err
	}
	f.options.Settings[strings.ToLower(name)] = value
	return nil
}

func (f *flags) parseLogFormat(format string) error {
	f.jsonLog = strings.EqualFold(format, "json")
	if !f.jsonLog && !strings.EqualFold(format, "text") {
		return fmt.Errorf("unknown format %q: expected text or json", format)
	}
	return nil
}

// newSettingParser returns the parser of a flag that is a shorthand for `-s name=VALUE`.
func (f *flags) newSettingParser(name string) func(string) error {
	return func(value string) error {
		if value == "" {
			return errors.New("the value must not be empty")
		}
		f.options.Settings[name] = value
		return nil
	}
}

func (f *flags) newOutputParser(overwrite bool) func(string) error {
	return func(destination string) error {
		f.options.Outputs = append(f.options.Outputs, output.FromFlag(destination, overwrite))
		return nil
	}
}
