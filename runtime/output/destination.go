package output

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	textFormats      = []string{"jsonl", "json", "csv", "tsv", "xml"}
	assembledFormats = []string{"xlsx", "parquet"}
	fileFormats      = slices.Concat(textFormats, assembledFormats)
	storeKinds       = []string{"sqlite", "postgres", "mysql", "mongodb", "redis"}

	kindAliases = map[string]string{
		"jl": "jsonl", "jsonlines": "jsonl", "ndjson": "jsonl",
		"sqlite3": "sqlite", "postgresql": "postgres", "mariadb": "mysql", "mongodb+srv": "mongodb",
		"rediss": "redis", "redis+sentinel": "redis", "rediss+sentinel": "redis",
		"redis+cluster": "redis", "rediss+cluster": "redis",
	}

	// A scheme has at least two characters, because a single letter is a Windows drive.
	schemePattern = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+]+):`)
)

// normalizeKind returns the canonical name of a format, file extension or URL scheme.
func normalizeKind(name string) string {
	name = strings.ToLower(name)
	if canonical, ok := kindAliases[name]; ok {
		return canonical
	}
	return name
}

// Destination is the parsed form of a Spec's To and Format.
type Destination struct {
	Kind   string // the canonical name of a file format or a store
	Gzip   bool
	Bucket string // the URL of the S3 bucket; empty for a local file or a store
	Path   string // a file path or object key, which may contain placeholders, or the URL of a store
}

// IsStore reports whether d is a database or a Redis list.
func (d Destination) IsStore() bool { return slices.Contains(storeKinds, d.Kind) }

// IsAssembled reports whether d is a file that an [Assembler] writes.
func (d Destination) IsAssembled() bool { return slices.Contains(assembledFormats, d.Kind) }

// ParseDestination parses a Spec's To and Format. On error it also returns the fields that it could
// determine, because the compiler passes a to that is only partly known.
func ParseDestination(to, format string) (Destination, error) {
	format, isGzip := strings.CutSuffix(strings.ToLower(format), ".gz")
	d := Destination{Kind: normalizeKind(format), Gzip: isGzip, Path: to}
	scheme, rest := "", to
	if match := schemePattern.FindStringSubmatch(to); match != nil {
		scheme, rest = normalizeKind(match[1]), to[len(match[0]):]
	}
	switch {
	case slices.Contains(storeKinds, scheme):
		explicitKind := d.Kind
		d.Kind = scheme
		if explicitKind != "" && explicitKind != scheme {
			return d, fmt.Errorf("the format is %s, but the address has the scheme %s", explicitKind, scheme)
		}
		return d, nil
	case scheme == "s3":
		d.Bucket, d.Path = splitObjectURL(to)
		if d.Path == "" || !strings.HasPrefix(rest, "//") {
			return d, errors.New("invalid S3 address: expected s3://bucket/path")
		}
	case scheme == "stdout":
		d.Path = Stdout
	case scheme == "file":
		d.Path = strings.TrimPrefix(rest, "//")
	case strings.HasPrefix(rest, "//") && scheme != "":
		return d, fmt.Errorf("unknown store %q%s", scheme, formatChoices(scheme, append([]string{"s3"}, storeKinds...)))
	}
	if d.Kind == "sqlite" && d.Bucket == "" || d.Kind == FormatFiles {
		return d, nil
	}
	if d.IsStore() {
		return d, fmt.Errorf("the format is %s, so the address must start with %[1]s://", d.Kind)
	}
	err := d.resolveFileFormat()
	return d, err
}

// resolveFileFormat infers Gzip, and Kind unless it is explicit, from the extension of Path, and validates them.
func (d *Destination) resolveFileFormat() error {
	name, isGzip := strings.CutSuffix(strings.ToLower(d.Path), ".gz")
	d.Gzip = d.Gzip || isGzip
	if d.Kind == "" || d.Kind == "s3" {
		d.Kind = normalizeKind(strings.TrimPrefix(path.Ext(name), "."))
	}
	switch {
	case d.Kind == "" && (d.Path == Stdout || strings.HasPrefix(d.Path, "/dev/")):
		d.Kind = "jsonl"
	case d.Kind == "":
		return fmt.Errorf("the path has no extension: add one, or set format, to one of %s",
			strings.Join(fileFormats, ", "))
	case !slices.Contains(fileFormats, d.Kind):
		return fmt.Errorf("unknown format %q%s", d.Kind, formatChoices(d.Kind, fileFormats))
	case d.IsAssembled() && d.Gzip:
		return fmt.Errorf("%s is already compressed and cannot be gzipped", d.Kind)
	}
	return nil
}
