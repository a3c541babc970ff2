package curl

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/yamlwriter"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/weburl"
	"github.com/spidergen/spidergen/spec/source"
)

const formContentType = "application/x-www-form-urlencoded"

var (
	// credentialName is broad, because a needless param costs little and a committed credential a lot.
	credentialName = regexp.MustCompile(`(?i)pass(w|phrase|code)|pwd|secret|token|cookie|credential|jwt|[cx]srf|` +
		`nonce|auth($|[^o]|oriz|entic)|signature|(^|[-_.[])(sig|sid|key|pass|pw|otp|app_?id)]?$|sess(ion|.?id)|` +
		`(api|app|access|client|license|private|consumer|subscription|user).?key`)
	// embeddedPair matches a JSON member or a parameter inside a value, such as GraphQL variables or a URL.
	embeddedPair = regexp.MustCompile(`"([\w-]+)"\s*:\s*"([^"]*)|[?&;]([\w-]+)=([^&;]*)`)
	// pathCredential matches a session ID or a JSON Web Token in a path.
	pathCredential  = regexp.MustCompile(`(?i:;jsessionid=)[^/;]+|\beyJ[\w-]+\.[\w-]+\.[\w-]*`)
	cursorName      = regexp.MustCompile(`(?i)(page|next|continuation|cursor|sort).?(token|key)`)
	credentialValue = regexp.MustCompile(`^(eyJ[\w-]+\.[\w-]+\.|(?i:bearer) )`)
	// authScheme stays in the spec, so that the param is only the token.
	authScheme = regexp.MustCompile(`^[A-Za-z]+ +`)
	nonWord    = regexp.MustCompile(`[^a-z0-9]+`)
)

// siteHeaders apply to every request to the site. The others describe only the copied request.
var siteHeaders = []string{"User-Agent", "Accept-Language"}

// Draft is the part of a spec that sends a command's request.
type Draft struct {
	Params, Start *source.Node
	// DefaultHeaders is the value of default_request_headers, or nil.
	DefaultHeaders *source.Node
	// Notes say where the value of each secret param is.
	Notes []string

	envPrefix string
	secrets   map[string]string // the name of a param by its value
}

// Convert replaces each credential by a secret param, whose environment variable starts with the spider's name.
func (c *Command) Convert(spiderName string) (*Draft, error) {
	target := weburl.MustParse(c.URL) // Parse has validated it
	d := &Draft{
		Params: yamlwriter.NewBlockMapping(), Start: yamlwriter.NewBlockMapping(),
		envPrefix: convertToIdentifier(spiderName), secrets: map[string]string{},
	}
	yamlwriter.AddEntry(d.Params, "base", newText(target.Origin()))
	yamlwriter.AddEntry(d.Start, "url", yamlwriter.NewString("${base}"+d.convertTarget(target)))
	if c.Method != http.MethodGet && (c.Method != http.MethodPost || c.Body == "") ||
		c.Method == http.MethodGet && c.Body != "" {
		yamlwriter.AddEntry(d.Start, "method", newText(c.Method))
	}
	header := c.Header.Clone()
	body, err := d.convertBody(c.Body, header)
	d.convertHeaders(header)
	yamlwriter.AddEntry(d.Start, "body", body)
	return d, err
}

// convertTarget keeps the query as written, since a server may depend on its order and its escapes.
func (d *Draft) convertTarget(target weburl.URL) string {
	if target.Query() == "" {
		return d.convertPath(target.RequestTarget())
	}
	pairs := strings.Split(target.Query(), "&")
	for i, pair := range pairs {
		rawName, rawValue, _ := strings.Cut(pair, "=")
		pairs[i] = yamlwriter.EscapeTemplate(pair)
		if name, value := decodePair(pair); isCredential(name, value) {
			pairs[i] = yamlwriter.EscapeTemplate(rawName) + "=" + d.addSecret("query parameter", name, value)
			if value != rawValue {
				d.Notes[len(d.Notes)-1] += " Decode its URL escapes first."
			}
		}
	}
	return d.convertPath(target.Path()) + "?" + strings.Join(pairs, "&")
}

