// Package images implements the min_size and thumbnails options of a download step. Generated code
// imports it only if the spec uses them, because it links the image codecs.
package images

import (
	"fmt"
	"image"
	_ "image/gif" // registers a format for image.Decode, as the other blank imports do
	"image/jpeg"
	_ "image/png"
	"io"
	"math"
	"os"
	"path"
	"runtime"
	"strings"

	_ "golang.org/x/image/bmp"
	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp"

	"github.com/spidergen/spidergen/runtime/internal/scraper/filestore"
)

const jpegQuality = 85

// decodeSlots limits the number of decoded images in memory.
var decodeSlots = make(chan struct{}, runtime.GOMAXPROCS(0))

// Options is the value of the Images field of scrape.DownloadOptions.
type Options struct {
	Thumbnails          []Thumbnail
	MinWidth, MinHeight int
}

// Thumbnail is a JPEG copy of an image, scaled to fit Width and Height.
type Thumbnail struct {
	Name          string
	Width, Height int
}

// ListThumbnailPaths implements [filestore.ImageProcessor].
func (o Options) ListThumbnailPaths(name string) (paths []string) {
	for _, thumbnail := range o.Thumbnails {
		paths = append(paths, thumbnail.buildPath(name))
	}
	return paths
}

// ProcessImage implements [filestore.ImageProcessor].
func (o Options) ProcessImage(download filestore.Image) error {
	size, _, err := image.DecodeConfig(io.NewSectionReader(download.File, 0, math.MaxInt64))
	switch {
	case err != nil:
		return fmt.Errorf("not a JPEG, PNG, GIF, WebP or BMP image: %w", err)
	case size.Width < o.MinWidth || size.Height < o.MinHeight:
		return filestore.ErrImageTooSmall
	case download.MaxPixels > 0 && int64(size.Width)*int64(size.Height) > int64(download.MaxPixels):
		return fmt.Errorf("an image of %dx%d exceeds images_max_pixels (%d)", size.Width, size.Height,
			download.MaxPixels)
	case len(o.Thumbnails) == 0:
		return nil
	}

	decodeSlots <- struct{}{}
	defer func() { <-decodeSlots }()
	original, _, err := image.Decode(io.NewSectionReader(download.File, 0, math.MaxInt64))
	if err != nil {
		return fmt.Errorf("corrupt image: %w", err)
	}
	for _, thumbnail := range o.Thumbnails {
		err := download.WriteFile(thumbnail.buildPath(download.Name), func(file *os.File) error {
			return jpeg.Encode(file, thumbnail.scaleImage(original), &jpeg.Options{Quality: jpegQuality})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// buildPath keeps any extension other than .jpg, so that a.png and a.gif get different thumbnails.
func (t Thumbnail) buildPath(name string) string {
	return path.Join("thumbs", t.Name, strings.TrimSuffix(name, ".jpg")+".jpg")
}

// scaleImage keeps the aspect ratio, never enlarges, and replaces transparency with white.
func (t Thumbnail) scaleImage(original image.Image) image.Image {
	width, height := float64(original.Bounds().Dx()), float64(original.Bounds().Dy())
	scale := min(1, float64(t.Width)/width, float64(t.Height)/height)
	bounds := image.Rect(0, 0, max(1, int(math.Round(width*scale))), max(1, int(math.Round(height*scale))))
	scaled := image.NewRGBA(bounds)
	draw.Draw(scaled, bounds, image.White, image.Point{}, draw.Src)
	draw.BiLinear.Scale(scaled, bounds, original, original.Bounds(), draw.Over, nil)
	return scaled
}
