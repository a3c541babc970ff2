package output

import (
	"path/filepath"
	"regexp"
	"strings"
)

var sqliteSchemePattern = regexp.MustCompile(`(?i)^sqlite3?:(//)?`)

// ParseSQLitePath returns the file of an address such as sqlite:PATH. It treats three slashes as the start of an
// absolute path, as in a URL. Before a bare file name, a dot or a drive letter, it treats them as SQLAlchemy does:
// the path is what follows them.
func ParseSQLitePath(address string) string {
	path := sqliteSchemePattern.ReplaceAllString(address, "")
	rest, hasSlash := strings.CutPrefix(path, "/")
	if hasSlash && (!strings.Contains(rest, "/") || strings.HasPrefix(rest, ".") || filepath.IsAbs(rest)) {
		return rest
	}
	return path
}

// IsSameSQLite reports whether both addresses are SQLite URLs of one path.
func IsSameSQLite(first, second string) bool {
	if !sqliteSchemePattern.MatchString(first) || !sqliteSchemePattern.MatchString(second) {
		return false
	}
	firstPath, firstErr := filepath.Abs(ParseSQLitePath(first))
	secondPath, secondErr := filepath.Abs(ParseSQLitePath(second))
	return firstErr == nil && secondErr == nil && firstPath == secondPath
}
