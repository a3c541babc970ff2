package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

// buildSchema takes the scale of each decimal column from scales.
func buildSchema(table *output.Table, scales decimalScales) *parquet.Schema {
	var fields []item.Field
	for _, c := range table.Columns {
		fields = append(fields, c.Field)
	}
	builder := schemaBuilder{scales: scales}
	return parquet.NewSchema(table.Name, builder.buildGroup(fields))
}

type schemaBuilder struct {
	scales     decimalScales
	nextColumn int // the index of the next leaf
}

// orderedGroup keeps the fields in the spec's order. A parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (o orderedGroup) Fields() []parquet.Field { return o.fields }

func (b *schemaBuilder) buildGroup(fields []item.Field) parquet.Node {
	group := orderedGroup{Group: parquet.Group{}}
	for _, f := range fields {
		if !f.Hidden {
			group.Group[f.Name] = b.buildNode(&f.Shape)
			group.fields = append(group.fields, parquet.Group{f.Name: group.Group[f.Name]}.Fields()...)
		}
	}
	return group
}

// isJSON reports whether shape is stored as JSON text. That includes a struct with only hidden fields, because
// Parquet has no empty group.
func isJSON(shape *item.Shape) bool {
	isVisible := func(field item.Field) bool { return !field.Hidden }
	return shape.Kind == item.JSONKind || shape.Kind == item.StructKind && !slices.ContainsFunc(shape.Fields, isVisible)
}

func (b *schemaBuilder) buildNode(shape *item.Shape) parquet.Node {
	node := parquet.JSON()
	switch shape.Kind {
	case item.StringKind:
		node = parquet.String()
	case item.IntKind:
		node = parquet.Int(64)
	case item.FloatKind:
		node = parquet.Leaf(parquet.DoubleType)
	case item.DecimalKind:
		node = parquet.Decimal(int(b.scales.getScale(b.nextColumn)), output.DecimalPrecision,
			parquet.FixedLenByteArrayType(decimalBytes))
	case item.BoolKind:
		node = parquet.Leaf(parquet.BooleanType)
	case item.DateKind:
		node = parquet.Date()
	case item.TimeKind:
		node = parquet.Timestamp(parquet.Microsecond)
	case item.ListKind:
		return parquet.Optional(parquet.List(b.buildNode(shape.Elem)))
	case item.MapKind:
		b.nextColumn++ // the key
		return parquet.Optional(parquet.Map(parquet.String(), b.buildNode(shape.Elem)))
	case item.StructKind:
		if !isJSON(shape) {
			return parquet.Optional(b.buildGroup(shape.Fields))
		}
	}
	b.nextColumn++
	return parquet.Optional(node)
}

// A shredder splits a nested row into the leaf columns of buildSchema (Dremel record shredding).
type shredder struct {
	columns   [][]parquet.Value
	byteCount int
	scales    decimalScales
}

func newShredder(schema *parquet.Schema, scales decimalScales) *shredder {
	return &shredder{columns: make([][]parquet.Value, len(schema.Columns())), scales: scales}
}

// levels locate a value in the nested row.
type levels struct {
	repetition int // the depth of the list in which it starts a new element
	definition int // how many of its optional and repeated ancestors are present
	depth      int // how many lists and maps it is in
	isNull     bool
}

func (s *shredder) appendRow(row parquet.Row, table *output.Table, values []item.Value) parquet.Row {
	column := 0
	for i := range table.Columns {
		column = s.shredValue(values[table.Columns[i].Index], &table.Columns[i].Shape, column, levels{})
	}
	for i, values := range s.columns {
		row = append(row, values...)
		s.columns[i] = values[:0]
	}
	return row
}

// shredValue appends v to the leaf columns of shape, which start at column, and returns the next column index.
func (s *shredder) shredValue(v item.Value, shape *item.Shape, column int, level levels) int {
	level.isNull = level.isNull || v.IsNull()
	if !level.isNull {
		level.definition++
	}
	switch {
	case shape.Kind == item.ListKind || shape.Kind == item.MapKind:
		return s.shredRepeated(v, shape, column, level)
	case shape.Kind == item.StructKind && !isJSON(shape):
		for i := range shape.Fields {
			var field item.Value
			if !level.isNull {
				field = v.Elements()[i]
			}
			if !shape.Fields[i].Hidden {
				column = s.shredValue(field, &shape.Fields[i].Shape, column, level)
			}
		}
		return column
	}
	return s.appendLeaf(v, shape, column, level)
}

func (s *shredder) shredRepeated(v item.Value, shape *item.Shape, firstColumn int, level levels) (nextColumn int) {
	shredElement := func(key, v item.Value) {
		column := firstColumn
		if shape.Kind == item.MapKind {
			column = s.appendLeaf(key, nil, column, level)
		}
		nextColumn = s.shredValue(v, shape.Elem, column, level)
		level.repetition = level.depth
	}
	if v.IsBlank() {
		level.isNull = true
		shredElement(item.Value{}, item.Value{})
		return nextColumn
	}
	level.definition++
	level.depth++
	if shape.Kind == item.MapKind {
		for key, v := range v.Entries() {
			shredElement(item.String(key), v)
		}
		return nextColumn
	}
	for _, v := range v.Elements() {
		shredElement(item.Value{}, v)
	}
	return nextColumn
}

func (s *shredder) appendLeaf(v item.Value, shape *item.Shape, column int, level levels) int {
	var leaf parquet.Value
	switch v.Kind() {
	case item.NullKind:
	case item.StringKind:
		leaf = parquet.ByteArrayValue([]byte(v.Text()))
	case item.IntKind:
		leaf = parquet.Int64Value(v.Int())
	case item.FloatKind:
		leaf = parquet.DoubleValue(v.Float())
	case item.DecimalKind:
		s.scales.widenScale(column, v.Decimal())
		leaf = encodeDecimal(v.Decimal(), s.scales.getScale(column))
	case item.BoolKind:
		leaf = parquet.BooleanValue(v.Bool())
	case item.DateKind:
		leaf = parquet.Int32Value(int32(v.Time().Unix() / (24 * 60 * 60)))
	case item.TimeKind:
		leaf = parquet.Int64Value(v.Time().UnixMicro())
	default:
		leaf = parquet.ByteArrayValue(v.AppendJSON(nil, shape))
	}
	s.byteCount += 8
	if leaf.Kind() == parquet.ByteArray {
		s.byteCount += len(leaf.ByteArray())
	}
	s.columns[column] = append(s.columns[column], leaf.Level(level.repetition, level.definition, column))
	return column + 1
}
