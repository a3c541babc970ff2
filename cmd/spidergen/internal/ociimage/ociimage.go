// Package ociimage packs a static executable into an OCI image, with no container engine and no base image.
package ociimage

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const (
	userID  = 65532 // the convention for a user without privileges
	dataDir = "data"
)

// Executable is a static Linux program.
type Executable struct {
	Name, Architecture string
	Content            []byte
}

// Write writes a tar archive of an OCI layout, whose one image runs executable. Equal inputs give equal images.
func Write(w io.Writer, executable Executable) error {
	image, err := buildImage(executable)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "spidergen-image-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	files, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	tag := strings.ToLower(executable.Name) + ":latest"
	names := map[string]string{"org.opencontainers.image.ref.name": "latest", "io.containerd.image.name": tag}
	platform := v1.Platform{OS: "linux", Architecture: executable.Architecture}
	if err := files.AppendImage(image, layout.WithAnnotations(names), layout.WithPlatform(platform)); err != nil {
		return err
	}
	dockerManifest, err := encodeDockerManifest(image, tag)
	if err != nil {
		return err
	}
	if err := files.WriteFile("manifest.json", dockerManifest, 0o666); err != nil {
		return err
	}
	archive := tar.NewWriter(w)
	return errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close())
}

// encodeDockerManifest returns the file with which `docker load` reads the same blobs.
func encodeDockerManifest(image v1.Image, tag string) ([]byte, error) {
	manifest, err := image.Manifest()
	if err != nil {
		return nil, err
	}
	getBlobPath := func(blob v1.Descriptor) string { return path.Join("blobs", blob.Digest.Algorithm, blob.Digest.Hex) }
	descriptor := tarball.Descriptor{Config: getBlobPath(manifest.Config), RepoTags: []string{tag}}
	for _, layer := range manifest.Layers {
		descriptor.Layers = append(descriptor.Layers, getBlobPath(layer))
	}
	return json.Marshal(tarball.Manifest{descriptor})
}

func buildImage(executable Executable) (v1.Image, error) {
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err := mutate.ConfigFile(base, &v1.ConfigFile{
		OS: "linux", Architecture: executable.Architecture, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{"/bin/" + executable.Name}, WorkingDir: "/" + dataDir,
			User: fmt.Sprintf("%d:%[1]d", userID), Env: []string{"PATH=/bin", "HOME=/" + dataDir},
		},
	})
	if err != nil {
		return nil, err
	}
	// The first layer is the same in every image, so a registry stores it once.
	systemLayer, systemErr := buildLayer(listSystemFiles())
	programLayer, programErr := buildLayer([]file{
		{name: "bin/", mode: 0o755}, {name: "bin/" + executable.Name, mode: 0o755, content: executable.Content},
	})
	if err := errors.Join(systemErr, programErr); err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, systemLayer, programLayer)
}

// file is an entry of a layer. The name of a directory ends with a slash.
type file struct {
	name    string
	mode    int64
	ownerID int
	content []byte
}

func listSystemFiles() []file {
	var certificates []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil { // a PEM file cannot express that a root is partly distrusted
			certificates = append(certificates, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return []file{
		{name: dataDir + "/", mode: 0o755, ownerID: userID},
		{name: "tmp/", mode: 0o1777},
		{name: "etc/", mode: 0o755},
		{name: "etc/passwd", mode: 0o644, content: fmt.Appendf(nil, "nonroot:x:%d:%[1]d::/%s:\n", userID, dataDir)},
		{name: "etc/group", mode: 0o644, content: fmt.Appendf(nil, "nonroot:x:%d:\n", userID)},
		{name: "etc/ssl/", mode: 0o755},
		{name: "etc/ssl/certs/", mode: 0o755},
		{name: "etc/ssl/certs/ca-certificates.crt", mode: 0o644, content: certificates},
	}
}

func buildLayer(files []file) (v1.Layer, error) {
	var data bytes.Buffer
	archive := tar.NewWriter(&data)
	for _, f := range files {
		header := tar.Header{Name: f.name, Mode: f.mode, Uid: f.ownerID, Gid: f.ownerID, Size: int64(len(f.content))}
		if err := archive.WriteHeader(&header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(f.content); err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}
