// Package atomicfile replaces a file in one step, so that no reader and no crash sees part of it.
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"runtime"
)

// FileSystem is the part of [os.Root] that Write uses.
type FileSystem interface {
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
	Rename(from, to string) error
	Remove(name string) error
}

// Options configure Write.
type Options struct {
	FileSystem FileSystem  // nil for the host's
	TempPath   string      // empty for a unique name beside the target
	Perm       fs.FileMode // zero for 0o666
	Sync       bool        // flush the content to disk before the rename
	// BeforeRename, if set, runs once the temporary file is complete and closed.
	BeforeRename func() error
}

// Write calls fill with a temporary file, and renames that to path. After an error, path is
// unchanged and the temporary file is removed.
func Write(path string, options Options, fill func(*os.File) error) error {
	fileSystem := cmp.Or[FileSystem](options.FileSystem, hostFileSystem{})
	tempPath := options.TempPath
	if tempPath == "" {
		tempPath = path + "." + rand.Text() + ".part"
	}
	file, err := fileSystem.OpenFile(tempPath, os.O_RDWR|os.O_CREATE|os.O_TRUNC, cmp.Or(options.Perm, 0o666))
	if err != nil {
		return err
	}
	err = fill(file)
	if err == nil && options.Sync {
		err = file.Sync()
	}
	err = errors.Join(err, file.Close())
	if err == nil && options.BeforeRename != nil {
		err = options.BeforeRename()
	}
	if err == nil {
		err = retryWhileOpen(runtime.GOOS, func() error { return fileSystem.Rename(tempPath, path) })
	}
	if err != nil {
		_ = fileSystem.Remove(tempPath) // err is the cause to report
	}
	return err
}

// SyncDirectory makes a rename in path durable. Windows neither requires nor allows it.
func SyncDirectory(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

type hostFileSystem struct{}

func (hostFileSystem) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, flag, perm)
}
func (hostFileSystem) Rename(from, to string) error { return os.Rename(from, to) }
func (hostFileSystem) Remove(name string) error     { return os.Remove(name) }
