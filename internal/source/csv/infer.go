package csv

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lanewise/lanewise/internal/scalar/format"
	"github.com/lanewise/lanewise/typesys"
)

// class is what a value looks like.
type class uint8

const (
	numberClass class = iota
	dateClass
	timeClass
	boolClass
	placeholderClass // such as n/a
	textClass
	classes
)

var (
	classNames   = [...]string{numberClass: "numbers", dateClass: "dates", timeClass: "times", boolClass: "booleans"}
	placeholders = regexp.MustCompile(`^(?i:n/?a|null|none|nil|\\N|[-?.]|#[A-Z/0]+[!?]?)$`)
)

// sample is a value and where it stands. Its zero value is no value.
type sample struct {
	file, text string
	line       int
}

func (s sample) found() bool { return s.line > 0 }

// sampleBytes is more than an error shows of a value.
const sampleBytes = 1 << 10

// keep makes s the given value, unless it has one.
func (s *sample) keep(value sample) {
	if !s.found() {
		*s = sample{value.file, strings.Clone(value.text[:min(len(value.text), sampleBytes)]), value.line}
	}
}

func (s sample) errorf(column, form string, args ...any) error {
	return fmt.Errorf("%s: %w", s.file, errorAt(s.line, "column %s: %s %s", typesys.QuoteName(column), format.Quote(s.text), fmt.Sprintf(form, args...)))
}

// evidence is what all the values of a column have shown.
type evidence struct {
	counts [classes]int
	firsts [classes]sample

	numbers     [2]numbers // by notation
	twoNumbers  sample     // the first value that is another number in each notation
	codes       bool
	dates       [2]dates // by order
	twoDates    sample   // the first value that is another date in each order
	shortYear   sample
	settledText bool
}

func (e *evidence) add(value sample) {
	c := e.classify(value)
	e.counts[c]++
	e.firsts[c].keep(value)
	const plenty = 1000
	e.settledText = e.counts[textClass] > plenty+e.counts[e.commonest()]
}

// addCommon is add for a value in the commonest form of a class that the column has shown already. It reports false for any other.
func (e *evidence) addCommon(s string) bool {
	switch {
	case e.counts[numberClass] > 0 && e.addPlain(s):
		e.counts[numberClass]++
	case e.counts[dateClass] > 0 && startsAsISODate(s) && e.addISODate(s):
		e.counts[dateClass]++
	case e.counts[boolClass] > 0 && (s == "true" || s == "false"):
		e.counts[boolClass]++
	default:
		return false
	}
	return true
}

// addPlain is addNumber for a plain number that no error could have to show.
func (e *evidence) addPlain(s string) bool {
	n, ok := format.ScanPlain(s)
	if !ok {
		return false
	}
	leadingZero := s[0] == '0' || n.Negative && s[1] == '0'
	switch comma := &e.numbers[decimalComma]; {
	case comma.misfit.found():
	case n.Scale == 0, n.Scale == 3 && n.Whole <= 3 && !leadingZero && e.twoNumbers.found():
		comma.AddShort(n.Whole+n.Scale, 0)
	default:
		return false
	}
	e.numbers[decimalPoint].AddShort(n.Whole, n.Scale)
	e.codes = e.codes || leadingZero && n.Whole > 1
	return true
}

func (e *evidence) addISODate(s string) bool {
	if format.IsPlainDate(s) { // which asks nothing of the type
		return true
	}
	stamp, ok := format.ScanTimestamp(s)
	if ok {
		e.dates[dayFirst].note(s, &stamp)
		e.dates[monthFirst].note(s, &stamp)
	}
	return ok
}

func (e *evidence) classify(value sample) class {
	s := value.text
	switch {
	case e.addNumber(value):
		return numberClass
	case e.addDate(value):
		return dateClass
	case strings.EqualFold(s, "true"), strings.EqualFold(s, "false"):
		return boolClass
	case isTime(s):
		return timeClass
	case placeholders.MatchString(s):
		return placeholderClass
	}
	return textClass
}

// isTime wants seconds or AM or PM, since 3:15 may be a score, or minutes and seconds.
func isTime(s string) bool {
	clock := respellClock(s)
	_, status := format.ParseTime(clock)
	return status == format.Exact && s[0] != 'T' && (clock != s || strings.Count(s, ":") == 2)
}

