package downloader

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
)

var (
	mediaTypePrefixes = []string{"image/", "video/", "audio/", "font/", "application/pdf"}

	// binarySubtypePrefixes lists only the subtypes of application/ that are certainly not text,
	// because a document that is taken for binary is skipped with no error.
	binarySubtypePrefixes = []string{
		"octet-stream", "zip", "x-zip", "x-tar", "x-7z", "x-rar", "x-iso", "x-ms",
		"msword", "vnd.ms-", "vnd.openxml", "vnd.rar",
	}
)

// selectBodyStorage decides from the status and the headers where the body goes.
func (p Policy) selectBodyStorage(response *httpclient.Response) httpclient.BodyStorage {
	switch {
	case p.SkipBinary && response.Status/100 == 2 && hasAnyPrefix(getContentType(response), mediaTypePrefixes):
		return httpclient.DiscardBody
	case p.SpoolBody:
		return httpclient.SpoolToFile
	}
	return httpclient.StoreInMemory
}

// isUsableWithoutBody reports whether a response whose body could not be read still decides the
// download: an error status that no page handles, or an oversized archive behind a discovered link.
func (d *Downloader) isUsableWithoutBody(download *Download, bodyErr *httpclient.BodyError) bool {
	response := bodyErr.Response
	if response.Status >= http.StatusBadRequest {
		return !d.isStatusAllowed(download, response.Status) &&
			!slices.Contains(download.Request.AcceptStatus, response.Status)
	}
	subtype, isApplication := strings.CutPrefix(getContentType(response), "application/")
	return response.Status == http.StatusOK && errors.Is(bodyErr, httpclient.ErrTooLarge) &&
		download.Policy.SkipBinary && isApplication && hasAnyPrefix(subtype, binarySubtypePrefixes)
}

func getContentType(response *httpclient.Response) string {
	return strings.ToLower(response.Header.Get("Content-Type"))
}

func hasAnyPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
