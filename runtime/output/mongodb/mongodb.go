// Package mongodb writes items to MongoDB, a collection for each item type.
package mongodb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/connstring"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

// Backend handles mongodb://USER:PASSWORD@HOST/DATABASE.
var Backend = output.Backend{Name: "mongodb", Store: openStore}

type store struct{ db *mongo.Database }

func openStore(ctx context.Context, address string) (output.Store, error) {
	parsed, err := connstring.ParseAndValidate(address)
	if err == nil && parsed.Database == "" {
		err = errors.New("the address has no database name: expected mongodb://host/database")
	}
	if err != nil {
		return nil, usage.Wrap(err)
	}
	// The commit that follows a write assumes that it is durable, so it must be journaled. Majority is requested
	// only from a replica set: a standalone MongoDB 8 acknowledges it before journaling.
	concern := writeconcern.Journaled()
	if parsed.ReplicaSet != "" || len(parsed.Hosts) > 1 {
		concern.W = writeconcern.WCMajority
	}
	clientOptions := options.Client().SetServerSelectionTimeout(5 * time.Second).
		SetWriteConcern(concern).ApplyURI(address)
	client, err := mongo.Connect(clientOptions)
	if err != nil {
		return nil, err
	}
	s := store{client.Database(parsed.Database)}
	if err := client.Ping(ctx, nil); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s store) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	return s.db.Client().Disconnect(ctx)
}

// markTransient wraps err in [output.TransientError] if the server is unreachable, shutting down or not the
// primary.
func markTransient(err error) error {
	if serverError, ok := errors.AsType[mongo.ServerError](err); ok {
		isTransient := serverError.HasErrorLabel("RetryableWriteError") || mongo.IsNetworkError(err) ||
			mongo.IsTimeout(err)
		// The codes for a shutdown in progress and for a change of the primary.
		for _, code := range []int{91, 189, 10107, 11600, 11602, 13435, 13436} {
			isTransient = isTransient || serverError.HasErrorCode(code)
		}
		if !isTransient {
			return err
		}
	}
	if err == nil {
		return nil
	}
	return output.TransientError{Err: err}
}

func (s store) Prepare(ctx context.Context, table *output.Table) error {
	var index bson.D
	for _, column := range table.Columns {
		switch {
		case strings.HasPrefix(column.Name, "$") || strings.Contains(column.Name, "."):
			return fmt.Errorf("invalid field name %s: MongoDB treats a leading $ as an operator and . as a path",
				column.Name)
		case column.Key && column.Shape.Kind == item.ListKind:
			return fmt.Errorf("key %s is a list, which MongoDB would index element by element", column.Name)
		case column.Key:
			index = append(index, bson.E{Key: column.Name, Value: 1})
		}
	}
	if index == nil {
		return nil
	}
	model := mongo.IndexModel{Keys: index, Options: options.Index().SetUnique(true)}
	_, err := s.db.Collection(table.Name).Indexes().CreateOne(ctx, model)
	const indexOptionsConflict = 85 // the index exists under another name
	serverError, ok := errors.AsType[mongo.ServerError](err)
	if err == nil || ok && serverError.HasErrorCode(indexOptionsConflict) {
		return s.checkCollations(ctx, table)
	}
	return markTransient(fmt.Errorf("cannot create the unique index on the key that upserts require: %w", err))
}

// checkCollations rejects a unique index that treats different keys as equal. An index inherits the collation of
// its collection.
func (s store) checkCollations(ctx context.Context, table *output.Table) error {
	var indexes []struct {
		Name      string
		Unique    bool
		Key       bson.M
		Collation struct{ Locale string }
	}
	cursor, err := s.db.Collection(table.Name).Indexes().List(ctx)
	if err == nil {
		err = cursor.All(ctx, &indexes)
	}
	for _, index := range indexes {
		isIndexedText := func(key output.Column) bool {
			return index.Key[key.Name] != nil && key.Shape.Kind == item.StringKind
		}
		hasCollation := index.Collation.Locale != "" && index.Collation.Locale != "simple"
		if index.Unique && hasCollation && slices.ContainsFunc(table.KeyColumns(), isIndexedText) {
			return usage.Errorf("unique index %s has the collation %s, which can treat different keys as equal: "+
				"use a collection and an index without a collation", index.Name, index.Collation.Locale)
		}
	}
	return markTransient(err)
}

