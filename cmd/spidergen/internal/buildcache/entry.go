package buildcache

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// maxEntries bounds the cache, since every edit of a spec produces a new executable.
const maxEntries = 32

// entry is the cache directory of one executable.
type entry struct {
	parentDir  string
	spiderKey  string // the digest of the spider's generated packages and of the runtime
	variantKey string // the digest of the main package, which depends on the extra backends
	name       string
}

// entryMetadata describes the inputs of an executable that the entry's keys do not cover.
type entryMetadata struct {
	ReplayDigest string
	// InputStamps holds the stamp of each editable source file and directory, by path.
	InputStamps map[string]string
}

func (e entry) dir() string { return filepath.Join(e.parentDir, e.spiderKey+"-"+e.variantKey) }

func (e entry) binaryPath() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(e.dir(), e.name+".exe")
	}
	return filepath.Join(e.dir(), e.name)
}

func (e entry) metadataPath() string { return filepath.Join(e.dir(), "metadata.json") }

// listVariants returns the existing entries with the same spiderKey.
func (e entry) listVariants() []entry {
	dirs, _ := os.ReadDir(e.parentDir) // it does not exist before the first build
	var variants []entry
	for _, dir := range dirs {
		if variantKey, ok := strings.CutPrefix(dir.Name(), e.spiderKey+"-"); ok {
			e.variantKey = variantKey
			variants = append(variants, e)
		}
	}
	return variants
}

// validate reports whether the executable exists and its inputs are
// unchanged. If so, it marks the entry as recently used.
func (e entry) validate() (metadata entryMetadata, valid bool) {
	content, err := os.ReadFile(e.metadataPath())
	if err != nil || json.Unmarshal(content, &metadata) != nil || readStamp(e.binaryPath()) == "" {
		return metadata, false
	}
	for path, stamp := range metadata.InputStamps {
		if readStamp(path) != stamp {
			return metadata, false
		}
	}
	_ = os.Chtimes(e.dir(), time.Time{}, time.Now()) // a failure affects only the eviction order
	return metadata, true
}

// store moves the file binary into the entry.
func (e entry) store(binary string, metadata entryMetadata) error {
	content, err := json.Marshal(metadata)
	if err != nil {
		return err
	}
	if err := os.Rename(binary, e.binaryPath()); err != nil {
		return err
	}
	return os.WriteFile(e.metadataPath(), content, 0o666)
}

func readStamps(paths []string) map[string]string {
	stamps := map[string]string{}
	for _, path := range paths {
		stamps[path] = readStamp(path)
	}
	return stamps
}

// readStamp returns the size and modification time of a file or directory, or "" if it does not exist.
func readStamp(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// evictEntries removes all but the maxEntries most recently used entries in
// parentDir. It ignores errors, which only leave the cache larger.
func evictEntries(parentDir string) {
	dirs, _ := os.ReadDir(parentDir)
	var infos []os.FileInfo
	for _, dir := range dirs {
		if info, err := dir.Info(); err == nil {
			infos = append(infos, info)
		}
	}
	slices.SortFunc(infos, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range infos[min(len(infos), maxEntries):] {
		_ = os.RemoveAll(filepath.Join(parentDir, info.Name()))
	}
}
