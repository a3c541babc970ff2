// Package output describes where a crawl writes its items, and defines the interfaces of the backends.
//
// A program that runs a crawler needs only [Spec], [FromFlag] and [Backend]. The other names serve the
// backends, the compiler and the runtime, and may change between releases.
package output

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/tool/suggest"
)

// Spec is an entry of a spec's outputs, or a -o or -O flag.
type Spec struct {
	At         string   // the source position or flag, for error messages
	To         string   // a path or URL
	Items      []string // item type names; empty for all types
	Fields     []string // field names; empty for all fields
	Format     string   // empty to infer it from To
	Mode       string   // ModeOverwrite, ModeAppend, ModeInsert, or empty for the default
	Table      string   // the name of the table, collection or Redis list
	Body       string   // with FormatFiles, the field to write
	BatchItems int64    // the number of items in each file; zero for a single file
}

// The values of Spec.Mode.
const (
	ModeOverwrite = "overwrite"
	ModeAppend    = "append"
	ModeInsert    = "insert" // a store adds a row for each key and crawl, instead of replacing the row of the key
)

// Stdout is the path of standard output.
const Stdout = "-"

// FromFlag parses the argument of -o or -O: a path, a URL or "-" for stdout, with an optional :FORMAT suffix.
func FromFlag(arg string, overwrite bool) Spec {
	spec := Spec{At: "-o", To: arg, Mode: ModeAppend}
	if overwrite {
		spec.At, spec.Mode = "-O", ModeOverwrite
	}
	to, format, _ := strings.CutLast(arg, ":")
	if to != "" && slices.Contains(fileFormats, normalizeKind(format)) {
		spec.To, spec.Format = to, format
	}
	return spec
}

// CheckShared returns an error if several spiders cannot write to this output at once.
func (s Spec) CheckShared() error {
	destination, err := ParseDestination(s.To, s.Format)
	switch {
	case err != nil, destination.IsStore(): // each spider reports err when it opens the output
	case destination.Path == Stdout && (destination.Kind != "jsonl" || destination.Gzip):
		return errors.New("several spiders can share stdout only as JSON Lines")
	case destination.Path != Stdout && !HasPlaceholder(destination.Path, "name"):
		return errors.New("several spiders cannot write one file: put %(name)s in its path")
	}
	return nil
}

// Check returns the first error of spec that is detectable before a run. It skips the checks of
// spec.To if that is empty or contains "${", because the value is then not known yet.
func Check(spec Spec) error {
	modes := []string{ModeOverwrite, ModeAppend, ModeInsert}
	if spec.Mode != "" && !slices.Contains(modes, spec.Mode) {
		return fmt.Errorf("unknown mode %q%s", spec.Mode, formatChoices(spec.Mode, modes))
	}
	if spec.BatchItems < 0 {
		return fmt.Errorf("batch_items must be at least 1, got %d", spec.BatchItems)
	}
	kinds := slices.Concat(fileFormats, storeKinds, []string{"s3", FormatFiles})
	format := normalizeKind(strings.TrimSuffix(spec.Format, ".gz"))
	if format != "" && !slices.Contains(kinds, format) {
		return fmt.Errorf("unknown format %q%s", spec.Format, formatChoices(format, kinds))
	}
	for i, name := range spec.Fields {
		if slices.Contains(spec.Fields[:i], name) {
			return fmt.Errorf("field %s is listed twice", name)
		}
	}
	if spec.To == "" || strings.Contains(spec.To, "${") {
		return nil
	}
	_, err := spec.Resolve()
	return err
}

// Resolve returns the destination of s, or an error if an option of s does not apply to it.
func (s Spec) Resolve() (Destination, error) {
	destination, err := ParseDestination(s.To, s.Format)
	if err != nil {
		return destination, err
	}
	if destination.Kind == FormatFiles {
		return destination, s.checkFiles(destination)
	}
	if err := errors.Join(checkPlaceholders(destination.Path), checkPlaceholders(s.Table)); err != nil {
		return destination, err
	}
	hasBatchID := HasPlaceholder(destination.Path+s.Table, "batch_id")
	switch {
	case destination.IsStore() && (s.BatchItems > 0 || hasBatchID):
		err = fmt.Errorf("batch_items and %%(batch_id)d apply to files, not to a %s output", destination.Kind)
	case !destination.IsStore() && s.Table != "":
		err = fmt.Errorf("table applies to a database or Redis, not to a %s file", destination.Kind)
	case !destination.IsStore() && s.Mode == ModeInsert:
		err = fmt.Errorf("mode insert applies to a database; for a %s file, use append", destination.Kind)
	case s.BatchItems > 0 && !hasBatchID:
		err = errors.New("with batch_items the path needs %(batch_id)d, or each batch would replace the previous one")
	case destination.Path == Stdout && destination.IsAssembled():
		err = fmt.Errorf("format %s requires a file and cannot be written to stdout", destination.Kind)
	}
	return destination, err
}

// formatChoices returns the end of an error message about an unknown word: the closest choice, or all of them.
func formatChoices(word string, choices []string) string {
	if hint := suggest.FormatHint(word, choices); hint != "" {
		return hint
	}
	return ": use one of " + strings.Join(choices, ", ")
}