// Write inserts, which is several times faster than upserting, and then updates the documents with duplicate keys.
func (s store) Write(ctx context.Context, table *output.Table, rows []item.Row) ([]output.RowError, error) {
	var rejected []output.RowError
	var documents []bson.Raw
	var inserts writeBatch
	for i, row := range rows {
		document, err := encodeDocument(table.Columns, row.Values)
		documents = append(documents, document)
		if err != nil {
			rejected = append(rejected, output.RowError{Index: i, Err: err})
		} else {
			inserts.add(i, &mongo.InsertOneModel{Document: document})
		}
	}
	rowErrors, err := s.runBatch(ctx, table, inserts)
	if err != nil {
		return nil, err
	}
	var updates writeBatch
	keys := table.KeyColumns()
	for _, rowError := range rowErrors {
		if len(keys) == 0 || !mongo.IsDuplicateKeyError(rowError.Err) {
			rejected = append(rejected, rowError)
			continue
		}
		document := documents[rowError.Index]
		var filter bson.D
		for _, key := range keys {
			condition := bson.D{{Key: "$eq", Value: document.Lookup(key.Name)}}
			filter = append(filter, bson.E{Key: key.Name, Value: condition})
		}
		updates.add(rowError.Index, &mongo.UpdateOneModel{
			Filter: filter, Update: bson.D{{Key: "$set", Value: document}}, Upsert: new(true),
		})
	}
	rowErrors, err = s.runBatch(ctx, table, updates)
	return append(rejected, rowErrors...), err
}

type writeBatch struct {
	rowIndexes []int // parallel to writes
	writes     []mongo.WriteModel
}

func (b *writeBatch) add(rowIndex int, write mongo.WriteModel) {
	b.rowIndexes, b.writes = append(b.rowIndexes, rowIndex), append(b.writes, write)
}

// runBatch runs the writes unordered, and returns a RowError for each one that failed.
func (s store) runBatch(ctx context.Context, table *output.Table, b writeBatch) ([]output.RowError, error) {
	if len(b.writes) == 0 {
		return nil, nil
	}
	_, err := s.db.Collection(table.Name).BulkWrite(ctx, b.writes, options.BulkWrite().SetOrdered(false))
	serverError, ok := errors.AsType[mongo.BulkWriteException](err)
	err = markTransient(err)
	if !ok || serverError.WriteConcernError != nil || output.IsTransient(err) {
		return nil, err
	}
	rejected := make([]output.RowError, len(serverError.WriteErrors))
	for i, writeError := range serverError.WriteErrors {
		rejected[i] = output.RowError{Index: b.rowIndexes[writeError.Index], Err: writeError.WriteError}
	}
	return rejected, nil
}

func (s store) Scan(
	ctx context.Context, table *output.Table, columns []output.Column, visit func([]item.Value) error,
) error {
	var projection bson.D
	for _, column := range columns {
		projection = append(projection, bson.E{Key: column.Name, Value: 1})
	}
	cursor, err := s.db.Collection(table.Name).Find(ctx, bson.D{}, options.Find().SetProjection(projection))
	if err != nil {
		return err
	}
	defer func() { _ = cursor.Close(ctx) }()
	values := make([]item.Value, len(columns))
documents:
	for cursor.Next(ctx) {
		for i, column := range columns {
			values[i], err = item.FromJSON(convertToJSON(cursor.Current.Lookup(column.Name)), &column.Shape)
			if err != nil {
				continue documents // the stored value has another type, so no item can equal it
			}
		}
		if err := visit(values); err != nil {
			return err
		}
	}
	return cursor.Err()
}
