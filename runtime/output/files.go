package output

import (
	"errors"
	"path/filepath"
	"regexp"
	"strings"
)

// FormatFiles is the format that writes one file for each item. The path refers to the item's fields as ${name}.
const FormatFiles = "files"

// FieldReferencePattern matches a field in the path of FormatFiles. Its group is the field's name.
var FieldReferencePattern = regexp.MustCompile(`\$\{(\w+)\}`)

// GetFilesDirectory returns the directory that contains every file of a path of FormatFiles.
func GetFilesDirectory(path string) string {
	prefix, _, _ := strings.Cut(path, "${")
	return filepath.Dir(prefix + "x")
}

func (s Spec) checkFiles(destination Destination) error {
	switch {
	case destination.Bucket != "", destination.Gzip:
		return errors.New("format files writes only uncompressed local files")
	case s.Body == "":
		return errors.New("format files needs body: the field to write")
	case !FieldReferencePattern.MatchString(destination.Path):
		return errors.New("with format files the path needs a field, as in pages/${name}.md, " +
			"or each item would replace the previous one")
	}
	return checkPlaceholders(destination.Path)
}
