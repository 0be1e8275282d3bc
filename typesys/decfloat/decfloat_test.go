package decfloat_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/lanewise/lanewise/typesys"
	"github.com/lanewise/lanewise/typesys/decfloat"
)

var dec = decfloat.MustParse128

func TestValues(t *testing.T) {
	for i, c := range []struct {
		got  fmt.Stringer
		want string
	}{
		{decfloat.Decimal64{Bits: 0x31c0000000000001}, "1"},
		{decfloat.Decimal64{Bits: 0x6c7386f26fc0ffff}, "9999999999999999"},
		{decfloat.Decimal64{Bits: 0x6c7386f26fc10000}, "0"}, // 10^16 is not canonical
		{decfloat.Decimal128{Lo: 1, Hi: 0x3040 << 48}, "1"},
		{decfloat.Decimal128{Lo: math.MaxUint64, Hi: 0xb041ffffffffffff}, "-0"},
		{decfloat.Decimal128{}, "0E-6176"},
		{decfloat.Inf64(-1), "-Infinity"},
		{decfloat.New64(math.MinInt64, 0), "-9.223372036854776E+18"},
		{decfloat.New128(1, math.MaxInt), "Infinity"},
		{decfloat.New128(-1, math.MinInt), "-0E-6176"},
		{decfloat.Decimal128FromScaled(typesys.Int128{Hi: math.MinInt64}, 2), "-1.701411834604692317316873037158841E+36"},
		{decfloat.Decimal128FromBig(big.NewInt(1), math.MaxInt), "Infinity"},
		{decfloat.Decimal64FromBig(big.NewInt(1500), -3), "1.500"},
		{decfloat.Decimal64FromRat(big.NewRat(1, 8)), "0.125"},
		{decfloat.Decimal128FromRat(big.NewRat(100, 1)), "100"},
		{decfloat.Decimal128FromFloat64(0.1), "0.1"},
		{decfloat.Decimal128FromFloat64(100), "100"},
		{decfloat.Decimal128FromFloat64(1e23), "1E+23"},
		{decfloat.Decimal128FromFloat64(math.Copysign(0, -1)), "-0"},
		{decfloat.Decimal128FromFloat64(math.Inf(1)), "Infinity"},
		{decfloat.Decimal128FromFloat64(math.NaN()), "NaN"},
		{decfloat.Decimal128FromFloat32(0.1), "0.1"},
		{decfloat.Decimal64FromFloat64(math.MaxFloat64), "1.797693134862316E+308"},
		{dec("1.2345678901234565").Decimal64(), "1.234567890123456"},
		{dec("NaN12").Neg().Canonical(), "-NaN12"},
		{decfloat.MustParse64("sNaN12").Decimal128().Decimal64(), "NaN12"},
		{dec("2.665").Round(2, decfloat.HalfEven), "2.66"},
		{dec("2.665").Round(2, decfloat.HalfUp), "2.67"},
		{dec("1250").Round(-2, decfloat.HalfUp), "1.3E+3"},
		{dec("1.5").Round(math.MaxInt, decfloat.Down), "1.5"},
		{dec("1.5").Round(math.MinInt, decfloat.Down), "0E+6111"},
		{decfloat.MustParse64("1.5").Round(math.MaxInt, decfloat.Down), "1.5"},
		{decfloat.MustParse64("1.5").Round(math.MinInt, decfloat.Ceiling), "Infinity"},
		{dec("7").RemNear(dec("2")), "-1"},
		{dec("5").RemNear(dec("2")), "1"},
		{dec("1E+6000").RemNear(dec("7")), "1"},
		{dec("2").Sqrt(), "1.414213562373095048801688724209698"},
		{decfloat.Inexact | decfloat.Overflow, "Inexact|Overflow"},
	} {
		if got := c.got.String(); got != c.want {
			t.Errorf("case %d: got %s, want %s", i, got, c.want)
		}
	}
}

