package replay

import "strings"

// A recording stores the text of a page's error and problems. A later release may reword that text,
// so `spidergen test` compares these classes instead.

// ClassifyError returns the part of [Outcome.Error] that does not depend on the runtime's wording:
// "" for no error, the whole text for a failed assert, and "page failed" otherwise.
func ClassifyError(text string) string {
	if text == "" || strings.HasPrefix(text, "assert failed") {
		return text
	}
	return "page failed"
}

// ClassifyProblem returns the kind and the subject of an element of [Outcome.Problems], such as
// "field error: Book.price" or "item rejected: Book". Without a subject it returns "field error" or
// "warning".
func ClassifyProblem(text string) string {
	kind, rest, _ := strings.Cut(text, ": ")
	subject, _, hasMessage := strings.Cut(rest, ": ")
	// Other labels are prose, or the start of a message that has no label.
	isFieldName := hasMessage && strings.Contains(subject, ".") && !strings.ContainsAny(subject, ` "`)
	switch {
	case kind == "item rejected", kind == "field error" && isFieldName:
		return kind + ": " + subject
	case kind == "field error":
		return kind
	}
	return "warning"
}
