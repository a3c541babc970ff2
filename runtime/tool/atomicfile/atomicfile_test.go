package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestFailedWriteKeepsTheOldFile(t *testing.T) {
	directory := t.TempDir()
	path := filepath.Join(directory, "data")
	for _, step := range []struct {
		content, expected string
		err               error
	}{{"first", "first", nil}, {"second", "first", io.ErrShortWrite}, {"third", "third", nil}} {
		err := Write(path, Options{Sync: true}, func(file *os.File) error {
			_, err := file.WriteString(step.content)
			return errors.Join(err, step.err)
		})
		content, _ := os.ReadFile(path)
		entries, _ := os.ReadDir(directory)
		if !errors.Is(err, step.err) || string(content) != step.expected || len(entries) != 1 {
			t.Errorf(
				"writing %q: error %v, content %q, %d files; expected %v, %q, 1 file", step.content, err, content,
				len(entries), step.err, step.expected,
			)
		}
	}
}
