package spec

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/spidergen/spidergen/spec/source"
)

// Errors lists the errors found in one or more specs.
type Errors = source.Errors

// Find returns the spec files among paths, searching directories recursively.
func Find(paths ...string) ([]string, error) {
	var files []string
	for _, root := range paths {
		info, err := os.Stat(root)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			if strings.HasPrefix(info.Name(), "_") {
				return nil, fmt.Errorf("%s is not a spider, because its name starts with _", root)
			}
			files = append(files, filepath.Clean(root))
			continue
		}
		err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || path == "." {
				return err
			}
			skipped := strings.ContainsAny(entry.Name()[:1], "_.") || entry.Name() == "testdata"
			extension := strings.ToLower(filepath.Ext(path))
			switch {
			case entry.IsDir() && skipped:
				return fs.SkipDir
			case !entry.IsDir() && !skipped && (extension == ".yaml" || extension == ".yml"):
				files = append(files, filepath.Join(root, path))
			}
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", root, err)
		}
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

// Load reads and checks spec files. It returns the errors of all the specs together, as [Errors].
func Load(files ...string) ([]*Spider, error) {
	spiders := make([]*Spider, len(files))
	names := make([]source.Pos, len(files))
	fileErrors := make([]Errors, len(files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		group.Go(func() error {
			data, err := os.ReadFile(file)
			if err != nil {
				return err
			}
			if root := parseWithExtends(file, data, nil, &fileErrors[i]); root != nil {
				spiders[i] = checkSpec(file, root, &fileErrors[i])
				names[i] = findNamePos(root)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	errs := slices.Concat(fileErrors...)
	// Names are compared case-insensitively: each becomes a directory, and some file systems ignore case.
	byName := map[string]*Spider{}
	for i, spider := range spiders {
		if spider == nil {
			continue
		}
		if other := byName[strings.ToLower(spider.Name)]; other != nil {
			errs.Add(names[i], "the spider in %s is also named %s", other.File, other.Name)
		}
		byName[strings.ToLower(spider.Name)] = spider
	}
	if err := errs.Err(); err != nil {
		return nil, err
	}
	return spiders, nil
}

// Parse checks the spec in data. Relative paths in it are resolved against the directory of file.
func Parse(file string, data []byte) (*Spider, error) {
	var errs Errors
	root := parseWithExtends(file, data, nil, &errs)
	if root == nil {
		return nil, errs.Err()
	}
	spider := checkSpec(file, root, &errs)
	if err := errs.Err(); err != nil {
		return nil, err
	}
	return spider, nil
}
