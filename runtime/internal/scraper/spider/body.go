package spider

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/parse/charset"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/secret"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/weburl"
)

type bodyKind int

const (
	bodyNone bodyKind = iota
	bodyJSON
	bodyForm
	bodyMultipart
	bodyText
)

const (
	mediaTypeJSON      = "application/json"
	mediaTypeForm      = "application/x-www-form-urlencoded"
	mediaTypeMultipart = "multipart/form-data"
	mediaTypeText      = "text/plain"
)

// Body is the body of a request. The zero value is no body.
type Body struct {
	kind       bodyKind
	json       jsonv.Value
	text       string      // a text body, or the encoded form of the previous page
	pairs      []Pair      // the explicit form fields
	formFields []dom.Field // the fields of a submitted form, which pairs override
	charset    string      // of a submitted form; empty for UTF-8
}

// JSONBody returns a body of type application/json.
func JSONBody(v jsonv.Value) Body { return Body{kind: bodyJSON, json: v} }

// FormBody returns a URL-encoded form. With [Page.Submit], it overrides the form's fields.
func FormBody(fields ...Pair) Body { return Body{kind: bodyForm, pairs: fields} }

// MultipartBody returns a body of type multipart/form-data.
func MultipartBody(fields ...Pair) Body { return Body{kind: bodyMultipart, pairs: fields} }

// TextBody returns a body of type text/plain.
func TextBody(text string) Body { return Body{kind: bodyText, text: text} }

// encode returns the sealed body. The encoding is deterministic, because it is part of the fingerprint.
func (b Body) encode(secrets *secret.Vault) (body []byte, contentType string) {
	switch b.kind {
	case bodyJSON:
		return []byte(secrets.Seal(string(b.json.AppendJSON(nil)), secret.JSON)), mediaTypeJSON
	case bodyForm:
		return []byte(secrets.Seal(b.encodeForm(), secret.URL)), mediaTypeForm
	case bodyMultipart:
		return b.encodeMultipart(secrets)
	}
	return []byte(secrets.Seal(b.text, secret.Raw)), mediaTypeText + "; charset=" + cmp.Or(b.charset, "utf-8")
}

// mergeFields puts each pair at the position of the form field with its name, or else at the end.
func (b Body) mergeFields() []dom.Field {
	fields := slices.Clone(b.formFields)
	for _, pair := range b.pairs {
		var overrides []dom.Field
		for _, text := range pair.Values {
			overrides = append(overrides, dom.Field{Name: pair.Name, Value: text})
		}
		hasName := func(f dom.Field) bool { return f.Name == pair.Name }
		if len(overrides) > 0 && slices.ContainsFunc(b.formFields, hasName) {
			index := slices.IndexFunc(fields, hasName)
			fields = slices.Insert(slices.DeleteFunc(fields, hasName), index, overrides...)
		} else {
			fields = append(fields, overrides...)
		}
	}
	return fields
}

func (b Body) encodeForm() string {
	if b.text != "" { // the fields that are not overridden keep their exact bytes
		return weburl.MustParse("http://form/").WithQuery(b.text).MergeQuery(b.pairs...).Query()
	}
	var pairs []Pair
	for _, field := range b.mergeFields() {
		pairs = append(pairs, Pair{Name: field.Name, Values: []string{field.Value}})
	}
	return weburl.EncodeForm(pairs, b.charset)
}

func (b Body) encodeCharset(text string) string {
	if b.charset == "" {
		return text
	}
	return charset.Encode(b.charset, text)
}

var partNameEscaper = strings.NewReplacer(`"`, "%22", "\r", "%0D", "\n", "%0A")

// encodeMultipart derives the boundary from the hash of the parts, so that no part can contain it.
func (b Body) encodeMultipart(secrets *secret.Vault) (body []byte, contentType string) {
	var parts []string
	for _, field := range b.mergeFields() {
		header := `Content-Disposition: form-data; name="` + partNameEscaper.Replace(b.encodeCharset(field.Name)) + `"`
		if field.File {
			header += "; filename=\"\"\r\nContent-Type: application/octet-stream"
		}
		parts = append(parts, secrets.Seal(header+"\r\n\r\n"+b.encodeCharset(field.Value), secret.Raw))
	}
	boundary := fmt.Sprintf("----FormBoundary%x", sha256.Sum224([]byte(strings.Join(parts, ""))))[:56]
	for _, part := range parts {
		body = fmt.Appendf(body, "--%s\r\n%s\r\n", boundary, part)
	}
	return fmt.Appendf(body, "--%s--\r\n", boundary), mediaTypeMultipart + "; boundary=" + boundary
}

// mergeOnto returns b merged into the body of previous. It returns b alone if their kinds differ.
func (b Body) mergeOnto(previous *request.Request, secrets *secret.Vault) Body {
	text := secrets.Unseal(string(previous.Body))
	mediaType, mediaParams, _ := mime.ParseMediaType(previous.ContentType)
	switch {
	case mediaType == mediaTypeJSON && b.kind == bodyJSON:
		base, _ := jsonv.Parse(text) // encode wrote it
		b.json = mergeObjects(base, b.json, true)
	case mediaType == mediaTypeForm && b.kind == bodyForm:
		b.text = text
	case mediaType == mediaTypeMultipart && (b.kind == bodyForm || b.kind == bodyMultipart):
		b.kind = bodyMultipart
		b.formFields = decodeMultipart(text, mediaParams["boundary"])
	}
	return b
}

func decodeMultipart(body, boundary string) (fields []dom.Field) {
	reader := multipart.NewReader(strings.NewReader(body), boundary)
	for {
		part, err := reader.NextRawPart()
		if err != nil {
			return fields
		}
		text, _ := io.ReadAll(part) // it is in memory, and encodeMultipart wrote it
		isFile := part.Header.Get("Content-Type") != ""
		fields = append(fields, dom.Field{Name: part.FormName(), Value: string(text), File: isFile})
	}
}

// mergeObjects returns base with the members of overrides set in it, or overrides if either is not an
// object. With recursive, nested objects are merged too.
func mergeObjects(base, overrides jsonv.Value, recursive bool) jsonv.Value {
	if base.Kind() != jsonv.ObjectKind || overrides.Kind() != jsonv.ObjectKind {
		return overrides
	}
	var members []jsonv.Member
	for name, v := range base.Members().All() {
		members = append(members, jsonv.Member{Name: name, Value: v})
	}
	for name, v := range overrides.Members().All() {
		switch i := slices.IndexFunc(members, func(m jsonv.Member) bool { return m.Name == name }); {
		case i < 0:
			members = append(members, jsonv.Member{Name: name, Value: v})
		case recursive:
			members[i].Value = mergeObjects(members[i].Value, v, true)
		default:
			members[i].Value = v
		}
	}
	return jsonv.Object(members...)
}
