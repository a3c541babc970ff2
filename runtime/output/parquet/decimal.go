package parquet

import (
	"math/big"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/shopspring/decimal"

	"github.com/spidergen/spidergen/runtime/output"
)

const decimalBytes = 16

// minScale is a trade-off. A query engine adds the scales of two factors, so a large scale overflows a product. A
// scale that followed the data exactly would differ between the files of one data set.
const minScale = 9

// decimalScales has the number of digits after the point, by the index of a leaf column.
type decimalScales map[int]int32

func (s decimalScales) getScale(column int) int32 {
	if scale, ok := s[column]; ok {
		return scale
	}
	return minScale
}

// widenScale raises the scale of column until it can represent d.
func (s decimalScales) widenScale(column int, d decimal.Decimal) {
	for scale := s.getScale(column); d.Exponent() < -scale && !d.Equal(d.Truncate(scale)); {
		scale++
		s[column] = scale
	}
}

// listScales returns the scales of the schema's decimal columns.
func listScales(schema *parquet.Schema) decimalScales {
	scales := decimalScales{}
	for _, path := range schema.Columns() {
		leaf, _ := schema.Lookup(path...)
		if logicalType := leaf.Node.Type().LogicalType(); logicalType != nil {
			if decimalType, ok := logicalType.Value.(*format.DecimalType); ok {
				scales[leaf.ColumnIndex] = decimalType.Scale
			}
		}
	}
	return scales
}

// computeScales returns scales that can represent the values of the previous file and of the new rows.
func computeScales(table *output.Table, previousPath string, readRows output.RowReader) (decimalScales, error) {
	schema := buildSchema(table, nil)
	scales := listScales(schema)
	err := visitPreviousFile(previousPath, func(file *parquet.File) error {
		scales = listScales(file.Schema())
		return nil
	})
	if err != nil || len(scales) == 0 {
		return scales, err
	}
	s := newShredder(schema, scales)
	var buffer parquet.Row
	for row, err := range readRows(table) {
		if err != nil {
			return nil, err
		}
		buffer = s.appendRow(buffer[:0], table, row.Values) // widens scales
	}
	return scales, nil
}

func rescaleRow(row parquet.Row, oldScales, newScales decimalScales) {
	for i, v := range row {
		if oldScale, newScale := oldScales[v.Column()], newScales[v.Column()]; oldScale != newScale && !v.IsNull() {
			row[i] = encodeDecimal(decodeDecimal(v, oldScale), newScale).
				Level(v.RepetitionLevel(), v.DefinitionLevel(), v.Column())
		}
	}
}

// twosComplementOffset is what the encoding adds to a negative number.
var twosComplementOffset = new(big.Int).Lsh(big.NewInt(1), 8*decimalBytes)

func encodeDecimal(d decimal.Decimal, scale int32) parquet.Value {
	n := d.Shift(scale).BigInt()
	if n.Sign() < 0 {
		n.Add(n, twosComplementOffset)
	}
	return parquet.FixedLenByteArrayValue(n.FillBytes(make([]byte, decimalBytes)))
}

func decodeDecimal(v parquet.Value, scale int32) decimal.Decimal {
	n := new(big.Int).SetBytes(v.ByteArray())
	if n.BitLen() == 8*decimalBytes {
		n.Sub(n, twosComplementOffset)
	}
	return decimal.NewFromBigInt(n, -scale)
}
