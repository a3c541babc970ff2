package sink

import (
	"encoding/binary"
	"fmt"
	"os"
	"path"
	"path/filepath"
)

// staging is where a fileSink keeps its intermediate files. A job must be able to roll an output back to
// its last checkpoint; any other crawl never does.
type staging interface {
	canRollBack() bool
	createDirectory() error
	// getUploadPath returns the local file for a batch that is uploaded to the object key.
	getUploadPath(key string, batch int64) string
	// getSpoolPaths returns the batchPaths fields for a batch that is assembled into the file local.
	getSpoolPaths(local string, batch int64) (work, retained, previous string)
	// getNotePath returns the path of the crawlNote for the file local.
	getNotePath(local string) string

	// trackEnd makes file record its end before each write, and loadEnd returns the last one if it
	// continues position. That distinguishes uncommitted rows from those that another program appended.
	trackEnd(file *textFile) error
	loadEnd(position filePosition) (end int64, isTracked bool)
	// wasClosedInFormat1 reports whether the last run was of a release with job format 1, and closed the output.
	wasClosedInFormat1() bool
}

// newStaging returns the staging for the fileSink with the given id.
func newStaging(jobDirectory, id string) staging {
	if jobDirectory == "" {
		return temporaryStaging{id}
	}
	return jobStaging{prefix: filepath.Join(jobDirectory, "spool", id)}
}

// temporaryStaging keeps intermediate files beside the output, until it is published.
type temporaryStaging struct{ id string }

func (temporaryStaging) canRollBack() bool                  { return false }
func (temporaryStaging) createDirectory() error             { return nil }
func (temporaryStaging) getNotePath(local string) string    { return getHiddenPath(local, ".note") }
func (temporaryStaging) trackEnd(*textFile) error           { return nil }
func (temporaryStaging) loadEnd(filePosition) (int64, bool) { return 0, false }
func (temporaryStaging) wasClosedInFormat1() bool           { return false }

func (s temporaryStaging) getUploadPath(key string, batch int64) string {
	return resolvePath(fmt.Sprintf("%s.%s-%d", path.Base(key), s.id, batch))
}

func (temporaryStaging) getSpoolPaths(local string, _ int64) (work, retained, previous string) {
	return local + ".spool", "", local + ".old.spool"
}

// jobStaging keeps intermediate files in the job directory.
type jobStaging struct{ prefix string }

func (jobStaging) canRollBack() bool           { return true }
func (s jobStaging) createDirectory() error    { return os.MkdirAll(filepath.Dir(s.prefix), 0o777) }
func (s jobStaging) getNotePath(string) string { return s.prefix + ".note" }

func (s jobStaging) wasClosedInFormat1() bool {
	return fileExists(s.prefix+".closed") && !fileExists(s.getNotePath(""))
}

func (s jobStaging) getUploadPath(_ string, batch int64) string {
	return fmt.Sprintf("%s-%d", s.prefix, batch)
}

func (s jobStaging) getSpoolPaths(_ string, batch int64) (work, retained, previous string) {
	base := fmt.Sprintf("%s-%d", s.prefix, batch)
	return base + ".spool", base + ".kept", base + ".old"
}

func (s jobStaging) trackEnd(file *textFile) (err error) {
	file.endFile, err = os.OpenFile(s.prefix+".end", os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	return file.recordEnd(file.position)
}

func (s jobStaging) loadEnd(position filePosition) (end int64, isTracked bool) {
	data, err := os.ReadFile(s.prefix + ".end")
	if err != nil || len(data) != 16 {
		return 0, false
	}
	if start := int64(binary.LittleEndian.Uint64(data)); start != position.Start {
		return 0, true // a run has opened the file after foreign rows, and ended before its first commit
	}
	return int64(binary.LittleEndian.Uint64(data[8:])), true
}