func (d *Draft) convertPath(path string) string {
	return pathCredential.ReplaceAllStringFunc(yamlwriter.EscapeTemplate(path), func(match string) string {
		if prefix, id, isSessionID := strings.Cut(match, "="); isSessionID {
			return prefix + "=" + d.addSecret("path parameter", prefix[1:], id)
		}
		return d.addSecret("path's", "token", match)
	})
}

func (d *Draft) convertHeaders(header http.Header) {
	own, defaults := yamlwriter.NewBlockMapping(), yamlwriter.NewBlockMapping()
	for _, name := range slices.Sorted(maps.Keys(header)) {
		value := strings.Join(header[name], ", ")
		switch {
		case name == "Referer":
			if end := strings.IndexAny(value, "?#;"); end >= 0 { // the rest may have a credential
				value = value[:end]
			}
			yamlwriter.AddEntry(own, name, newText(value))
		case name == "Cookie":
			reference := d.addSecret("header", name, strings.Join(header[name], "; "))
			yamlwriter.AddEntry(defaults, name, yamlwriter.NewString(reference))
		case isCredential(name, value):
			scheme := authScheme.FindString(value)
			yamlwriter.AddEntry(defaults, name, yamlwriter.NewString(scheme+d.addSecret("header", name, value[len(scheme):])))
			if scheme != "" {
				d.Notes[len(d.Notes)-1] += " Omit the word " + strings.TrimSpace(scheme) + "."
			}
		case slices.Contains(siteHeaders, name):
			yamlwriter.AddEntry(defaults, name, newText(value))
		default:
			yamlwriter.AddEntry(own, name, newText(value))
		}
	}
	if len(own.Entries) > 0 {
		yamlwriter.AddEntry(d.Start, "headers", own)
	}
	if len(defaults.Entries) > 0 {
		d.DefaultHeaders = defaults
	}
}

// convertBody removes Content-Type from header if the kind of body implies it.
func (d *Draft) convertBody(body string, header http.Header) (*source.Node, error) {
	if body == "" {
		return nil, nil
	}
	mediaType, parameters, _ := mime.ParseMediaType(header.Get("Content-Type")) // an invalid type is sent as text
	result := yamlwriter.NewBlockMapping()
	if document, err := jsonv.Parse(body); err == nil && document.Len() != nil {
		if mediaType == "application/json" {
			header.Del("Content-Type")
		}
		return yamlwriter.AddEntry(result, "json", d.convertJSON("", document)), nil
	}
	fields := yamlwriter.NewBlockMapping()
	switch {
	case mediaType == formContentType && strings.Contains(body, "="):
		header.Del("Content-Type")
		for pair := range strings.SplitSeq(body, "&") {
			name, value := decodePair(pair)
			d.addField(fields, name, value)
		}
		return yamlwriter.AddEntry(result, "form", fields), nil
	case mediaType == "multipart/form-data":
		header.Del("Content-Type")
		err := d.addParts(fields, multipart.NewReader(strings.NewReader(body), parameters["boundary"]))
		return yamlwriter.AddEntry(result, "multipart", fields), err
	case credentialName.MatchString(body):
		return yamlwriter.AddEntry(result, "text", yamlwriter.NewString(d.addSecret("request's", "body", body))), nil
	}
	return yamlwriter.AddEntry(result, "text", newText(body)), nil
}

func (d *Draft) addParts(fields *source.Node, parts *multipart.Reader) error {
	for {
		part, err := parts.NextPart()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return fmt.Errorf("the multipart body is invalid: %w", err)
		}
		if part.FileName() != "" {
			return errors.New("the multipart body uploads a file, which a spec cannot do")
		}
		value, err := io.ReadAll(part)
		if err != nil {
			return fmt.Errorf("the multipart body is invalid: %w", err)
		}
		d.addField(fields, part.FormName(), string(value))
	}
}

