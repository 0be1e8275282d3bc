package govalue

import (
	"database/sql"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/lanewise/lanewise/internal/column"
	"github.com/lanewise/lanewise/internal/diag/sqlerr"
	"github.com/lanewise/lanewise/internal/tools/coltest"
	"github.com/lanewise/lanewise/typesys"
)

type mixed struct {
	When   time.Time
	Small  int16
	Single float32
	Whole  int64
	Flag   bool
	Text   string
	Maybe  sql.Null[string]
	Later  sql.NullTime
	Count  sql.Null[uint8]
	List   []int32
}

// encodeBy returns the printed columns of some structs, which it encodes so many at a time.
func encodeBy(t *testing.T, structs []mixed, when typesys.Type, atOnce int) (printed [][]string, _ error) {
	t.Helper()
	schema, err := SchemaFor[mixed]()
	if err != nil {
		t.Fatal(err)
	}
	schema[0].Type = when
	record, err := RecordFor[mixed](schema)
	if err != nil {
		t.Fatal(err)
	}
	var columns []*column.Builder
	for _, f := range schema {
		columns = append(columns, column.NewBuilder(f.Type))
	}
	encoder := NewEncoder[mixed](record, schema)
	for some := range slices.Chunk(structs, atOnce) {
		if err := encoder.Encode(columns, some); err != nil {
			return nil, err
		}
	}
	for _, c := range columns {
		printed = append(printed, coltest.Rows(c.Column()))
	}
	return printed, nil
}

func TestLoneStructsAreEncodedAsManyAre(t *testing.T) {
	var structs []mixed
	for i := range 100 {
		when := time.Unix(int64(i-50)*1e8, int64(i)*9_876_543).In(time.FixedZone("", 3600))
		text := "a string of some length"[:i%20]
		structs = append(structs, mixed{
			when, int16(-i), float32(i) / 3, int64(i) << 40, i%3 == 0, text, sql.Null[string]{V: text, Valid: i%4 > 0},
			sql.NullTime{Time: when, Valid: i%5 > 0}, sql.Null[uint8]{V: uint8(i), Valid: i%2 > 0}, make([]int32, i%3),
		})
	}
	for _, when := range []typesys.Type{
		{Kind: typesys.Timestamp}, {Kind: typesys.Timestamp, Precision: 7}, {Kind: typesys.Timestamp, Precision: 9},
		{Kind: typesys.TimestampNTZ}, {Kind: typesys.TimestampNTZ, Precision: 9}, {Kind: typesys.Date},
	} {
		want, wantErr := encodeBy(t, structs, when, len(structs))
		got, err := encodeBy(t, structs, when, 1)
		if err := errors.Join(wantErr, err); err != nil || !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("%s: got %v and the error %v, want %v", when, got, err, want)
		}
		tooLate := []mixed{{When: time.Date(10001, 1, 1, 0, 0, 0, 0, time.UTC)}}
		if _, err := encodeBy(t, tooLate, when, 1); !errors.Is(err, sqlerr.DatetimeOverflow) {
			t.Errorf("%s: the year 10001 gives %v", when, err)
		}
	}
}
