package fetchpage

import (
	"io"
	"iter"

	"github.com/spidergen/spidergen/runtime/internal/parse/csv"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// ReadCSV yields the rows of CSV text as objects, keyed by its header. It detects the separator.
func ReadCSV(r io.Reader) iter.Seq2[jsonv.Value, error] { return csv.Read(r, 0) }
