package values

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/lanewise/lanewise"
	"github.com/lanewise/lanewise/internal/lane/lanetest"
	"github.com/lanewise/lanewise/typesys/decimal"
)

// lines returns rows whose first segment is small in every column, and whose last row is as given.
func lines(t *testing.T, last LinesRecord) (plain, loaded lanewise.Source) {
	records := make([]LinesRecord, 100_000)
	for i := range records {
		records[i] = LinesRecord{N: int64(i - 500), Small: int32(i % 77), Price: sql.Null[decimal.Decimal]{V: decimal.New(int64(i), 2), Valid: i%9 > 0}}
	}
	plain, err := LinesFromRecords(append(records, last))
	if err != nil {
		t.Fatal(err)
	}
	if loaded, err = lanewise.Load(t.Context(), plain); err != nil {
		t.Fatal(err)
	}
	return plain, loaded
}

func TestKnownRangesChangeNoAnswer(t *testing.T) {
	dear := sql.Null[decimal.Decimal]{V: decimal.New(9e14, 2), Valid: true}
	for last, wantError := range map[LinesRecord]bool{{}: false, {N: 3e9, Small: 7e8, Price: dear}: false, {N: 4e9}: true, {Small: 8e8}: true} {
		plain, loaded := lines(t, last)
		lanetest.OnEachTarget(t, func(t *testing.T) {
			want := fmt.Sprint(Products(t.Context(), plain, ProductsParams{Unwanted: 7}))
			got := fmt.Sprint(Products(t.Context(), loaded, ProductsParams{Unwanted: 7}))
			if got != want || strings.Contains(got, "ARITHMETIC_OVERFLOW") != wantError {
				t.Errorf("with %+v: got %s, want %s", last, got, want)
			}
		})
	}
}
