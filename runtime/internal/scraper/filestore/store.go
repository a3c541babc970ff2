package filestore

import (
	"cmp"
	"context"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/keylock"
	"github.com/spidergen/spidergen/runtime/weburl"
)

const (
	// metadataDirectory is the store's own subdirectory of a download directory.
	metadataDirectory = ".sources"
	// ownersDirectory records the URL of each explicitly named download. v1 is the format's version.
	ownersDirectory = metadataDirectory + "/v1"
	// extensionsDirectory records the extension of each default name that differs from its URL's.
	extensionsDirectory = metadataDirectory + "/extensions-v1"
)

// Store saves downloads. It is safe for concurrent use.
type Store struct {
	Expires   time.Duration // the age at which a file is fetched again
	MaxPixels int           // of an image; zero for no limit

	pathLocks          keylock.Map[string]
	cleanedDirectories sync.Map
}

// Download describes a file to save.
type Download struct {
	Dir    string
	URL    weburl.URL
	Name   string         // relative to Dir; empty to use the hash of URL
	Images ImageProcessor // nil for no image options
	Fetch  func(*os.File) (http.Header, error)
}

// rejectsHTML reports whether the download promises a file that is not a web page.
func (d Download) rejectsHTML() bool {
	// Even if the URL is /view/a.pdf, the name a.html asks for the page.
	isNamedAsPage := strings.HasPrefix(strings.ToLower(path.Ext(d.Name)), ".htm")
	return promisesFile(d.Name) || promisesFile(d.URL.Path()) && !isNamedAsPage
}

// SaveDownload fetches the file unless a fresh copy exists, and returns its path.
func (s *Store) SaveDownload(ctx context.Context, d Download) (savedPath string, wasFetched bool, err error) {
	urlHash := hashText(d.URL.WithoutFragment().String())
	name := path.Clean(filepath.ToSlash(d.Name))
	if d.Name == "" {
		name = urlHash + extensionPattern().FindString(d.URL.Path())
	} else if !isLocalFile(d.Name) || strings.HasPrefix(strings.ToLower(name), metadataDirectory) {
		return "", false, newOutsideDirectoryError(d.Name, d.Dir)
	}
	// Of several concurrent downloads of one file, only the first fetches it.
	lockKey := path.Join(d.Dir, name)
	if err := s.pathLocks.Lock(ctx, lockKey); err != nil {
		return "", false, err
	}
	defer s.pathLocks.Unlock(lockKey)

	root, err := openRoot(cmp.Or(d.Dir, "."))
	if err != nil {
		return "", false, err
	}
	defer func() { _ = root.Close() }()
	s.removeStalePartialFiles(root)
	if d.Name != "" {
		name, err = reserveName(root, name, urlHash)
		if err != nil {
			return "", false, err
		}
	} else if extension, err := root.ReadFile(path.Join(extensionsDirectory, urlHash)); err == nil {
		name = urlHash + extensionPattern().FindString(string(extension))
	}
	wasFetched = !s.isFresh(root, name, d)
	if wasFetched {
		name, err = s.fetchFile(root, name, urlHash, d)
	}
	return path.Join(filepath.ToSlash(d.Dir), name), wasFetched, err
}

// fetchFile returns the file's final name: a default name takes its extension from the response.
func (s *Store) fetchFile(root *os.Root, name, urlHash string, d Download) (finalName string, err error) {
	if err := root.MkdirAll(partialDirectory, 0o777); err != nil {
		return name, err
	}
	lock := newPartialLock(root)
	_ = lock.RLock() // on a file system without locks, no crawl gets the exclusive one either
	defer func() { _ = lock.Close() }()

	writeInRoot := func(name string, write func(*os.File) error) error {
		return writeFile(root, partialDirectory, &name, write)
	}
	finalName = name
	err = writeFile(root, partialDirectory, &finalName, func(file *os.File) error {
		header, err := d.Fetch(file)
		if err != nil {
			return err
		}
		sample := readSample(file, header)
		if (d.rejectsHTML() || d.Name == "" && promisesFile(name)) && sample.isHTML() {
			return fmt.Errorf("%w, expected a file; the site may be blocking the crawl", ErrUnexpectedHTML)
		}
		if d.Name == "" {
			finalName = urlHash + sample.selectExtension(extensionPattern().FindString(d.URL.Path()))
		}
		if finalName != name {
			err = writeInRoot(path.Join(extensionsDirectory, urlHash), func(file *os.File) error {
				_, err := file.WriteString(strings.TrimPrefix(finalName, urlHash))
				return err
			})
		}
		if err != nil || d.Images == nil {
			return err
		}
		return d.Images.ProcessImage(Image{Name: finalName, File: file, MaxPixels: s.MaxPixels, WriteFile: writeInRoot})
	})
	return finalName, err
}

func (s *Store) isFresh(root *os.Root, name string, d Download) bool {
	if d.Images != nil {
		for _, thumbnail := range d.Images.ListThumbnailPaths(name) {
			if _, err := root.Stat(thumbnail); err != nil {
				return false
			}
		}
	}
	info, err := root.Stat(name)
	if err != nil || !info.Mode().IsRegular() || time.Since(info.ModTime()) >= s.Expires {
		return false
	}
	// A web page that was stored in place of the file is replaced.
	file, err := root.Open(name)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	return !d.rejectsHTML() || !readSample(file, nil).isHTML()
}

// reserveName returns name if it is unused or already belongs to urlHash, and otherwise name with
// the hash as a suffix.
func reserveName(root *os.Root, name, urlHash string) (string, error) {
	extension := path.Ext(name)
	stem := strings.TrimSuffix(name, extension)
	for _, suffix := range []string{"", "-" + urlHash[:12], "-" + urlHash} {
		candidate := stem + suffix + extension
		isOwner, err := claimName(root, candidate, urlHash)
		if isOwner || err != nil {
			return candidate, err
		}
	}
	return "", fmt.Errorf("the name %q is already used by another file", name)
}

// claimName reports whether name now belongs to urlHash. A claim is a file, so it applies across
// runs and workers.
func claimName(root *os.Root, name, urlHash string) (bool, error) {
	// Some file systems ignore case, and "a" and "a.jpg" have the same thumbnail path.
	claimPath := path.Join(ownersDirectory, hashText(strings.TrimSuffix(strings.ToLower(name), ".jpg")))
	if owner, err := root.ReadFile(claimPath); err == nil {
		return string(owner) == urlHash, nil
	}
	if _, err := root.Lstat(name); err == nil {
		return false, nil
	}
	if err := root.MkdirAll(ownersDirectory, 0o777); err != nil {
		return false, err
	}
	file, err := root.OpenFile(claimPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	_, err = file.WriteString(urlHash)
	return true, errors.Join(err, file.Close())
}

// hashText uses SHA-1, which gives the same file names as Scrapy.
func hashText(text string) string {
	sum := sha1.Sum([]byte(text))
	return hex.EncodeToString(sum[:])
}
