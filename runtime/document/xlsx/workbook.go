package xlsx

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
)

// workbook holds the parts that all sheets share.
type workbook struct {
	archive       *zip.Reader
	sharedStrings []string
	styles        []numberFormat // by the index in a cell's s attribute
	uses1904Epoch bool
}

type relationship struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

type sheetEntry struct {
	Name           string `xml:"name,attr"`
	State          string `xml:"state,attr"`
	RelationshipID string `xml:"id,attr"`
}

// load reads the shared parts, and returns the path of a sheet.
func (w *workbook) load(ctx context.Context, sheetName string) (string, error) {
	packageParts, err := w.readRelationships(ctx, "")
	if err != nil {
		return "", err
	}
	workbookPath := findTarget(packageParts, "officeDocument")
	var index struct {
		XMLName    xml.Name `xml:"workbook"`
		Properties struct {
			Date1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []sheetEntry `xml:"sheets>sheet"`
	}
	if err := w.decodePart(ctx, workbookPath, &index); err != nil {
		return "", err
	}
	w.uses1904Epoch = index.Properties.Date1904
	parts, err := w.readRelationships(ctx, workbookPath)
	if err != nil {
		return "", err
	}
	sheetPath, err := findSheet(index.Sheets, parts, sheetName)
	if err != nil {
		return "", err
	}
	if target := findTarget(parts, "styles"); target != "" {
		if err := w.loadStyles(ctx, target); err != nil {
			return "", err
		}
	}
	if target := findTarget(parts, "sharedStrings"); target != "" {
		err = w.loadSharedStrings(ctx, target)
	}
	return sheetPath, err
}

func findSheet(sheets []sheetEntry, parts []relationship, name string) (string, error) {
	var names []string
	for _, sheet := range sheets {
		index := slices.IndexFunc(parts, func(r relationship) bool { return r.ID == sheet.RelationshipID })
		if index < 0 || path.Base(parts[index].Type) != "worksheet" { // such as a chart
			continue
		}
		isVisible := cmp.Or(sheet.State, "visible") == "visible"
		if name == "" && isVisible || strings.EqualFold(strings.TrimSpace(sheet.Name), strings.TrimSpace(name)) {
			return parts[index].Target, nil
		}
		names = append(names, sheet.Name)
	}
	if name == "" {
		return "", fmt.Errorf("the workbook has no visible sheet among %q", names)
	}
	return "", fmt.Errorf("the workbook has no sheet %q among %q", name, names)
}

// readRelationships returns the relationships of a part, with paths from the root of the archive.
func (w *workbook) readRelationships(ctx context.Context, part string) ([]relationship, error) {
	directory, name := path.Split(part)
	var list struct {
		Relationships []relationship `xml:"Relationship"`
	}
	err := w.decodePart(ctx, directory+"_rels/"+name+".rels", &list)
	for i := range list.Relationships {
		target := &list.Relationships[i].Target
		if !path.IsAbs(*target) {
			*target = path.Join("/", directory, *target)
		}
		*target = (*target)[1:]
	}
	return list.Relationships, err
}

func findTarget(relationships []relationship, kind string) string {
	for _, r := range relationships {
		if path.Base(r.Type) == kind {
			return r.Target
		}
	}
	return ""
}

func (w *workbook) loadSharedStrings(ctx context.Context, part string) error {
	return w.decodeEach(ctx, part, "si", func(text *richText) error {
		if len(w.sharedStrings) == maxCells {
			return errTooManyCells
		}
		w.sharedStrings = append(w.sharedStrings, text.String())
		return nil
	})
}

func (w *workbook) decodePart(ctx context.Context, part string, target any) error {
	return w.readPart(ctx, part, func(decoder *xml.Decoder) error { return decoder.Decode(target) })
}

// decodeEach calls visit with each element of a part that has the given name.
func (w *workbook) decodeEach[T any](ctx context.Context, part, name string, visit func(*T) error) error {
	return w.readPart(ctx, part, func(decoder *xml.Decoder) error {
		for {
			token, err := decoder.Token()
			if err == io.EOF {
				return nil
			}
			if start, ok := token.(xml.StartElement); ok && start.Name.Local == name {
				var element T
				if err = decoder.DecodeElement(&element, &start); err == nil {
					err = visit(&element)
				}
			}
			if err != nil {
				return err
			}
		}
	})
}

func (w *workbook) readPart(ctx context.Context, part string, read func(*xml.Decoder) error) error {
	index := slices.IndexFunc(w.archive.File, func(file *zip.File) bool {
		return strings.EqualFold(strings.ReplaceAll(file.Name, `\`, "/"), part)
	})
	if index < 0 {
		return fmt.Errorf("the ZIP file is not an xlsx workbook, or is damaged: it has no part %q", part)
	}
	file := w.archive.File[index]
	if file.UncompressedSize64 > maxPartBytes { // archive/zip fails a file that exceeds its declared size.
		return fmt.Errorf("%s of the workbook has %d bytes, and the limit is %d MiB",
			part, file.UncompressedSize64, maxPartBytes>>20)
	}
	reader, err := file.Open()
	if err == nil {
		defer func() { _ = reader.Close() }()
		err = read(xml.NewDecoder(contextReader{ctx, reader}))
	}
	if err == nil || errors.Is(err, errTooManyCells) || ctx.Err() != nil {
		return err
	}
	return fmt.Errorf("the workbook is damaged: %s: %w", part, err)
}

// contextReader fails once its context is done.
type contextReader struct {
	ctx    context.Context
	reader io.Reader
}

func (r contextReader) Read(p []byte) (int, error) {
	if err := context.Cause(r.ctx); err != nil {
		return 0, err
	}
	return r.reader.Read(p)
}
