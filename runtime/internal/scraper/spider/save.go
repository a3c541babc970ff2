package spider

import (
	"errors"
	"fmt"

	"github.com/spidergen/spidergen/runtime/internal/scraper/filestore"
)

// ErrStorage is wrapped by the error of a page whose file found no room on the disk. It ends the crawl, so that the
// page runs again when the crawl is resumed.
var ErrStorage = errors.New("cannot store a file")

func (p *Page) abortOnStorageError(err error) {
	if filestore.IsStorageError(err) {
		panic(abortError{err: fmt.Errorf("%w: %w", ErrStorage, err)})
	}
}

// Save writes the body to path, which must be inside the working directory.
func (p *Page) Save(at string, path *string) { p.SaveIn(at, "", path) }

// SaveIn writes the body, without decompressing it, to path, which must be inside directory.
func (p *Page) SaveIn(at, directory string, path *string) {
	if path == nil {
		p.reportFieldError(at, "save", errors.New("the path is missing"))
		return
	}
	if *path == p.savedPath && p.savedPath != "" { // an earlier member of the same ZIP saved it
		return
	}
	if err := filestore.Save(directory, *path, p.getRawBody().Open()); err != nil {
		p.abortOnStorageError(err)
		p.reportFieldError(at, "save", err)
		return
	}
	p.savedPath = *path
	p.countEvent(EventFileSaved, at)
}
