package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

// ColumnClass groups the SQL types by how they convert a value.
type ColumnClass int

// The column classes.
const (
	TextColumn     ColumnClass = iota // also any type that the dialect does not classify
	IntegerColumn                     // also a boolean
	NumberColumn                      // fixed-point or floating-point
	AffinityColumn                    // SQLite converts text that looks like a number, and keeps other text
	DateColumn
	TimestampColumn
)

// canStore reports whether a column of class c keeps the values of kind, within its precision.
func (c ColumnClass) canStore(kind item.Kind) bool {
	switch c {
	case IntegerColumn:
		return kind == item.IntKind || kind == item.BoolKind
	case NumberColumn:
		return IntegerColumn.canStore(kind) || kind == item.FloatKind || kind == item.DecimalKind
	case AffinityColumn:
		return kind != item.StringKind
	case DateColumn:
		return kind == item.DateKind
	case TimestampColumn:
		return kind == item.DateKind || kind == item.TimeKind
	}
	return true
}

// StoredColumn is a column of an existing table.
type StoredColumn struct {
	// The result columns of Dialect.ColumnQuery.
	Name, Type, Collation string
	IsNotNull             bool

	// Dialect.ClassifyColumn sets the other fields.
	Class                 ColumnClass
	Scale                 *int32 // digits after the point; nil if the type does not fix them
	FloatBits             int    // 32 or 64 for a floating-point type, otherwise 0
	IgnoresCase           bool   // in comparisons
	IgnoresTrailingSpaces bool   // in comparisons
	RequiresPrefixIndex   bool   // the type is too long for an ordinary index
}

// ParseType splits c.Type, such as "DECIMAL(10,2)", into its first word in lower case and its scale, if any.
func (c *StoredColumn) ParseType() (name string, scale *int32) {
	head, arguments, _ := strings.Cut(strings.ToLower(c.Type), "(")
	name, _, _ = strings.Cut(head, " ")
	var precision, digitCount int32
	if _, err := fmt.Sscanf(arguments, "%d,%d", &precision, &digitCount); err != nil {
		return name, nil
	}
	return name, &digitCount
}

// querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// queryColumns returns the columns of table, or none if it does not exist.
func (db *DB) queryColumns(ctx context.Context, source querier, table TableName) (columns []StoredColumn, err error) {
	query, args := db.ColumnQuery(table)
	rows, err := source.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var column StoredColumn
		if err := rows.Scan(&column.Name, &column.Type, &column.Collation, &column.IsNotNull); err != nil {
			return nil, err
		}
		db.ClassifyColumn(&column)
		columns = append(columns, column)
	}
	return columns, rows.Err()
}

func (db *DB) findColumn(columns []StoredColumn, name string) (StoredColumn, bool) {
	index := slices.IndexFunc(columns, func(column StoredColumn) bool { return db.isSameName(column.Name, name) })
	if index < 0 {
		return StoredColumn{}, false
	}
	return columns[index], true
}

// narrowColumn is a column that would silently change some values of its field. Rows with such a value are
// rejected.
type narrowColumn struct {
	field  output.Column
	stored StoredColumn
}

func (db *DB) listNarrowColumns(table *output.Table, storedColumns []StoredColumn) (columns []narrowColumn) {
	for _, field := range table.Columns {
		stored, _ := db.findColumn(storedColumns, field.Name)
		isNarrow := false
		switch field.Shape.Kind {
		case item.StringKind:
			isNarrow = field.Key && stored.IgnoresTrailingSpaces
		case item.IntKind:
			isNarrow = stored.FloatBits > 0 && stored.Class != AffinityColumn
		case item.FloatKind:
			isNarrow = stored.Scale != nil || stored.FloatBits == 32
		case item.DecimalKind:
			isNarrow = stored.Scale != nil || stored.FloatBits > 0
		}
		if isNarrow {
			columns = append(columns, narrowColumn{field, stored})
		}
	}
	return columns
}

// checkValues returns an invalidRowError if a column of table would change a value in rows.
func (db *DB) checkValues(ctx context.Context, tx *sql.Tx, table *output.Table, rows []item.Row) error {
	if _, isLoaded := db.narrowColumns[table]; !isLoaded {
		storedColumns, err := db.queryColumns(ctx, tx, db.ParseTableName(table.Name))
		if err != nil {
			return err
		}
		db.narrowColumns[table] = db.listNarrowColumns(table, storedColumns)
	}
	for _, column := range db.narrowColumns[table] {
		for _, row := range rows {
			if err := column.stored.checkValue(row.Values[column.field.Index]); err != nil {
				return invalidRowError{fmt.Errorf("%s: %w", column.field.Name, err)}
			}
		}
	}
	return nil
}

func (c *StoredColumn) checkValue(v item.Value) error {
	var number decimal.Decimal
	switch v.Kind() {
	case item.StringKind:
		if strings.HasSuffix(v.Text(), " ") {
			return fmt.Errorf("key %.80q ends with a space, which its column of type %s ignores in comparisons",
				v.Text(), c.Type)
		}
	case item.IntKind:
		number = decimal.NewFromInt(v.Int())
	case item.FloatKind:
		number = decimal.NewFromFloat(v.Float())
	case item.DecimalKind:
		number = v.Decimal()
	}
	if c.isRounded(number) {
		return fmt.Errorf("a column of type %s would round %.80s: change the column's type, or round the field",
			c.Type, number)
	}
	return nil
}

func (c *StoredColumn) isRounded(number decimal.Decimal) bool {
	if c.Scale != nil && !number.Equal(number.RoundDown(*c.Scale)) {
		return true
	}
	if c.FloatBits == 0 || c.Class == AffinityColumn && number.IsInteger() && number.BigInt().IsInt64() {
		return false
	}
	text := number.String()
	float, _ := strconv.ParseFloat(text, c.FloatBits) // an overflow gives infinity, which differs from text
	return strconv.FormatFloat(float, 'f', -1, c.FloatBits) != text
}
