package csv

import (
	"bytes"
	"cmp"
	"regexp"
	"strconv"
	"unicode/utf8"

	"github.com/lanewise/lanewise/internal/scalar/format"
)

// How much of a file's start decides its dialect.
const (
	headBytes   = 1 << 20
	headRecords = 100
)

var (
	delimiters    = []rune{',', ';', '\t', '|'}
	delimiterLine = regexp.MustCompile(`^(?i)"?sep=(.)"?(\r\n|\r|\n)`) // Excel's
)

// findDialect returns the dialect of the text that starts with head, and the place of its first row.
func findDialect(head []byte, o *Options) (dialect, place, error) {
	d := dialect{delimiter: rune(o.Delimiter), lineEnd: '\n', looseQuotes: o.Quotes == "loose", skip: o.Skip}
	if bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head, '\r') >= 0 {
		d.lineEnd = '\r'
	}
	start := place{0, 1}
	if match := delimiterLine.FindSubmatch(head); match != nil {
		start = place{int64(len(match[0])), 2}
		if d.delimiter == 0 {
			d.delimiter, _ = utf8.DecodeRune(match[1])
		}
	}
	if d.delimiter != 0 {
		return d, start, nil
	}
	best, tied := shape{width: 1}, rune(0)
	d.delimiter = delimiters[0]
	for _, delimiter := range delimiters {
		candidate := d
		candidate.delimiter = delimiter
		switch s := shapeOf(head, candidate, start); {
		case s.width == 1:
		case s.rows > best.rows || s.rows == best.rows && s.width > best.width:
			best = s
			tied = 0
			d = candidate
		case s.rows == best.rows && s.width == best.width:
			tied = delimiter
		}
	}
	if tied != 0 {
		return d, start, errorAt(best.line, "either %q or %q could stand between the fields; say which with --csv-delimiter", d.delimiter, tied)
	}
	return d, start, nil
}

// shape is the commonest number of fields among a file's first rows.
type shape struct {
	width, rows int
	line        int // of the first row that is so wide
	title       title
}

// title is the lines above the first that is filled as far as any. They are one if each has a single
// cell, or if they stand apart and only one has more.
type title struct {
	header       int  // the line after them
	apart        bool // an empty row is the last
	lines, split int  // with a value, and with one past the first cell
}

func shapeOf(head []byte, d dialect, start place) shape {
	commonest, byWidth := shape{width: 1}, map[int]shape{}
	var above, found title
	mostFilled := 0
	in := newRecords(bytes.NewReader(head[start.offset:]), d, start)
	for range headRecords {
		rec, err := in.read()
		if err != nil {
			continue // the survey will report it
		}
		filled := rec.filled()
		if filled > mostFilled {
			mostFilled, found = filled, above
			found.header = rec.line
		}
		above = title{apart: filled == 0, lines: above.lines + min(filled, 1), split: above.split + min(filled/2, 1)}
		if rec.isBlank() {
			continue
		}
		s := byWidth[len(rec.fields)]
		s = shape{width: len(rec.fields), rows: s.rows + 1, line: cmp.Or(s.line, rec.line)}
		byWidth[s.width] = s
		if s.rows > commonest.rows || s.rows == commonest.rows && s.rows > 1 && s.width > commonest.width {
			commonest = s
		}
	}
	if found.lines > 0 && commonest.width >= mostFilled && (found.split == 0 || found.split == 1 && found.apart) {
		commonest.title = found
	}
	return commonest
}

func (r *record) isBlank() bool { return len(r.fields) == 1 && r.fields[0].absent() }

func (r *record) isEmpty() bool { return r.filled() == 0 }

func (r *record) hasEscape() bool { return bytes.Contains(r.raw, []byte(`\"`)) }

// filled returns the number of fields up to the last that has a value.
func (r *record) filled() int {
	n := len(r.fields)
	for n > 0 && r.fields[n-1].absent() {
		n--
	}
	return n
}

// excerpt returns the first line of a row for a message.
func excerpt(raw []byte) string {
	if end := bytes.IndexAny(raw, "\r\n"); end >= 0 {
		raw = raw[:end]
	}
	return format.Quote(format.View(raw))
}

// lineRange spells the lines from 1 to last for --csv-skip.
func lineRange(last int) string {
	if last == 1 {
		return "1"
	}
	return "1-" + strconv.Itoa(last)
}
