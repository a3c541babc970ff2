package main

import "github.com/spf13/cobra"

func newListCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "list [SPEC|DIR]...",
		Short:             "List spiders, with their files and descriptions",
		Example:           "  spidergen list specs/",
		ValidArgsFunction: completeSpecs,
		RunE: func(cmd *cobra.Command, args []string) error {
			spiders, err := loadSpiders(resolveSpecPaths(args))
			if err != nil {
				return err
			}
			var rows [][]string
			for _, spider := range spiders {
				rows = append(rows, []string{spider.Name, spider.File, spider.Description})
			}
			return printTable(cmd.OutOrStdout(), rows)
		},
	}
}
