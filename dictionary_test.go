package lanewise_test

import (
	"cmp"
	"database/sql"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/lanewise/lanewise"
	"github.com/lanewise/lanewise/typesys"
)

// Flat strings are compared by their first eight bytes, and dictionaries are computed once for each
// combination of entries. Both must give what Go's strings do.
func TestStringsFlatAndInDictionaries(t *testing.T) {
	const rows, null = 600, "NULL"
	vocabulary := []string{"", "\x00", "a", "a\x00", "abcdefg", "abcdefgh", "abcdefgh\x00", "abcdefghi", "abcdefghj", "é", null}
	r := rand.New(rand.NewPCG(1, 2))
	var texts [2][]string
	var columns [2][]sql.Null[string]
	for i := range 2 * rows {
		text := vocabulary[r.IntN(len(vocabulary))]
		texts[i%2], columns[i%2] = append(texts[i%2], text), append(columns[i%2], sql.Null[string]{V: text, Valid: text != null})
	}
	flat, err := lanewise.FromSlices(lanewise.NullSlice("a", typesys.Of(typesys.String), columns[0]), lanewise.NullSlice("b", typesys.Of(typesys.String), columns[1]))
	check(t, err)
	encoded, err := lanewise.Load(t.Context(), flat)
	check(t, err)

	unlessNull := func(result string, operands ...string) string {
		if slices.Contains(operands, null) {
			return null
		}
		return result
	}
	truth := func(holds bool, operands ...string) string { return unlessNull(strconv.FormatBool(holds), operands...) }
	orElse := func(a, b string) string { return map[bool]string{false: a, true: b}[a == null] }
	wants := map[string][]string{}
	for expression, compute := range map[string]func(a, b string) string{
		"a || '-' || b":                        func(a, b string) string { return unlessNull(a+"-"+b, a, b) },
		"coalesce(a, b, 'none')":               func(a, b string) string { return orElse(a, orElse(b, "none")) },
		"coalesce(a, 'none') || b":             func(a, b string) string { return unlessNull(orElse(a, "none")+b, b) },
		"CAST(a = b AS STRING)":                func(a, b string) string { return truth(a == b, a, b) },
		"CAST(a < b AS STRING)":                func(a, b string) string { return truth(a < b, a, b) },
		"CAST(a < 'abcdefghi' AS STRING)":      func(a, _ string) string { return truth(a < "abcdefghi", a) },
		"CAST(a <= 'abcdefgh' AS STRING)":      func(a, _ string) string { return truth(a <= "abcdefgh", a) },
		"CAST(a > 'a' AS STRING)":              func(a, _ string) string { return truth(a > "a", a) },
		"CASE WHEN a = 'a' THEN b ELSE '' END": func(a, b string) string { return map[bool]string{true: b}[a == "a"] },
	} {
		query := "SELECT " + expression + " FROM t"
		for row := range rows {
			wants[query] = append(wants[query], compute(texts[0][row], texts[1][row]))
		}
	}
	for _, limit := range vocabulary[:len(vocabulary)-1] {
		wants["SELECT max(a) FROM t WHERE a <= '"+limit+"'"] = []string{limit}
		wants["SELECT min(a) FROM t WHERE a >= '"+limit+"'"] = []string{limit}
	}
	present := slices.DeleteFunc(slices.Clone(texts[0]), func(a string) bool { return a == null })
	wants["SELECT a FROM t ORDER BY a DESC LIMIT 150"] = slices.SortedFunc(slices.Values(present), func(a, b string) int { return cmp.Compare(b, a) })[:150]

	for query, want := range wants {
		for _, source := range []lanewise.Source{flat, encoded} {
			var got []string
			for b, err := range prepare(t, query, source, lanewise.BatchSize(50)).Run(t.Context(), nil) {
				check(t, err)
				for row := range b.Len {
					if got = append(got, null); !b.Columns[0].IsNull(row) {
						got[len(got)-1] = string(b.Columns[0].Bytes(row))
					}
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("%q on a %T:\n got %q\nwant %q", query, source, got, want)
			}
		}
	}
}
