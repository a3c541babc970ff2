package main

import (
	"archive/tar"
	"crypto/x509"
	"debug/elf"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/demosite"
)

func TestImageRunsTheCrawler(t *testing.T) {
	requirePrograms(t, "tar")
	site := httptest.NewServer(demosite.New())
	defer site.Close()
	p := newTestProject(t)
	p.runCommand("spidergen", "init")
	output, _ := p.tryCommand("spidergen", "dist", "--image", "image.tar", "--target", "windows/amd64")
	p.assertContains(output, "--image needs one Linux target")
	p.runCommand("spidergen", "dist", "bookshop", "--image", "image.tar")

	p.writeFile("oci/.keep", "")
	p.runCommand("tar", "-x", "-f", "image.tar", "-C", "oci")
	index, err := layout.ImageIndexFromPath(filepath.Join(p.dir, "oci"))
	p.requireNoError(err)
	p.requireNoError(validate.Index(index))
	image, err := tarball.ImageFromPath(filepath.Join(p.dir, "image.tar"), nil) // as docker load reads it
	p.requireNoError(err)
	files := tar.NewReader(mutate.Extract(image))
	for header, err := files.Next(); err != io.EOF; header, err = files.Next() {
		p.requireNoError(err)
		if header.Typeflag == tar.TypeReg {
			content, err := io.ReadAll(files)
			p.requireNoError(err)
			p.writeFile("root/"+header.Name, string(content))
		}
	}
	configFile, err := image.ConfigFile()
	p.requireNoError(err)
	if configFile.Config.User != "65532:65532" || configFile.Architecture != runtime.GOARCH {
		t.Errorf("got %+v, expected a non-root user and this architecture", configFile)
	}
	if !x509.NewCertPool().AppendCertsFromPEM([]byte(p.readFile("root/etc/ssl/certs/ca-certificates.crt"))) {
		t.Error("the image has no CA certificate")
	}

	crawler := filepath.Join(p.dir, "root", configFile.Config.Entrypoint[0])
	executable, err := elf.Open(crawler)
	p.requireNoError(err)
	defer func() { _ = executable.Close() }()
	if executable.Section(".interp") != nil {
		t.Error("the crawler is linked dynamically")
	}
	if itemCount := strings.Count(p.runCommand(crawler, "-a", "base="+site.URL), `"price":`); itemCount != 60 {
		t.Errorf("%d items, expected 60", itemCount)
	}

	p.runCommand("spidergen", "dist", "bookshop")
	_, err = os.Stat(filepath.Join(p.dir, "dist", "linux-"+runtime.GOARCH, "bookshop"))
	p.requireNoError(err)
}