func (e *evidence) addNumber(value sample) bool {
	if isNonFinite(value.text) {
		e.numbers[decimalPoint].AddNonFinite()
		e.numbers[decimalComma].AddNonFinite()
		return true
	}
	var numerals [2]numeral
	var ok [2]bool
	for how := range numerals {
		numerals[how], ok[how] = notation(how).scan(value.text)
	}
	if ok == [2]bool{} {
		return false
	}
	for how, n := range numerals {
		if ok[how] {
			e.numbers[how].Add(&n.Numeral)
			e.codes = e.codes || n.isCode()
		} else {
			e.numbers[how].misfit.keep(value)
		}
	}
	if ok == [2]bool{true, true} && numerals[0].Marked != numerals[1].Marked {
		e.twoNumbers.keep(value)
	}
	return true
}

func (e *evidence) addDate(value sample) bool {
	first := dayFirst.respell(value.text)
	if first == "" {
		return false
	}
	second := first
	if first != value.text {
		second = monthFirst.respell(value.text)
		if shortYear.MatchString(value.text) {
			e.shortYear.keep(value)
		}
	}
	ok := [2]bool{e.dates[dayFirst].add(first), e.dates[monthFirst].add(second)}
	if ok == [2]bool{} {
		return false
	}
	for order := range ok {
		if !ok[order] {
			e.dates[order].misfit.keep(value)
		}
	}
	if ok == [2]bool{true, true} && first != second {
		e.twoDates.keep(value)
	}
	return true
}

// commonest returns the class, among those that have a type, with the most values.
func (e *evidence) commonest() class {
	return class(slices.Index(e.counts[:], slices.Max(e.counts[:placeholderClass])))
}

// stray returns a value that is not of class c: a placeholder only if there is no other.
func (e *evidence) stray(c class) (sample, class) {
	for _, other := range []class{textClass, numberClass, dateClass, timeClass, boolClass, placeholderClass} {
		if other != c && e.counts[other] > 0 {
			return e.firsts[other], other
		}
	}
	return sample{}, c
}

// isText reports whether the column is plainly of strings.
func (e *evidence) isText() bool {
	c, others := e.commonest(), 0
	for other, count := range e.counts {
		if class(other) != c && class(other) != placeholderClass {
			others += count
		}
	}
	return e.settledText || e.counts[c] <= others || c == numberClass && e.codes
}

// conventions is what the options and the unambiguous columns say of the others.
type conventions struct {
	notations, orders [2]bool // those that are possible
	orderGiven        bool
	commaIsUsual      bool // the delimiter is that of countries with a decimal comma
	commaIsDoubtful   bool // the delimiter is a comma, so "1,2" may as well be a list
}

func findConventions(columns []*fileColumn, o *Options, delimiter rune) conventions {
	v := conventions{
		notations: [2]bool{o.Decimal == "point", o.Decimal == "comma"}, orders: [2]bool{o.Dates == "dmy", o.Dates == "mdy"},
		orderGiven: o.Dates != "", commaIsUsual: delimiter == ';', commaIsDoubtful: delimiter == ',' && o.Decimal == "",
	}
	for _, c := range columns {
		e := &c.evidence
		if e.isText() {
			continue
		}
		for i := range 2 {
			if o.Decimal == "" && e.numbers[i].Marked && !e.numbers[i].misfit.found() && e.numbers[1-i].misfit.found() {
				v.notations[i] = true
			}
			if o.Dates == "" && !e.dates[i].misfit.found() && e.dates[1-i].misfit.found() {
				v.orders[i] = true
			}
		}
	}
	return v
}

