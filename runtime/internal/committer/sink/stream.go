package sink

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

// streamSink writes to stdout, a pipe or a device, which cannot be rolled back.
type streamSink struct {
	w         io.Writer
	closers   []io.Closer
	tables    tableGroup
	format    textFormat
	state     formatState
	buffer    []byte // holds the header until the first row, so a crawl that fails to start prints nothing
	hasFailed bool
}

func openStream(destination output.Destination, tables tableGroup, options *Options) (sink, error) {
	s := &streamSink{w: options.Stdout, tables: tables, format: newTextFormat(destination.Kind, tables, options)}
	s.buffer = s.format.header()
	if destination.Path != output.Stdout {
		file, err := os.OpenFile(destination.Path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return nil, err
		}
		s.w, s.closers = file, []io.Closer{file}
	}
	if destination.Gzip {
		compressor := gzip.NewWriter(s.w)
		s.w, s.closers = compressor, append([]io.Closer{compressor}, s.closers...)
	}
	return s, nil
}

func (s *streamSink) write(_ context.Context, rows []item.Row) ([]output.RowError, error) {
	for _, row := range rows {
		if t := s.tables.findTable(row.Type); t != nil {
			s.buffer = s.format.appendRow(s.buffer, t, row.Values, s.state)
			s.state.HasRows = true
		}
	}
	return nil, s.flush()
}

func (s *streamSink) flush() error {
	if len(s.buffer) == 0 || s.hasFailed {
		return nil
	}
	_, err := s.w.Write(s.buffer)
	s.buffer = s.buffer[:0]
	s.hasFailed = err != nil
	return err
}

func (s *streamSink) close(context.Context, Outcome) error {
	s.buffer = append(s.buffer, s.format.trailer()...)
	err := s.flush()
	for _, closer := range s.closers {
		err = errors.Join(err, closer.Close())
	}
	return err
}
