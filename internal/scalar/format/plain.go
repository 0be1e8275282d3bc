package format

// PlainDigits is the most digits of a Plain, all of which a DOUBLE keeps.
const PlainDigits = 15

// Plain is a number as most are written: an optional minus sign and a few digits, perhaps with a point between two of them.
type Plain struct {
	Unscaled     int64 // without the sign
	Whole, Scale int   // the digits before the point, and after it
	Negative     bool
}

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// ScanPlain reads the whole of s in one pass. It reports false for any other form of number.
func ScanPlain(s string) (_ Plain, ok bool) {
	negative := s != "" && s[0] == '-'
	if negative {
		s = s[1:]
	}
	if s == "" || len(s) > PlainDigits+1 {
		return Plain{}, false
	}
	var unscaled int64
	whole, scale := len(s), 0
	for i := range len(s) {
		if digit := s[i] - '0'; digit <= 9 {
			unscaled = unscaled*10 + int64(digit)
			continue
		}
		if s[i] != '.' || scale > 0 || i == 0 || i == len(s)-1 {
			return Plain{}, false
		}
		whole, scale = i, len(s)-1-i
	}
	return Plain{unscaled, whole, scale, negative}, whole <= PlainDigits
}

// Float returns the nearest DOUBLE. Both operands are exact, so the quotient is rounded once.
func (p Plain) Float() float64 {
	v := float64(p.Unscaled) / float64(powersOfTen[p.Scale])
	if p.Negative {
		return -v
	}
	return v
}

// Decimal returns the unscaled value of a DECIMAL. It reports false unless that is exact and has at most 18 digits.
func (p Plain) Decimal(precision, scale int) (_ int64, ok bool) {
	if p.Scale > scale || p.Whole+scale > min(precision, len(powersOfTen)-1) {
		return 0, false
	}
	v := p.Unscaled * powersOfTen[scale-p.Scale]
	if p.Negative {
		return -v, true
	}
	return v, true
}

// IsPlainDate reports whether s is a date as yyyy-mm-dd, and nothing more. It reports false for February 29th.
func IsPlainDate(s string) bool {
	_, ok := plainDate(s)
	return ok && len(s) == plainDateBytes
}

// plainDate reads the yyyy-mm-dd that s starts with, as days since 1970. It reports false for any other form of date.
func plainDate(s string) (days int64, ok bool) {
	if len(s) < plainDateBytes || s[4] != '-' || s[7] != '-' || len(s) > plainDateBytes && s[plainDateBytes]-'0' <= 9 ||
		max(s[0]-'0', s[1]-'0', s[2]-'0', s[3]-'0', s[5]-'0', s[6]-'0', s[8]-'0', s[9]-'0') > 9 {
		return 0, false
	}
	pair := func(at int) uint32 { return uint32(s[at]-'0')*10 + uint32(s[at+1]-'0') }
	year, month, day := pair(0)*100+pair(2), pair(5), pair(8)
	if year == 0 || month-1 >= 12 || day-1 >= uint32(commonYear[month]-commonYear[month-1]) { // February 29th takes the long way
		return 0, false
	}
	leapYears := year // through which leap days have passed
	if month <= 2 {
		leapYears--
	}
	const daysTo1970 = 719528
	return int64(365*year+leapYears/4-leapYears/100+leapYears/400+uint32(commonYear[month-1])+day) - daysTo1970, true
}

const plainDateBytes = len("2024-01-31")

// commonYear has the days in the first so many months.
var commonYear = [13]uint16{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365}
