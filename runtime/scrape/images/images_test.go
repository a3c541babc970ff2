package images

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/scraper/filestore"
	"github.com/spidergen/spidergen/runtime/weburl"
)

func newDownload(content string, options Options) filestore.Download {
	fetch := func(file *os.File) (http.Header, error) {
		_, err := file.WriteString(content)
		return nil, err
	}
	url := weburl.MustParse("http://shop.test/a")
	return filestore.Download{Dir: "files", URL: url, Name: "a.png", Images: options, Fetch: fetch}
}

func encodePNG(t *testing.T, width, height int) string {
	t.Helper()
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, image.NewRGBA(image.Rect(0, 0, width, height))); err != nil {
		t.Fatal(err)
	}
	return encoded.String()
}

func withThumbnail(side int) Options { return Options{Thumbnails: []Thumbnail{{"small", side, side}}} }

func TestProcessImage(t *testing.T) {
	content := encodePNG(t, 40, 20)
	for name, test := range map[string]struct {
		content   string
		options   Options
		maxPixels int
		expected  string // in the thumbnail's format and size, or in the error
	}{
		"scaled down":     {content, withThumbnail(10), 800, "jpeg 10x5"},
		"not enlarged":    {content, withThumbnail(100), 0, "jpeg 40x20"},
		"too many pixels": {content, withThumbnail(10), 799, "images_max_pixels"},
		"too small":       {content, Options{MinWidth: 40, MinHeight: 21}, 0, "min_size"},
		"truncated":       {content[:45], withThumbnail(10), 0, "corrupt"},
		"not an image":    {"plain text", withThumbnail(10), 0, "not a JPEG"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			store := &filestore.Store{MaxPixels: test.maxPixels}
			_, _, err := store.SaveDownload(t.Context(), newDownload(test.content, test.options))
			thumbnail, _ := os.ReadFile("files/thumbs/small/a.png.jpg")
			size, format, _ := image.DecodeConfig(bytes.NewReader(thumbnail))
			actual := fmt.Sprintf("%s %dx%d %v", format, size.Width, size.Height, err)
			if !strings.Contains(actual, test.expected) {
				t.Errorf("got %q, expected %q", actual, test.expected)
			}
			if _, statErr := os.Stat("files/a.png"); (statErr == nil) != (err == nil) {
				t.Errorf("the download returned %v, but Stat returned %v", err, statErr)
			}
		})
	}
}

func TestMissingThumbnailMakesImageStale(t *testing.T) {
	t.Chdir(t.TempDir())
	store, content := &filestore.Store{Expires: time.Hour}, encodePNG(t, 4, 4)
	for i, step := range []struct {
		options       Options
		expectedFetch bool
	}{{Options{}, true}, {withThumbnail(2), true}, {withThumbnail(2), false}} {
		_, wasFetched, err := store.SaveDownload(t.Context(), newDownload(content, step.options))
		if err != nil || wasFetched != step.expectedFetch {
			t.Errorf("download %d: fetched = %t, error = %v", i, wasFetched, err)
		}
	}
}
