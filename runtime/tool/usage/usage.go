// Package usage defines the error for an invalid command line or invalid options: exit status 2.
package usage

import (
	"errors"
	"fmt"
	"strings"
)

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Wrap marks err as a usage error. It returns nil for nil.
func Wrap(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

// Errorf is [fmt.Errorf] for a usage error.
func Errorf(format string, args ...any) error { return Wrap(fmt.Errorf(format, args...)) }

// IsError reports whether err is or wraps a usage error.
func IsError(err error) bool {
	_, ok := errors.AsType[usageError](err)
	return ok
}

// ParseAssignment splits a flag value of the form name=value. The error omits text, which may be a secret.
func ParseAssignment(text string) (name, value string, err error) {
	name, value, found := strings.Cut(text, "=")
	if name = strings.TrimSpace(name); !found || name == "" {
		return "", "", Errorf("expected name=value")
	}
	return name, value, nil
}