func TestSumSpecials(t *testing.T) {
	const largest = "9.999999999999999999999999999999999E+6144"
	for _, c := range []struct{ terms, total, mean string }{
		{"", "0", "NaN"},
		{"-0 -0.0", "-0.0", "-0.0"},
		{"-0 0", "0", "0"},
		{"-1.0 1", "0.0", "0.0"},
		{"1.50 1.5", "3.00", "1.50"},
		{"1 Inf", "Infinity", "Infinity"},
		{"-Inf 1", "-Infinity", "-Infinity"},
		{"Inf -Inf", "NaN", "NaN"},
		{"1 -sNaN3", "NaN", "NaN"},
		{"1E+6111 3E-6176 -1E+6111", "3E-6176", "1E-6176"},
		{"1E+6111 0E-6176 -1E+6111", "0E-6176", "0E-6176"},
		{largest + " " + largest, "Infinity", largest},
	} {
		var sum decfloat.Sum
		terms := strings.Fields(c.terms)
		for _, term := range terms {
			sum.Add(dec(term))
		}
		if total, mean := sum.Total().String(), sum.Mean(int64(len(terms))).String(); total != c.total || mean != c.mean {
			t.Errorf("%q: total %s and mean %s, want %s and %s", c.terms, total, mean, c.total, c.mean)
		}
		if sum.HeapBytes() > 12<<10 {
			t.Errorf("%q: holds %d bytes", c.terms, sum.HeapBytes())
		}
	}
}

func TestSumOutgrowsItsCoefficient(t *testing.T) {
	var sum decfloat.Sum
	sum.Add64(decfloat.New64(1, 0))
	nines := dec(strings.Repeat("9", 34) + "E+38")
	for _, term := range []decfloat.Decimal128{nines, nines.Neg()} {
		for range 100_000 {
			sum.Add(term)
		}
	}
	sum.Merge(&sum)
	if got := sum.Total().String(); got != "2" || sum.HeapBytes() == 0 {
		t.Errorf("got %s in %d more bytes, want 2 and a promotion", got, sum.HeapBytes())
	}
}

func TestOrder(t *testing.T) {
	ascending := [][]string{{"-Inf"}, {"-1E+40"}, {"-1", "-1.00"}, {"-0E+9", "0.0"}, {"1E-50"}, {"Inf"}, {"-NaN", "sNaN1"}}
	for i, lefts := range ascending {
		for j, rights := range ascending {
			a, b := dec(lefts[0]), dec(rights[len(rights)-1])
			ordered := !a.IsNaN() && !b.IsNaN()
			if want := min(max(i-j, -1), 1); a.Cmp(b) != want || a.Decimal64().Cmp(b.Decimal64()) != want ||
				a.Less(b) != (ordered && i < j) || a.Equal(b) != (ordered && i == j) {
				t.Errorf("%v and %v are in the wrong order", a, b)
			}
		}
	}
}

