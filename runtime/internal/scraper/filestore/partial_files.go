package filestore

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"os"

	"github.com/gofrs/flock"
)

const (
	// partialDirectory contains the downloads in flight, possibly of several crawls. Each holds a shared lock on
	// partialLockPath.
	partialDirectory = metadataDirectory + "/parts"
	partialLockPath  = metadataDirectory + "/lock"
	// partialFileMaxAge is the age at which a partial file is assumed to be from a killed crawl, even while another
	// crawl holds the lock.
	partialFileMaxAge = 6 * time.Hour
)

func newPartialLock(root *os.Root) *flock.Flock {
	return flock.New(filepath.Join(root.Name(), partialLockPath))
}

// removeStalePartialFiles runs once for each directory. It ignores errors: the files only use space.
func (s *Store) removeStalePartialFiles(root *os.Root) {
	once, _ := s.cleanedDirectories.LoadOrStore(root.Name(), new(sync.Once))
	once.(*sync.Once).Do(func() {
		entries, _ := fs.ReadDir(root.FS(), partialDirectory)
		if len(entries) == 0 {
			return
		}
		lock := newPartialLock(root)
		isOnlyCrawl, _ := lock.TryLock()
		defer func() { _ = lock.Close() }()
		for _, entry := range entries {
			info, err := entry.Info()
			if err == nil && (isOnlyCrawl || time.Since(info.ModTime()) > partialFileMaxAge) {
				_ = root.Remove(path.Join(partialDirectory, entry.Name()))
			}
		}
	})
}

// IsStorageError reports whether err means that the disk takes no more files, whichever one is written next.
func IsStorageError(err error) bool {
	codes := []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG, syscall.EROFS, syscall.EIO}
	if runtime.GOOS == "windows" {
		codes = []syscall.Errno{39, 112} // ERROR_HANDLE_DISK_FULL, ERROR_DISK_FULL
	}
	code, hasCode := errors.AsType[syscall.Errno](err)
	return hasCode && slices.Contains(codes, code)
}
