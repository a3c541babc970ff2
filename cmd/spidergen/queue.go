package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/runtime/tool/humanize"
	"github.com/spidergen/spidergen/runtime/tool/queueadmin"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

// queueFlags identify a crawl. They override the spec.
type queueFlags struct {
	queueadmin.Options
	job, redis string
	params     []string
}

// openQueue opens the crawl's queue. It consumes args[0] as the spec, unless
// that is a seed, or is not a file and the flags already identify the crawl.
func (flags *queueFlags) openQueue(
	ctx context.Context, args []string,
) (queue queueadmin.Queue, remainingArgs []string, err error) {
	flags.Params, err = parseAssignments("-a", flags.params)
	if err != nil {
		return nil, nil, err
	}
	isSeed := len(args) == 0 || strings.Contains(args[0], "://") || strings.HasPrefix(args[0], "{")
	if !isSeed && (flags.job+flags.Spider+flags.Key == "" || isFile(resolveSpecPaths(args[:1])[0])) {
		if err := flags.applySpec(args[0]); err != nil {
			return nil, nil, err
		}
		args = args[1:]
	}
	if (flags.job == "") == (flags.redis == "") {
		return nil, nil, usage.Errorf("expected exactly one of --job and --redis, to locate the crawl's state")
	}
	if flags.redis != "" && (!strings.Contains(flags.redis, "://") || flags.Spider == "" && flags.Key == "") {
		return nil, nil, usage.Errorf("--redis requires a URL, such as redis://127.0.0.1:6379, and SPEC or --spider")
	}
	queue, err = queueadmin.Open(ctx, flags.job+flags.redis, flags.Options)
	return queue, args, err
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func (flags *queueFlags) applySpec(arg string) error {
	spider, config, err := loadStateConfig(arg, flags.Params)
	if err != nil {
		return err
	}
	flags.Spider = cmp.Or(flags.Spider, spider.Name)
	if flags.job+flags.redis == "" {
		flags.job, flags.redis = config.GetSetting("jobdir"), config.GetSetting("redis_url")
	}
	setDefault(&flags.Key, config.GetQueueKey, "key")
	setDefault(&flags.Kind, config.GetQueueKey, "type")
	if config.Err != nil {
		return usage.Wrap(config.Err)
	}
	// Secret params are not part of a crawl's identity.
	for _, param := range spider.Params {
		if param.Secret {
			delete(flags.Params, param.Name)
		}
	}
	return nil
}

func newQueueCommand() *cobra.Command {
	var flags queueFlags
	withQueue := func(action func(*cobra.Command, queueadmin.Queue, []string) error) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, args []string) error {
			queue, args, err := flags.openQueue(cmd.Context(), args)
			if err != nil {
				return err
			}
			if cmd.Name() != "push" {
				err = rejectExtraArgs(args)
			}
			if err == nil {
				err = action(cmd, queue, args)
			}
			return errors.Join(err, queue.Close())
		}
	}

	var all bool
	clearCmd := &cobra.Command{
		Use: "clear [SPEC]", Short: "Delete the crawl's state, so that the next run starts over",
		Example: "  spidergen queue clear --job jobs/bookshop",
		RunE: withQueue(func(cmd *cobra.Command, queue queueadmin.Queue, _ []string) error {
			return queue.Clear(cmd.Context(), all)
		}),
	}
	clearCmd.Flags().BoolVar(&all, "all", false, `delete the keys of "only" and the cursors too`)
	pushCmd := &cobra.Command{
		Use: "push [SPEC] [SEED]...", Short: "Add seeds, as URLs or JSON, from the arguments or from stdin",
		Example: "  spidergen queue push bookshop --redis redis://127.0.0.1:6379 < urls.txt",
		RunE:    withQueue(pushSeeds),
	}
	pushCmd.Flags().StringVar(&flags.Key, "key", "",
		"the Redis `key` of the seeds (default: the spec's, or SPIDER:start_urls)")
	pushCmd.Flags().StringVar(&flags.Kind, "type", "", "list, set or zset (default: the key's current type, or list)")

	cmd := newCommandGroup("queue", "Inspect and repair a crawl in a job directory or on Redis",
		&cobra.Command{
			Use: "status [SPEC]", Short: "Print the crawl's progress",
			Example: "  spidergen queue status --job jobs/bookshop",
			RunE:    withQueue(printQueueStatus),
		},
		pushCmd,
		&cobra.Command{
			Use: "failed [SPEC]", Short: "Print the failed requests, as JSON Lines",
			Example: "  spidergen queue failed --job jobs/bookshop",
			RunE:    withQueue(printFailures),
		},
		&cobra.Command{
			Use: "retry [SPEC]", Short: "Requeue the failed requests",
			Example: "  spidergen queue retry bookshop --redis redis://127.0.0.1:6379",
			RunE: withQueue(func(cmd *cobra.Command, queue queueadmin.Queue, _ []string) error {
				requestCount, err := queue.RetryFailed(cmd.Context())
				return printOnSuccess(cmd, err, humanize.FormatCount(requestCount, "request"), "requeued")
			}),
		},
		clearCmd,
	)
	flagSet := cmd.PersistentFlags()
	flagSet.StringVar(&flags.job, "job", "", "the crawl's job `directory`")
	flagSet.StringVar(&flags.redis, "redis", "", "the `URL` of the crawl's Redis server")
	flagSet.StringVar(&flags.Spider, "spider", "", "on Redis: the spider's `name`, instead of SPEC")
	flagSet.StringVar(&flags.CrawlID, "crawl", "", "on Redis: the crawl's `ID`, if it has one")
	flagSet.StringArrayVarP(&flags.params, "param", "a", nil,
		"on Redis: a param that identifies the crawl, as `name=value`")
	return cmd
}

func printQueueStatus(cmd *cobra.Command, queue queueadmin.Queue, _ []string) error {
	status, err := queue.Status(cmd.Context())
	if err != nil {
		return err
	}
	state := "unfinished"
	if status.Finished {
		state = fmt.Sprint("finished with exit status ", status.Exit)
	}
	rows := [][]string{
		{"state", state},
		{"started", status.Started.Format(time.RFC3339)},
		{"workers", fmt.Sprint(status.Workers)},
		{"waiting", fmt.Sprint(status.Waiting)},
		{"leased", fmt.Sprint(status.Leased)},
		{"failed", fmt.Sprint(status.Failed)},
	}
	for _, name := range slices.Sorted(maps.Keys(status.Counters)) {
		rows = append(rows, []string{name, fmt.Sprint(status.Counters[name])})
	}
	return printTable(cmd.OutOrStdout(), rows)
}

func pushSeeds(cmd *cobra.Command, queue queueadmin.Queue, args []string) error {
	seeds, err := readArgsOrLines(cmd, args)
	if err != nil {
		return err
	}
	added, err := queue.PushSeeds(cmd.Context(), seeds)
	return printOnSuccess(cmd, err, humanize.FormatCount(added, "seed"), "added")
}

func printFailures(cmd *cobra.Command, queue queueadmin.Queue, _ []string) error {
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetEscapeHTML(false)
	for failure, err := range queue.ListFailed(cmd.Context()) {
		if err != nil {
			return err
		}
		request := failure.Request
		line := map[string]string{
			"url": request.URL, "method": cmp.Or(request.Method, "GET"),
			"page": request.Page, "at": request.At, "reason": failure.Reason,
		}
		if err := encoder.Encode(line); err != nil {
			return err
		}
	}
	return nil
}
