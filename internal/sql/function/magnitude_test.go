package function_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lanewise/lanewise/internal/exec/program"
	"github.com/lanewise/lanewise/internal/source/stats"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// magnitudeOf returns that of a column's rows.
func magnitudeOf(c *batch.Column) (most float64) {
	for row := range c.Len {
		if !c.IsNull(row) {
			stored, _ := stats.IntegerAt(c.Locate(row)).Float64()
			most = max(most, math.Abs(stored))
		}
	}
	return most
}

func (tab table) magnitude(column int) float64 { return magnitudeOf(tab[column]) }

// foreseen is what an expression gives on a table whose ranges are known.
type foreseen struct {
	values    *batch.Column
	err       error
	magnitude float64
	explained string
}

func (tab table) foresee(t *testing.T, p *program.Program) foreseen {
	t.Helper()
	profile := new(program.Profile)
	r, err := p.NewRunner(nil, program.Mode{Profile: profile})
	if err != nil {
		t.Fatal(err)
	}
	r.Foresee(tab.magnitude)
	err = r.Run(&batch.Batch{Len: tab[0].Len, Columns: tab})
	return foreseen{r.Outputs()[0], err, r.Magnitude(0), p.Explain(program.Style{Profile: profile})}
}

const dropped = "known not to overflow"

func TestKnownRangesDropChecksThatMustPass(t *testing.T) {
	tab := table{
		columnOf(t, "DECIMAL(15,2)", "-99.99", "99.99", "0.05"),
		columnOf(t, "INT", "46340", "-46340", "NULL"),
		columnOf(t, "BIGINT", "1", "3037000499", "3"),
		columnOf(t, "DECIMAL(38,2)", "1", "-2", "3"),
	}
	for source, want := range map[string]bool{
		"a * (1 - a)": true, "b * b": true, "b * 46342": false, "b + 2147437307": true, "b - 2147437308": false,
		"c * c": true, "c * 3037000502": false, "coalesce(b, 7) * 2": true, "CASE WHEN c > 2 THEN b END * 2": true,
		"d + d": true, "d * 100": true, "CAST(a * 1e0 AS BIGINT) * 2": false, "CAST(CAST(a * 1e0 AS INT) AS BIGINT) * 2": true,
	} {
		e, _, err := tab.bind(source)
		if err != nil {
			t.Fatal(err)
		}
		p, err := compile(e)
		if err != nil {
			t.Fatal(err)
		}
		if got := tab.foresee(t, p); strings.Contains(got.explained, dropped) != want {
			t.Errorf("%s: want a check dropped: %t, in\n%s", source, want, got.explained)
		}
	}
}

var exactTypes = []typesys.Type{
	typesys.Of(typesys.TinyInt), typesys.Of(typesys.SmallInt), typesys.Of(typesys.Int), typesys.Of(typesys.BigInt),
	typesys.DecimalOf(9, 2), typesys.DecimalOf(15, 2), typesys.DecimalOf(18, 6), typesys.DecimalOf(25, 0), typesys.DecimalOf(38, 2), typesys.DecimalOf(38, 10),
}

// edgyColumn has values on both sides of a power of two, where sums and products begin to overflow.
func edgyColumn(t *testing.T, random *rand.Rand) *batch.Column {
	typ := exactTypes[random.IntN(len(exactTypes))]
	limit := new(big.Int).Lsh(big.NewInt(1), uint(8*typ.Width()-1))
	if typ.Kind == typesys.Decimal {
		limit = stats.PowerOfTen(typ.Precision)
	}
	edges := []int{1, 3, 4, 7, 8, 15, 16, 30, 31, 32, 33, 62, 63, 64, 100, 126}
	edges = slices.DeleteFunc(edges, func(bits int) bool { return bits >= limit.BitLen() })
	edge := new(big.Int).Lsh(big.NewInt(1), uint(edges[random.IntN(len(edges))]))
	beyond := random.IntN(3)
	values := make([]string, 70) // more than a vector
	for i := range values {
		n := new(big.Int).Add(edge, big.NewInt(int64(beyond-1-random.IntN(3))))
		if n.Cmp(limit) >= 0 {
			n.Sub(limit, big.NewInt(1))
		}
		if random.IntN(2) == 0 {
			n.Neg(n)
		}
		values[i] = new(big.Rat).SetFrac(n, stats.PowerOfTen(typ.Scale)).FloatString(typ.Scale)
		if random.IntN(10) == 0 {
			values[i] = "NULL"
		}
	}
	return columnOf(t, typ.String(), values...)
}

func randomArithmetic(random *rand.Rand, depth int) string {
	if depth == 0 {
		return []string{"a", "b", "c", "a", "b", "c", "2Y", "-3", "0", "1.5", "2147483647", "4294967296"}[random.IntN(12)]
	}
	forms := []string{
		"(%s + %s)", "(%s - %s)", "(%s * %s)", "(%s * %s)", "try_add(%s, %s)", "try_multiply(%s, %s)", "try_mod(%s, %s)", "(%s div %s)",
		"coalesce(%s, %s)", "greatest(%s, %s)", "if(a > 0, %s, -(%s))", "(abs(%s) - %s)", "(round(%s, -1) + %s)",
		"(try_cast(%s AS " + exactTypes[random.IntN(len(exactTypes))].String() + ") * %s)",
	}
	return fmt.Sprintf(forms[random.IntN(len(forms))], randomArithmetic(random, random.IntN(depth)), randomArithmetic(random, random.IntN(depth)))
}

func TestKnownRangesChangeNoResultAndHideNoError(t *testing.T) {
	random := rand.New(rand.NewPCG(21, 1))
	var proofs, failures int
	for range 1500 {
		tab := table{edgyColumn(t, random), edgyColumn(t, random), edgyColumn(t, random)}
		source := randomArithmetic(random, 3)
		e, _, err := tab.bind(source)
		if err != nil {
			t.Fatal(err)
		}
		p, err := compile(e)
		if err != nil {
			t.Fatal(err)
		}
		got := tab.foresee(t, p)
		want, err := tab.run(e)
		where := fmt.Sprintf("%s, of %s, %s and %s", source, tab[0].Type, tab[1].Type, tab[2].Type)
		switch {
		case fmt.Sprint(got.err) != fmt.Sprint(err):
			t.Fatalf("%s: got the error %v, want %v", where, got.err, err)
		case err != nil:
			failures++
		case !slices.Equal(rowsText(got.values), rowsText(want)):
			t.Fatalf("%s: got %v, want %v", where, rowsText(got.values), rowsText(want))
		case magnitudeOf(want) > got.magnitude:
			t.Fatalf("%s: a value of %g is past the magnitude of %g", where, magnitudeOf(want), got.magnitude)
		case strings.Contains(got.explained, dropped):
			proofs++
		}
	}
	if proofs < 150 || failures < 50 {
		t.Errorf("only %d expressions lost a check, and %d failed", proofs, failures)
	}
}
