package main

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/spec"
)

// printedJSONKey is the annotation of a command that has printed its result.
const printedJSONKey = "printedJSON"

func registerJSONFlag(cmd *cobra.Command) {
	cmd.Flags().Bool("json", false, "print the result as one JSON object")
}

func isJSONRequested(cmd *cobra.Command) bool {
	isRequested, _ := cmd.Flags().GetBool("json") // false for a command without the flag
	return isRequested
}

// printJSON prints a command's result. An empty list is [], never null.
func printJSON(cmd *cobra.Command, result any) error {
	cmd.Annotations = map[string]string{printedJSONKey: "true"}
	data, err := json.Marshal(result, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", data)
	return err
}

// jsonError is an error, with its position if it is in a spec.
type jsonError struct {
	File    string `json:"file,omitzero"`
	Line    int    `json:"line,omitzero"`
	Column  int    `json:"column,omitzero"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitzero"`
}

// printJSONFailure prints err as the result, if --json is set and the command has printed none.
func printJSONFailure(cmd *cobra.Command, err error) {
	if !isJSONRequested(cmd) || cmd.Annotations[printedJSONKey] != "" {
		return
	}
	var result struct {
		OK     bool        `json:"ok"`
		Errors []jsonError `json:"errors"`
	}
	specErrors, isSpecError := errors.AsType[spec.Errors](err)
	for _, e := range specErrors {
		result.Errors = append(result.Errors, jsonError{e.Pos.File.Path, e.Pos.Line, e.Pos.Col, e.Message, e.Fix})
	}
	if !isSpecError {
		result.Errors = []jsonError{{Message: err.Error()}}
	}
	_ = printJSON(cmd, result) // err is printed to stderr too
}
