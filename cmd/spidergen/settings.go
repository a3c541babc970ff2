package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/runtime/settings"
)

func newSettingsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "settings [SPEC]",
		Short: "Print each setting's value and description",
		Long: `Settings prints every setting with its default, or with the value that SPEC
configures, which is marked with *. Values that may contain a password are not shown.`,
		Example: `  spidergen settings
  spidergen settings specs/bookshop.yaml | grep '^\*'`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeSpecs,
		RunE: func(cmd *cobra.Command, args []string) error {
			configured := map[string]string{}
			if len(args) == 1 {
				spider, err := loadSpider(args[0])
				if err != nil {
					return err
				}
				for _, setting := range spider.Settings {
					configured[strings.ToLower(setting.Name)] = setting.Text
				}
			}
			var rows [][]string
			for _, setting := range settings.Table {
				marker, value := "", setting.Default
				if text, ok := configured[setting.Name]; ok {
					marker, value = "*", text
					if setting.Sensitive {
						value = "(hidden)"
					}
				}
				rows = append(rows, []string{marker, setting.Name, cmp.Or(value, `""`), setting.Help})
			}
			return printTable(cmd.OutOrStdout(), rows)
		},
	}
}
