// Package hooks holds the Go functions that the example specs call.
package hooks

import (
	"bytes"
	"fmt"
	"image/color"
	"image/png"
)

// ReadBars decodes the PNG image of the login form: 16 bars, each a bit of the login code.
func ReadBars(pngData []byte) (int64, error) {
	const barCount = 16
	img, err := png.Decode(bytes.NewReader(pngData))
	if err != nil {
		return 0, fmt.Errorf("decoding the login image: %w", err)
	}
	size := img.Bounds().Size()
	var code int64
	for bar := range barCount {
		center := img.At((2*bar+1)*size.X/(2*barCount), size.Y/2)
		code <<= 1
		if color.GrayModel.Convert(center).(color.Gray).Y < 128 {
			code++
		}
	}
	return code, nil
}
