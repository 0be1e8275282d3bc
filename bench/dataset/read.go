package dataset

import (
	"context"
	"errors"

	"github.com/lanewise/lanewise/bench/harness"
	"github.com/lanewise/lanewise/runtime/batch"
)

// Read decodes some columns of a source on one thread, and returns the bytes that their batches took.
func Read(source batch.Source, columns []string) (bytes int, err error) {
	request := batch.Request{BatchSize: 4096}
	for _, name := range columns {
		request.Columns = append(request.Columns, source.Schema().Index(name))
	}
	scan, err := source.Scan(context.Background(), request)
	if err != nil {
		return 0, err
	}
	reader := scan.NewReader()
	for morsel := 0; morsel < scan.Morsels() && err == nil; morsel++ {
		err = reader.Start(morsel)
		for b := new(batch.Batch); b != nil && err == nil; b, err = reader.Next() {
			bytes += harness.ColumnBytes(b.Columns)
		}
	}
	return bytes, errors.Join(err, scan.Close())
}
