package secret

// NewRedactedError returns an error that wraps cause and has message, which contains no secret, as its text.
func NewRedactedError(message string, cause error) error { return redactedError{message, cause} }

type redactedError struct {
	message string
	cause   error
}

func (e redactedError) Error() string { return e.message }
func (e redactedError) Unwrap() error { return e.cause }

// RedactError returns err with ${name} in place of each secret in its text.
func (v *Vault) RedactError(err error) error { return NewRedactedError(v.Redact(err.Error()), err) }