func TestPrintf(t *testing.T) {
	for _, c := range [][3]string{
		{"%v", "1.50", "1.50"}, {"%+v", "1.50", "1.50"}, {"%8s", "-1.50", "   -1.50"}, {"%q", "1E+3", `"1E+3"`},
		{"%f", "1E+3", "1000"}, {"%f", "0E+3", "0"}, {"%f", "1E-8", "0.00000001"}, {"%.2f", "1E+3", "1000.00"},
		{"%.2f", "2.665", "2.66"}, {"%.3f", "1.5", "1.500"}, {"%.0f", "-0.5", "-0"}, {"%+08.2f", "9.999", "+0010.00"},
		{"%-6.1f|", "1", "1.0   |"}, {"% f", "1", " 1"}, {"%010f", "-Inf", " -Infinity"},
		{"%e", "1.50", "1.50e+00"}, {"%.1E", "99.9", "1.0E+02"}, {"%.3e", "1E-100", "1.000e-100"},
		{"%g", "1E+9", "1e+9"}, {"%.3G", "123456", "1.23E+5"}, {"%d", "1", "%!d(decfloat.Decimal128=1)"},
	} {
		if got := fmt.Sprintf(c[0], dec(c[1])); got != c[2] {
			t.Errorf("%s of %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestAppendTextWritesOnlyItsOwnBytes(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	for range 20000 {
		a := decfloat.MustParse64(randomText(r, 17, -r.IntN(20)))
		buffer := []byte(strings.Repeat("#", 40))
		text, _ := a.AppendText(buffer[:3])
		want := a.String()
		if !strings.Contains(want, "E") {
			want = fmt.Sprintf("%f", a)
		}
		if string(text[3:]) != want || string(buffer) != "###"+want+strings.Repeat("#", 37-len(want)) {
			t.Fatalf("%s was written as %s", want, buffer)
		}
		room := 3 + r.IntN(20)
		buffer = []byte(strings.Repeat("#", 40))
		if text, _ = a.AppendText(buffer[:3:room]); string(text) != "###"+want || strings.Trim(string(buffer[room:]), "#") != "" {
			t.Fatalf("in %d bytes, %s was written as %s, which left %s", room, want, text, buffer)
		}
	}
}

func TestJSON(t *testing.T) {
	var row struct {
		A, B decfloat.Decimal64
		C, D decfloat.Decimal128
	}
	row.D = dec("7")
	if err := json.Unmarshal([]byte(`{"A":1.50,"B":"-Infinity","C":"\u0031e40","D":null}`), &row); err != nil {
		t.Fatal(err)
	}
	if got, _ := json.Marshal(row); string(got) != `{"A":"1.50","B":"-Infinity","C":"1E+40","D":"7"}` {
		t.Errorf("got %s", got)
	}
	if err := json.Unmarshal([]byte(`{"D":true}`), &row); !errors.Is(err, strconv.ErrSyntax) || row.D != dec("7") {
		t.Errorf("true gave %v and %v", row.D, err)
	}
}

func TestDatabase(t *testing.T) {
	for want, src := range map[string]any{"1.50": "1.50", "2.0": []byte("2.0"), "-3": int64(-3), "0.1": 0.1} {
		var a decfloat.Decimal64
		err := a.Scan(src)
		if got, _ := a.Value(); err != nil || got != want {
			t.Errorf("%v: got %v and %v", src, got, err)
		}
	}
	for _, src := range []any{nil, true, "x"} {
		if err := new(decfloat.Decimal128).Scan(src); err == nil {
			t.Errorf("%v was accepted", src)
		}
	}
}

func TestLongText(t *testing.T) {
	million := strings.Repeat("0", 1_000_000)
	for text, want := range map[string]string{
		"0." + million + "15E+1000001":         "1.5",
		"1" + million + "E-1000000":            "1.000000000000000",
		"1.0000000000000005" + million + "1":   "1.000000000000001",
		"1E" + million + "2":                   "1E+2",
		"1E99999999999999999999":               "Infinity",
		"-1E-99999999999999999999999999999999": "-0E-398",
	} {
		if got, err := decfloat.Parse64(text); err != nil || got.String() != want {
			t.Errorf("%.30s: got %v and %v, want %s", text, got, err, want)
		}
	}
	if _, err := decfloat.Parse64(million + "x"); err == nil || len(err.Error()) > 200 {
		t.Errorf("got the error %.300v", err)
	}
}

func TestArithmeticDoesNotAllocate(t *testing.T) {
	a, b := dec("1.234567890123456789012345678901234E+20"), dec("-7.77")
	c, d := a.Decimal64(), b.Decimal64()
	buffer := make([]byte, 0, 64)
	allocations := testing.AllocsPerRun(10, func() {
		var sum decfloat.Sum
		sum.Add(a.Add(b).Mul(a).Div(b).Abs().Sqrt().RemNear(b).Quantize(b).Reduce())
		sum.Add64(c.Sub(d).Mul(c).Div(d).Abs().Sqrt().RemNear(d).Round(1, decfloat.Floor))
		buffer, _ = sum.Mean(3).AppendText(buffer[:0])
		_, _ = decfloat.Parse128("1234567890123456789012345678901234567890.5E-3")
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

var finiteSyntax = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

var specialSyntax = regexp.MustCompile(`^[-+]?([iI][nN][fF]([iI][nN][iI][tT][yY])?|[sS]?[nN][aA][nN]0*\d{0,33})$`)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"", ".", "-", "1.50", "-.5e-7", "5.", "1..2", "1,5", "1/2", "1:2", "1e", "+inf", "sNaN012", "ſNaN", "1\xfe2", "\xff.1",
		"1234567890123456.", "123456789012345.6.7", "0.000000000000000000001", "99999999999999999999999999999999995",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		a, err := decfloat.Parse128(text)
		finite := finiteSyntax.MatchString(text)
		if (err == nil) != (finite || specialSyntax.MatchString(text)) {
			t.Fatalf("%q: got %v and %v", text, a, err)
		}
		if back, err := decfloat.Parse128(a.String()); err != nil || back != a {
			t.Fatalf("%q: %v came back as %v", text, a, back)
		}
		if finite && a.IsFinite() && len(text) < 200 && a.Exponent() > -500 && a.Exponent() < 500 {
			if x, ok := new(big.Rat).SetString(text); !ok || a.Rat().Cmp(rounded(x, 34, -6176, decfloat.HalfEven)) != 0 {
				t.Fatalf("%q: got %v", text, a)
			}
		}
	})
}
