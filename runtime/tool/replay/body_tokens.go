package replay

import (
	"regexp"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/parse/decompress"
)

var (
	// memberPattern matches a string member of JSON or JavaScript, also where that is escaped inside a string or an
	// HTML attribute. Its groups are the name and the value.
	memberPattern = compileLazily(
		`([\w-]+)(?:\\*["']|&quot;|&#34;)?\s*[:=]\s*(?:\\*["']|&quot;|&#34;)(?:Bearer )?((?:[^"'\\\s&<>]|\\+/)+)`)
	// urlParamPattern matches a query parameter, also after &amp; and \u0026.
	urlParamPattern = compileLazily(`(?:[?&#;]|\\u0026)([\w.-]+)=((?:[^"'\\\s&<>#;()]|\\/)+)`)
	jwtPattern      = compileLazily(`eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`)

	// These add to credentialNames. A token for a page, such as nextPageToken, is no credential.
	tokenMemberPattern = compileLazily(`(?i)^(id|session|user|api|security|login|client)?.?token$|` +
		`^(jwt|authorization)$|private.?key`)
	signedParamPattern = compileLazily(`(?i)^(x-(amz|goog)-(signature|credential|security-token)|signature|sig|` +
		`awsaccesskeyid|key-pair-id|(id.?)?token|jwt|auth|hmac)$`)
)

// addResponseTokens adds the values that response names as credentials: in JSON, in scripts and in URLs.
func (s *scrubber) addResponseTokens(response *Response) {
	if response == nil {
		return
	}
	s.addTextTokens(response.URL)
	for _, text := range response.Headers {
		s.addTextTokens(text)
	}
	body := decompress.NewMemoryBody(response.Body)
	if body.IsGzip() {
		unzipped, err := decompress.Gunzip(body, archiveLimit)
		if err != nil {
			return // the page reports it
		}
		defer unzipped.Close()
		body = unzipped
	}
	if data, err := body.Bytes(); err == nil {
		s.addTextTokens(string(data))
	}
}

func (s *scrubber) addTextTokens(text string) {
	addNamed := func(pattern, namePattern *regexp.Regexp) {
		for _, match := range pattern.FindAllStringSubmatch(text, -1) {
			name, value := match[1], strings.ReplaceAll(match[2], `\`, "")
			isCredential := credentialFieldPattern().MatchString(name) || namePattern.MatchString(name)
			if isCredential && isGeneratedValue(value) {
				s.addToken(value)
			}
		}
	}
	addNamed(memberPattern(), tokenMemberPattern())
	addNamed(urlParamPattern(), signedParamPattern())
	for _, token := range jwtPattern().FindAllString(text, -1) {
		s.addToken(token)
	}
}

// isGeneratedValue distinguishes a token from a label such as "Password", or from a link such as /reset-password/2.
// Replacing those throughout a page would change its items.
func isGeneratedValue(value string) bool {
	if strings.HasPrefix(value, "/") || strings.Contains(value, "://") {
		return false
	}
	return strings.ContainsAny(value, "0123456789") || len(value) >= 2*minTokenLength
}