// addField makes a list of the values of a repeated name.
func (d *Draft) addField(fields *source.Node, name, value string) {
	node := d.convertText("field", name, value)
	switch previous := fields.Get(yamlwriter.EscapeTemplate(name)); {
	case previous == nil:
		yamlwriter.AddEntry(fields, yamlwriter.EscapeTemplate(name), node)
	case previous.Is(source.List):
		previous.Items = append(previous.Items, node)
	default:
		*previous = source.Node{Kind: source.List, Plain: true, Items: []*source.Node{new(*previous), node}}
	}
}

func (d *Draft) convertJSON(name string, v jsonv.Value) *source.Node {
	switch v.Kind() {
	case jsonv.NullKind:
		return &source.Node{Kind: source.Null}
	case jsonv.StringKind:
		return d.convertText("JSON member", name, v.String())
	case jsonv.NumberKind:
		const minPINLength = 4
		if len(v.String()) >= minPINLength && hasCredentialName(name) {
			reference := d.addSecret("JSON member", name, v.String())
			d.Notes[len(d.Notes)-1] += " It was a number, and is now sent as a string."
			return yamlwriter.NewString(reference)
		}
	case jsonv.ArrayKind:
		list := &source.Node{Kind: source.List, Plain: true}
		for _, element := range v.Elements() {
			list.Items = append(list.Items, d.convertJSON(name, element))
		}
		return list
	case jsonv.ObjectKind:
		mapping := yamlwriter.NewBlockMapping()
		for memberName, member := range v.All() {
			qualifiedName := memberName
			if hasCredentialName(name) && !hasCredentialName(memberName) { // as in {"auth": {"value": "..."}}
				qualifiedName = memberName + "_of_" + name
			}
			yamlwriter.AddEntry(mapping, yamlwriter.EscapeTemplate(memberName), d.convertJSON(qualifiedName, member))
		}
		return mapping
	}
	return &source.Node{Kind: source.Scalar, Text: v.String(), Plain: true}
}

func (d *Draft) convertText(kind, name, value string) *source.Node {
	if isCredential(name, value) {
		return yamlwriter.NewString(d.addSecret(kind, name, value))
	}
	return newText(value)
}

// addSecret declares a param for value, unless one has that value, and returns a reference to it.
func (d *Draft) addSecret(kind, name, value string) string {
	param := d.secrets[value]
	if param == "" {
		param = cmp.Or(convertToIdentifier(strings.TrimPrefix(name, "X-")), "credential")
		for d.Params.Has(param) || slices.Contains(reservedNames, param) || param[0] <= '9' {
			param = "secret_" + param
		}
		d.secrets[value] = param
		declaration := yamlwriter.NewFlowMapping("env", strings.ToUpper(d.envPrefix+"_"+param))
		yamlwriter.AddEntry(declaration, "secret", &source.Node{Kind: source.Scalar, Text: "true", Plain: true})
		yamlwriter.AddEntry(d.Params, param, declaration)
	}
	variable := d.Params.Get(param).Get("env").Text
	d.Notes = append(d.Notes, fmt.Sprintf("Set %s to the value of the %s %s.", variable, kind, name))
	return "${" + param + "}"
}

// reservedNames are the built-in variables that a credential's name may equal.
var reservedNames = []string{"body", "cookies", "session"}

func isCredential(name, value string) bool {
	return value != "" && (hasCredentialName(name) || credentialValue.MatchString(value)) ||
		slices.ContainsFunc(embeddedPair.FindAllStringSubmatch(value, -1), func(match []string) bool {
			return isCredential(match[1]+match[3], match[2]+match[4])
		})
}

func hasCredentialName(name string) bool {
	return credentialName.MatchString(name) && !cursorName.MatchString(name)
}

func decodePair(pair string) (name, value string) {
	decode := func(text string) string {
		decoded, err := url.QueryUnescape(text)
		if err != nil {
			return text
		}
		return decoded
	}
	name, value, _ = strings.Cut(pair, "=")
	return decode(name), decode(value)
}

func convertToIdentifier(name string) string {
	return strings.Trim(nonWord.ReplaceAllString(strings.ToLower(name), "_"), "_")
}

func newText(text string) *source.Node { return yamlwriter.NewString(yamlwriter.EscapeTemplate(text)) }
