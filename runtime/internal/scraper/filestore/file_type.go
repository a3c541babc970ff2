package filestore

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// ErrUnexpectedHTML is the error for a web page, such as a login form or a captcha, in place of a file.
var ErrUnexpectedHTML = errors.New("the response is an HTML page")

// extensionsByType lists the common types of files, each with its preferred extension first. The system's table is
// not used, so that a file has the same name on every machine.
var extensionsByType = map[string]string{
	"application/pdf": ".pdf", "application/epub+zip": ".epub", "application/rtf": ".rtf",
	"application/msword": ".doc", "application/vnd.ms-excel": ".xls", "application/vnd.ms-powerpoint": ".ppt",
	"application/vnd.openxmlformats-officedocument.wordprocessingml.document":   ".docx",
	"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet":         ".xlsx .xlsm",
	"application/vnd.openxmlformats-officedocument.presentationml.presentation": ".pptx",
	"application/vnd.oasis.opendocument.text":                                   ".odt",
	"application/vnd.oasis.opendocument.spreadsheet":                            ".ods",
	"application/vnd.oasis.opendocument.presentation":                           ".odp",

	"application/zip": ".zip", "application/x-zip-compressed": ".zip", "application/gzip": ".gz .tgz",
	"application/x-gzip": ".gz .tgz", "application/x-tar": ".tar", "application/x-bzip2": ".bz2",
	"application/x-xz": ".xz", "application/zstd": ".zst", "application/x-7z-compressed": ".7z",
	"application/vnd.rar": ".rar", "application/vnd.apache.parquet": ".parquet",
	"application/octet-stream": ".bin .exe .msi .dmg .iso .apk .deb .rpm .jar .whl .sqlite .dwg .stl .psd .kmz",

	"application/json": ".json .jsonl .geojson", "application/xml": ".xml .rss .kml .gpx", "text/xml": ".xml",
	"text/csv": ".csv", "text/tab-separated-values": ".tsv", "text/plain": ".txt", "text/calendar": ".ics",
	"text/css": ".css", "text/javascript": ".js", "application/javascript": ".js",

	"image/jpeg": ".jpg .jpeg .jpe .jfif", "image/png": ".png", "image/gif": ".gif", "image/webp": ".webp",
	"image/avif": ".avif", "image/heic": ".heic", "image/svg+xml": ".svg", "image/bmp": ".bmp",
	"image/tiff": ".tif .tiff", "image/x-icon": ".ico", "image/vnd.microsoft.icon": ".ico",

	"audio/mpeg": ".mp3", "audio/mp4": ".m4a", "audio/ogg": ".ogg .opus", "audio/wav": ".wav", "audio/flac": ".flac",
	"video/mp4": ".mp4 .m4v", "video/webm": ".webm", "video/quicktime": ".mov", "video/x-matroska": ".mkv",
	"video/x-msvideo": ".avi", "font/woff": ".woff", "font/woff2": ".woff2", "font/ttf": ".ttf", "font/otf": ".otf",
}

// scriptExtensionPattern matches the extensions that say nothing about a response: those of server programs, and
// the end of a number.
var scriptExtensionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(|\.(php\d?|as[hp]x?|axd|jsp|cfm|cgi|pl|do|action|dll|s?html?|\d+(v\d+)?))$`)
})

var extensionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\.tar)?\.[a-zA-Z0-9]{1,8}$`)
})

var fileExtensions = sync.OnceValue(func() (all []string) {
	for _, extensions := range extensionsByType {
		all = append(all, strings.Fields(extensions)...)
	}
	return all
})

// promisesFile reports whether name has the extension of a file that is not a web page.
func promisesFile(name string) bool {
	return slices.Contains(fileExtensions(), strings.ToLower(path.Ext(name)))
}

// contentSample is what a response says about its type.
type contentSample struct {
	head   []byte
	header http.Header // may be nil
}

func readSample(file io.ReaderAt, header http.Header) contentSample {
	head := make([]byte, 1024)
	length, _ := file.ReadAt(head, 0) // a shorter file ends with an error
	return contentSample{head[:length], header}
}

func (c contentSample) getMediaType() string {
	mediaType, _, _ := strings.Cut(c.header.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

var (
	htmlDocumentPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?is)^(\s|<!--.*?-->|<\?xml[^>]*>)*<(!doctype\s+html|html[\s>]|head>|body[\s>])`)
	})
	htmlTagPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^\s*<(h[1-6]|p|div|script|meta|title|form|a|br?|center|link|style|iframe)[\s>/]`)
	})
)

// isHTML requires evidence in the content, because many servers label every response as text/html.
func (c contentSample) isHTML() bool {
	head := bytes.TrimPrefix(c.head, []byte("\uFEFF"))
	isLabelled := c.getMediaType() == "text/html"
	return htmlDocumentPattern().Match(head) || isLabelled && htmlTagPattern().Match(head)
}

// selectExtension returns the extension for a file whose URL has urlExtension.
func (c contentSample) selectExtension(urlExtension string) string {
	// Two names of one format, such as .jpeg and .jpg, are no reason to change it.
	replaceUnlessAlias := func(extension string) string {
		current := strings.ToLower(path.Ext(urlExtension))
		for _, text := range extensionsByType {
			aliases := strings.Fields(text)
			if aliases[0] != ".bin" && slices.Contains(aliases, current) && slices.Contains(aliases, extension) {
				return urlExtension
			}
		}
		return extension
	}
	_, params, _ := mime.ParseMediaType(c.header.Get("Content-Disposition")) // a malformed one has no params
	namedExtension := extensionPattern().FindString(params["filename"])
	if !scriptExtensionPattern().MatchString(namedExtension) {
		return replaceUnlessAlias(strings.ToLower(namedExtension))
	}
	mediaType, detectedType := c.getMediaType(), http.DetectContentType(c.head)
	extension, _, _ := strings.Cut(extensionsByType[mediaType], " ")
	// The URL names the format more exactly than a container's type does: .docx is a ZIP file.
	isCertain := mediaType == detectedType && (strings.HasPrefix(mediaType, "image/") || mediaType == "application/pdf")
	switch {
	case isCertain && extension != "":
		return replaceUnlessAlias(extension)
	case !scriptExtensionPattern().MatchString(urlExtension):
		return urlExtension
	case c.isHTML():
		if strings.HasSuffix(strings.ToLower(urlExtension), ".htm") {
			return urlExtension
		}
		return ".html"
	case extension == "" || extension == ".bin":
		extension, _, _ = strings.Cut(extensionsByType[detectedType], " ")
		if extension == "" || extension == ".bin" {
			return urlExtension
		}
	}
	return extension
}
