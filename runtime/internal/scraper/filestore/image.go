package filestore

import (
	"errors"
	"os"
)

// ErrImageTooSmall is the error for an image that is smaller than min_size.
var ErrImageTooSmall = errors.New("the image is smaller than min_size")

// ImageProcessor validates a downloaded image and writes its thumbnails. Package scrape/images
// implements it, so that only the crawlers that use image options link the codecs.
type ImageProcessor interface {
	// ListThumbnailPaths returns the paths that ProcessImage writes for the image called name.
	ListThumbnailPaths(name string) []string
	// ProcessImage is called before the image gets its final name. An error discards the image.
	ProcessImage(Image) error
}

// Image is a downloaded file for an [ImageProcessor]. Paths are relative to the download directory.
type Image struct {
	Name      string
	File      *os.File
	MaxPixels int // zero for no limit
	// WriteFile atomically creates the file at path, with the content that write writes.
	WriteFile func(path string, write func(*os.File) error) error
}
