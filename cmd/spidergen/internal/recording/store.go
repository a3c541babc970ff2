// Package recording stores a spider's samples in files suited to version control, and compares their outcomes.
package recording

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/project"
	"github.com/spidergen/spidergen/runtime/tool/replay"
	"github.com/spidergen/spidergen/spec"
)

const (
	formatVersion = 1
	indexName     = "recording.json"
	// Text bodies tolerate line-ending conversion. This attribute disables it for binary bodies.
	attributesName, attributesContent = ".gitattributes", "*.bin binary\n"
)

// ErrNotFound indicates that a spider has no recording.
var ErrNotFound = errors.New("no recording")

// GetDir returns the directory of a spider's recording. Neither spidergen nor Go looks for sources in testdata.
func GetDir(spider *spec.Spider) string {
	return filepath.Join(filepath.Dir(spider.File), "testdata", spider.Name)
}

type indexFile struct {
	Version int `json:"version"`
	replay.Recording
	Names []string `json:"samples"` // in crawl order
}

type sampleFile struct {
	Body *bodyFile `json:"body,omitempty"`
	replay.Sample
}

var (
	sampleNamePattern     = regexp.MustCompile(`^[a-z0-9_]{1,24}-\d+$`)
	sampleFilePattern     = regexp.MustCompile(`^[a-z0-9_]{1,24}-\d+\.(json|body\.[a-z]+)$`)
	invalidNameCharacters = regexp.MustCompile(`[^a-z0-9]+`)
)

// AssignNames names each sample after its page, with characters that every file system accepts.
func AssignNames(samples []*replay.Sample) {
	countByStem := map[string]int{}
	for _, s := range samples {
		stem := invalidNameCharacters.ReplaceAllString(strings.ToLower(s.PageName()), "_")
		stem = cmp.Or(strings.Trim(stem[:min(len(stem), 24)], "_"), "page")
		countByStem[stem]++
		s.Name = fmt.Sprintf("%s-%d", stem, countByStem[stem])
	}
}

// Load reads the recording in dir.
func Load(dir string) (*replay.Recording, error) {
	index, err := readIndex(dir)
	if err != nil {
		return nil, err
	}
	for _, name := range index.Names {
		var file sampleFile
		if err := readJSON(filepath.Join(dir, name+".json"), &file); err != nil {
			return nil, err
		}
		if file.Body != nil && file.Response != nil {
			if file.Response.Body, err = file.Body.read(dir); err != nil {
				return nil, err
			}
		}
		file.Name = name
		index.Samples = append(index.Samples, &file.Sample)
	}
	return &index.Recording, nil
}

func readIndex(dir string) (index indexFile, err error) {
	path := filepath.Join(dir, indexName)
	err = readJSON(path, &index)
	isInvalidName := func(name string) bool { return !sampleNamePattern.MatchString(name) }
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return index, ErrNotFound
	case index.Version > formatVersion:
		return index, fmt.Errorf("%s is in format %d, and this spidergen reads format %d: install a newer one",
			path, index.Version, formatVersion)
	case err == nil && (index.Version != formatVersion || slices.ContainsFunc(index.Names, isInvalidName)):
		return index, fmt.Errorf("%s is not a spidergen recording", path)
	}
	return index, err
}

func readJSON(path string, target any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), target); err != nil {
		return fmt.Errorf("%s is corrupt: %w", path, err)
	}
	return nil
}

// CheckReplaceable returns an error if a recording in dir would overwrite files that belong to none.
func CheckReplaceable(dir string) error {
	_, err := readIndex(dir)
	if !errors.Is(err, ErrNotFound) {
		return err
	}
	entries, _ := os.ReadDir(dir) // dir may not exist
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return sampleFilePattern.MatchString(e.Name()) }) {
		return fmt.Errorf("%s contains files that a recording would replace, and no %s: move or remove them",
			dir, indexName)
	}
	return nil
}

// Save replaces the recording in dir with r. It writes only the files that change.
func Save(dir string, r *replay.Recording) error {
	files, index := map[string][]byte{}, indexFile{Version: formatVersion, Recording: *r}
	index.Samples = nil
	for _, s := range r.Samples {
		file := sampleFile{Sample: *s}
		file.Name = ""
		if s.Response != nil && len(s.Response.Body) > 0 {
			body, content := encodeBody(s.Name, s.Response)
			files[body.File] = content
			file.Body = &body
			file.Response = new(*s.Response)
			file.Response.Body = nil
		}
		files[s.Name+".json"] = encodeJSON(file)
		index.Names = append(index.Names, s.Name)
	}
	files[indexName] = encodeJSON(index)
	if _, err := os.Stat(filepath.Join(dir, attributesName)); err != nil {
		files[attributesName] = []byte(attributesContent)
	}

	var plan project.Plan
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(dir, name)
		if existing, err := os.ReadFile(path); err != nil || !bytes.Equal(existing, files[name]) {
			plan = append(plan, project.Change{Path: path, Content: files[name]})
		}
	}
	previousIndex, _ := readIndex(dir) // without an index, there is nothing to remove
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name := entry.Name()
		stem, _, _ := strings.Cut(name, ".")
		if files[name] == nil && sampleFilePattern.MatchString(name) && slices.Contains(previousIndex.Names, stem) {
			plan = append(plan, project.Change{Path: filepath.Join(dir, name), Status: project.Extra})
		}
	}
	return plan.Apply()
}

func encodeJSON(v any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(v) // v was decoded from JSON, so it can be encoded
	return text.Bytes()
}
