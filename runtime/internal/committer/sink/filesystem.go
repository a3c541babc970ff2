package sink

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spidergen/spidergen/runtime/tool/atomicfile"
)

const (
	partSuffix     = ".part"
	tempSuffix     = ".tmp"
	fileBufferSize = 256 << 10
)

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func removeIfExists(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// resolvePath returns path as an absolute path, with the symbolic links of its existing prefix resolved.
func resolvePath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolvePath(parent), filepath.Base(path))
	}
	return path
}

// replaceFile durably renames source to target, and keeps the permissions of an existing target.
func replaceFile(source, target string) error {
	copyPermissions(target, source)
	if err := atomicfile.Rename(source, target); err != nil {
		return err
	}
	syncParentDirectory(target)
	return nil
}

func copyPermissions(from, to string) {
	if info, err := os.Stat(from); err == nil {
		_ = os.Chmod(to, info.Mode().Perm()) // not every file system has permissions
	}
}

// syncParentDirectory makes the directory entry of path durable, if the OS can sync a directory.
func syncParentDirectory(path string) {
	if directory, err := os.Open(filepath.Dir(path)); err == nil {
		_ = directory.Sync()
		_ = directory.Close()
	}
}

// writeAtomically is like replaceFile, with the content that write produces.
func writeAtomically(path string, write func(io.Writer) error) error {
	// With a fixed temporary name, the next run overwrites the file that a crash left.
	err := atomicfile.Write(path, atomicfile.Options{TempPath: path + tempSuffix, Sync: true},
		func(file *os.File) error {
			copyPermissions(path, file.Name())
			w := bufio.NewWriterSize(file, fileBufferSize)
			if err := write(w); err != nil {
				return err
			}
			return w.Flush()
		})
	if err == nil {
		syncParentDirectory(path)
	}
	return err
}

func copyFile(source, target string) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return writeAtomically(target, func(w io.Writer) error {
		copyPermissions(source, target+tempSuffix)
		_, err := io.Copy(w, file)
		return err
	})
}
