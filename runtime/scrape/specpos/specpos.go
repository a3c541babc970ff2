// Package specpos builds the "file:line" positions that a crawler uses in messages and counter names.
//
// Generated code states each position relative to the previous one, so that inserting a line in a
// spec changes one generated line instead of every position below it.
package specpos

import "strconv"

// Cursor is a line number in a spec file.
type Cursor struct {
	file string
	line int
}

// NewCursor returns a cursor before the first line of file.
func NewCursor(file string) *Cursor { return &Cursor{file: file} }

// Advance moves the cursor down by lineCount lines and returns the new position.
func (c *Cursor) Advance(lineCount int) string {
	c.line += lineCount
	return c.file + ":" + strconv.Itoa(c.line)
}
