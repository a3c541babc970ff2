package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/output/mysql"
	"github.com/spidergen/spidergen/runtime/output/postgres"
	"github.com/spidergen/spidergen/runtime/output/sqlite"
	"github.com/spidergen/spidergen/runtime/tool/humanize"
	"github.com/spidergen/spidergen/runtime/tool/tasks"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

var taskStates = map[string]tasks.State{"running": tasks.Running, "done": tasks.Done, "failed": tasks.Failed}

// taskFlags identify a task table. They override the spec.
type taskFlags struct {
	tasks.Options
	params []string
}

// openTable opens the task table, and returns the remaining arguments.
// It consumes args[0] as the spec unless --spider is set.
func (flags *taskFlags) openTable(ctx context.Context, args []string) (*tasks.Table, []string, error) {
	params, err := parseAssignments("-a", flags.params)
	if err != nil {
		return nil, nil, err
	}
	if flags.Spider == "" && len(args) > 0 {
		spider, config, err := loadStateConfig(args[0], params)
		if err != nil {
			return nil, nil, err
		}
		flags.Spider = spider.Name
		args = args[1:]
		setDefault(&flags.DatabaseURL, config.GetTasksKey, "from")
		setDefault(&flags.TaskTable, config.GetTasksKey, "table")
		setDefault(&flags.BatchTable, config.GetTasksKey, "batches")
		if config.Err != nil {
			return nil, nil, usage.Wrap(config.Err)
		}
	}
	if flags.DatabaseURL == "" || flags.Spider == "" {
		return nil, nil, usage.Errorf("expected a spec that starts from tasks, or both --from and --spider")
	}
	table, err := tasks.Open(ctx, []output.Backend{sqlite.Backend, postgres.Backend, mysql.Backend}, flags.Options)
	return table, args, err
}

func newTasksCommand() *cobra.Command {
	var flags taskFlags
	withTable := func(action func(*cobra.Command, *tasks.Table, []string) error) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, args []string) error {
			table, args, err := flags.openTable(cmd.Context(), args)
			if err != nil {
				return err
			}
			return errors.Join(action(cmd, table, args), table.Close())
		}
	}
	cmd := newCommandGroup("tasks", "Manage the SQL table of tasks that a recurring crawl starts from",
		&cobra.Command{
			Use: "init SPEC", Short: "Create the task table and the batch table",
			Example: "  spidergen tasks init specs/prices.yaml\n" +
				"  spidergen tasks init --from sqlite:tasks.db --spider prices",
			RunE: withTable(initTasks),
		},
		&cobra.Command{
			Use: "add SPEC [TASK]...", Short: "Add waiting tasks, from the arguments or from stdin",
			Example: "  spidergen tasks add prices salt maps",
			RunE:    withTable(addTasks),
		},
		&cobra.Command{
			Use: "reset SPEC [running|done|failed]...", Short: "Reset the tasks in these states (default: all) to waiting",
			Example: "  spidergen tasks reset prices failed",
			RunE:    withTable(resetTasks),
		},
		&cobra.Command{
			Use: "status SPEC", Short: "Count the tasks in each state, and show the latest batch",
			Example: "  spidergen tasks status prices",
			RunE:    withTable(printTaskStatus),
		},
		&cobra.Command{
			Use: "delete SPEC ID...", Short: "Delete tasks",
			Example: "  spidergen tasks delete prices 7 8",
			RunE:    withTable(deleteTasks),
		},
	)
	flagSet := cmd.PersistentFlags()
	flagSet.StringArrayVarP(&flags.params, "param", "a", nil, "a param that the spec's tasks entry uses, as `name=value`")
	flagSet.StringVar(&flags.Spider, "spider", "", "the spider's `name`, instead of SPEC")
	flagSet.StringVar(&flags.DatabaseURL, "from", "",
		"the database's `URL`: sqlite:, postgres: or mysql: (default: the spec's)")
	flagSet.StringVar(&flags.TaskTable, "table", "", "the task table (default: the spec's, or SPIDER_tasks)")
	flagSet.StringVar(&flags.BatchTable, "batches", "", "the batch table (default: the spec's, or SPIDER_batches)")
	return cmd
}

func initTasks(cmd *cobra.Command, table *tasks.Table, args []string) error {
	if err := rejectExtraArgs(args); err != nil {
		return err
	}
	return printOnSuccess(cmd, table.CreateTables(cmd.Context()), "the tables are ready")
}

func addTasks(cmd *cobra.Command, table *tasks.Table, args []string) error {
	lines, err := readArgsOrLines(cmd, args)
	if err != nil {
		return err
	}
	added, err := table.Add(cmd.Context(), lines)
	return printOnSuccess(cmd, err, humanize.FormatCount(added, "task"), "added")
}

func resetTasks(cmd *cobra.Command, table *tasks.Table, args []string) error {
	var states []tasks.State
	for _, name := range args {
		state, ok := taskStates[name]
		if !ok {
			return usage.Errorf("unknown state %q, expected running, done or failed", name)
		}
		states = append(states, state)
	}
	taskCount, err := table.Reset(cmd.Context(), states...)
	return printOnSuccess(cmd, err, humanize.FormatCount(taskCount, "task"), "reset to waiting")
}

func deleteTasks(cmd *cobra.Command, table *tasks.Table, args []string) error {
	if len(args) == 0 {
		return usage.Errorf("expected the IDs of the tasks to delete")
	}
	var ids []int64
	for _, arg := range args {
		id, err := strconv.ParseInt(arg, 10, 64)
		if err != nil {
			return usage.Errorf("invalid task ID %q, expected an integer", arg)
		}
		ids = append(ids, id)
	}
	taskCount, err := table.Delete(cmd.Context(), ids...)
	return printOnSuccess(cmd, err, humanize.FormatCount(taskCount, "task"), "deleted")
}

func printTaskStatus(cmd *cobra.Command, table *tasks.Table, args []string) error {
	if err := rejectExtraArgs(args); err != nil {
		return err
	}
	status, err := table.Status(cmd.Context())
	if err != nil {
		return err
	}
	rows := [][]string{
		{"waiting", fmt.Sprint(status.Waiting)}, {"running", fmt.Sprint(status.Running)},
		{"done", fmt.Sprint(status.Done)}, {"failed", fmt.Sprint(status.Failed)},
	}
	if batch := status.Batch; batch != nil {
		end := "not ended"
		if batch.End != nil {
			end = "ended " + batch.End.Format(time.RFC3339)
		}
		rows = append(rows, []string{fmt.Sprint("batch ", batch.ID),
			fmt.Sprintf("%d done and %d failed of %d; started %s, %s",
				batch.Succeeded, batch.Failed, batch.Total, batch.Start.Format(time.RFC3339), end)})
	}
	return printTable(cmd.OutOrStdout(), rows)
}
