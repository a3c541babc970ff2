// Package engine connects package regex to the optional package backtrack, so that regex does not import regexp2.
package engine

import (
	"errors"
	"time"
)

// Limits of one backtracking search of one text.
const (
	Timeout        = 2 * time.Second
	MaxMemoryBytes = 128 << 20
)

// ErrLimitExceeded means that a search exceeded Timeout or MaxMemoryBytes.
var ErrLimitExceeded = errors.New("backtracking limit exceeded")

// Match holds the start and end byte offsets of each group, or -1 for a group that did not participate.
type Match []int

// Backtracker is a pattern for the backtracking engine. It is safe for concurrent use.
type Backtracker interface {
	// Compile reports whether the pattern is invalid. The other methods compile it on first use.
	Compile() error
	// FindFirst returns nil if text has no match.
	FindFirst(text string) (Match, error)
	// FindAll returns the matches that Python's re.finditer would.
	FindAll(text string) ([]Match, error)
}

// NewBacktracker takes a pattern in .NET syntax. Package backtrack sets it; it is nil in a program that does not import
// that package.
var NewBacktracker func(source string, groupCount int) Backtracker