// settle chooses the column's type, unless it was declared, and how to read its values.
// Where it would have to guess, it leaves the column STRING and returns why.
func (c *fileColumn) settle(v conventions, o *Options) (err error) {
	e, kind := &c.evidence, c.evidence.commonest()
	switch {
	case c.declared && c.Type.IsNumeric():
		c.notation, err = c.chooseNotation(v, o)
		return err
	case c.declared:
		if c.Type.Kind == typesys.Date || c.Type.IsTimestamp() {
			c.order, err = c.chooseOrder(v)
		}
		return err
	case e.isText():
		return nil
	}
	if stray, class := e.stray(kind); stray.found() {
		remedy := fmt.Sprintf("to leave out the line, give --csv-skip %d", stray.line)
		if class == placeholderClass {
			remedy = "to read it as NULL, give --csv-null " + shellWord(stray.text)
		}
		return stray.errorf(c.Name, "stands among %s; %s; %s", classNames[kind], remedy, c.asText())
	}
	switch kind {
	case numberClass:
		if c.notation, err = c.chooseNotation(v, o); err == nil {
			c.Type = e.numbers[c.notation].narrowest()
		}
	case dateClass:
		if c.order, err = c.chooseOrder(v); err == nil {
			c.Type = e.dates[c.order].narrowest()
		}
	case timeClass:
		c.Type = typesys.Of(typesys.Time)
	default:
		c.Type = typesys.Of(typesys.Boolean)
	}
	return err
}

func (c *fileColumn) asText() string {
	return "to read the column as text, give --csv-types " + shellWord(typesys.QuoteName(c.Name)+" STRING")
}

func shellWord(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

func (c *fileColumn) chooseNotation(v conventions, o *Options) (notation, error) {
	e := &c.evidence
	notPoint, notComma := e.numbers[decimalPoint].misfit, e.numbers[decimalComma].misfit
	switch {
	case o.Decimal == "point" && notPoint.found():
		return 0, notPoint.errorf(c.Name, "is not a number with a decimal point; %s", c.asText())
	case o.Decimal == "comma" && notComma.found():
		return 0, notComma.errorf(c.Name, "is not a number with a decimal comma; %s", c.asText())
	case notPoint.found() && notComma.found():
		return 0, notPoint.errorf(c.Name, "has a decimal comma, but %s on line %d has a decimal point; %s", format.Quote(notComma.text), notComma.line, c.asText())
	case notPoint.found() && (v.commaIsDoubtful || !e.numbers[decimalComma].Marked && !v.notations[decimalComma]):
		return 0, notPoint.errorf(c.Name, "is a number only if the decimal mark is a comma; if it is, give --csv-decimal comma; %s", c.asText())
	case notPoint.found():
		return decimalComma, nil
	case notComma.found(), !e.twoNumbers.found(), v.notations == [2]bool{true, false}:
		return decimalPoint, nil
	case v.notations == [2]bool{false, true} && !v.commaIsDoubtful:
		return decimalComma, nil
	case !e.numbers[decimalComma].Marked && !v.commaIsUsual: // 1.234, where nothing speaks for thousands
		return decimalPoint, nil
	}
	return 0, e.twoNumbers.errorf(c.Name, "may have a decimal mark or a mark between thousands; give --csv-decimal point or --csv-decimal comma")
}

func (c *fileColumn) chooseOrder(v conventions) (dateOrder, error) {
	e := &c.evidence
	notDay, notMonth := e.dates[dayFirst].misfit, e.dates[monthFirst].misfit
	switch {
	case v.orderGiven && v.orders[dayFirst] && notDay.found():
		return 0, notDay.errorf(c.Name, "is not a date with the day first; %s", c.asText())
	case v.orderGiven && v.orders[monthFirst] && notMonth.found():
		return 0, notMonth.errorf(c.Name, "is not a date with the month first; %s", c.asText())
	case notDay.found() && notMonth.found():
		return 0, notDay.errorf(c.Name, "has the month first, but %s on line %d has the day first; %s", format.Quote(notMonth.text), notMonth.line, c.asText())
	case e.shortYear.found() && !v.orderGiven:
		return 0, e.shortYear.errorf(c.Name, "has no year of four digits; for a year from 1969 to 2068 at the end, give --csv-dates dmy or --csv-dates mdy; %s", c.asText())
	case notDay.found():
		return monthFirst, nil
	case notMonth.found(), !e.twoDates.found(), v.orders == [2]bool{true, false}:
		return dayFirst, nil
	case v.orders == [2]bool{false, true}:
		return monthFirst, nil
	}
	return 0, e.twoDates.errorf(c.Name, "may have the day or the month first; give --csv-dates dmy or --csv-dates mdy")
}
