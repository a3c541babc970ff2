// Package templates holds the files of a new project, and the templates of a new spec.
package templates

import (
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/yamlwriter"
	"github.com/spidergen/spidergen/runtime/weburl"
	"github.com/spidergen/spidergen/spec"
)

var (
	//go:embed specs
	specTemplates embed.FS
	//go:embed project/bookshop.yaml
	exampleSpec []byte
	//go:embed project/gitignore
	gitignore []byte
	//go:embed project/settings.json
	editorSettings []byte
)

// SpecNames lists the spec templates. The first is the default.
var SpecNames = []string{"basic", "crawl", "sitemap", "xmlfeed", "csvfeed", "api", "login"}

// RenderSpec returns the spec template with the given name, with startURL substituted.
func RenderSpec(name string, startURL weburl.URL) (string, error) {
	template, err := specTemplates.ReadFile("specs/" + name + ".yaml")
	url := startURL.String()
	if name == "sitemap" && startURL.RequestTarget() == "/" {
		url = strings.TrimSuffix(startURL.WithoutFragment().String(), "/") + "/robots.txt"
	}
	scalar := yamlwriter.FormatInline(yamlwriter.NewString(yamlwriter.EscapeTemplate(url)))
	return strings.ReplaceAll(string(template), "{{url}}", scalar), err
}

// WriteProject writes the files of a new project to dir. It calls onFile
// for each one with "created" or, if the file already exists, with "kept".
func WriteProject(dir string, onFile func(action, name string)) error {
	schema, err := spec.BuildJSONSchema()
	if err != nil {
		return err
	}
	for _, file := range []struct {
		path    string
		content []byte
	}{
		{"specs/bookshop.yaml", exampleSpec},
		{".gitignore", gitignore},
		{"spidergen.schema.json", schema},
		{".vscode/settings.json", editorSettings},
	} {
		name := filepath.Join(dir, filepath.FromSlash(file.path))
		err := CreateFile(name, file.content)
		switch {
		case errors.Is(err, fs.ErrExist):
			onFile("kept", name)
		case err != nil:
			return err
		default:
			onFile("created", name)
		}
	}
	return nil
}

// CreateFile writes a new file and its parent directories. If the file exists, the error matches [fs.ErrExist].
func CreateFile(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
