package output

import (
	"context"
	"io"
	"iter"
	"slices"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/state"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

// BackendNames lists, in sorted order, the backends that a crawler links only when it needs them.
var BackendNames = []string{"browser", "mongodb", "mysql", "parquet", "postgres", "redis", "s3", "sqlite", "xlsx"}

// Backend is the driver of one kind of output. Exactly one of Store, List, Bucket and Assembler is set.
type Backend struct {
	Name      string
	Store     func(ctx context.Context, url string) (Store, error)
	List      func(ctx context.Context, url, key string) (List, error)
	Bucket    func(ctx context.Context, url string) (Bucket, error)
	Assembler Assembler
	Frontier  frontier.Driver // set by a backend that can also store the crawl state
	State     state.Opener    // set by a backend that can store what outlives a crawl
}

// BackendName implements cli.Backend.
func (b Backend) BackendName() string { return b.Name }

// Store is a database connection. Its methods wrap a retryable error in [TransientError].
type Store interface {
	// Prepare creates the table, or adds its missing columns and unique index.
	Prepare(ctx context.Context, table *Table) error
	// Write upserts rows, except those for which it returns a RowError.
	Write(ctx context.Context, table *Table, rows []item.Row) ([]RowError, error)
	// Scan calls visit with the given columns of every stored row. It reuses the slice.
	Scan(ctx context.Context, table *Table, columns []Column, visit func([]item.Value) error) error
	Close() error
}

// List is a list on a server. Append wraps a retryable error in [TransientError].
type List interface {
	Append(ctx context.Context, values [][]byte) error
	Close() error
}

// Bucket is an object store. Its methods wrap a retryable error in [TransientError].
type Bucket interface {
	// CheckWritable returns an error if the credentials do not permit Upload. It changes no object.
	CheckWritable(ctx context.Context, key string) error
	// ModTime returns the object's modification time in whole seconds, or the zero time if it does not exist.
	// It also returns the zero time if reading is denied, and Upload then fails rather than replace that object.
	ModTime(ctx context.Context, key string) (time.Time, error)
	Download(ctx context.Context, key string, w io.Writer) error
	Upload(ctx context.Context, key, path string) error
	Copy(ctx context.Context, fromKey, toKey string) error
	Remove(ctx context.Context, key string) error
}

// Assembler writes a file format that does not support appending rows. The rows are spooled until the
// file is complete. A non-empty previousPath names an existing file whose rows precede the new ones.
type Assembler interface {
	// CheckTables is called before the crawl, and returns an error if Assemble would fail for these tables.
	CheckTables(tables []*Table, previousPath string) error
	// CheckValue returns an error if the format cannot represent value.
	CheckValue(value item.Value, shape *item.Shape) error
	Assemble(w io.Writer, tables []*Table, previousPath string, readRows RowReader) error
}

// RowReader returns the spooled rows of a table.
type RowReader func(*Table) iter.Seq2[item.Row, error]

// RowError reports a row that an output rejected.
type RowError struct {
	Index int // in the rows passed to Write
	Err   error
}

// BackendsOf returns the names of the backends that a crawler must link to write an output.
func BackendsOf(to, format string) []string {
	destination, _ := ParseDestination(to, format)
	var names []string
	if destination.Bucket != "" || normalizeKind(format) == "s3" {
		names = append(names, "s3")
	}
	if destination.IsStore() || destination.IsAssembled() {
		names = append(names, destination.Kind)
	}
	return names
}

// FindBackend returns the backend with the given name, or a usage error that says how to link it.
func FindBackend(backends []Backend, name string) (Backend, error) {
	index := slices.IndexFunc(backends, func(backend Backend) bool { return backend.Name == name })
	if index < 0 {
		return Backend{}, usage.Errorf("this crawler was built without %s: use `spidergen build --with %[1]s`, "+
			"or in a Go program add %[1]s.Backend to Options.Backends", name)
	}
	return backends[index], nil
}

// Connect opens the database at a URL such as postgres://host/db. The error never contains the password.
func Connect(ctx context.Context, backends []Backend, url string) (Store, error) {
	destination, err := ParseDestination(url, "")
	if err != nil || !destination.IsStore() || destination.Kind == "redis" {
		// The message omits url, because the password of a malformed URL cannot be located for redaction.
		return nil, usage.Errorf("invalid database address: " +
			"expected a URL that starts with sqlite:, postgres:// or mysql://")
	}
	backend, err := FindBackend(backends, destination.Kind)
	if err != nil {
		return nil, err
	}
	address := ParseAddress(url)
	store, err := backend.Store(ctx, address.URL())
	return store, address.RedactError(err)
}
