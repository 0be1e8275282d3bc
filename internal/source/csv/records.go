package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lanewise/lanewise/internal/scalar/format"
)

// dialect says how a file's text is cut into fields.
type dialect struct {
	delimiter   rune
	lineEnd     byte // '\n', with or without a '\r' before it, or '\r' alone
	looseQuotes bool
	skip        Lines
}

// place is the start of a line.
type place struct {
	offset int64
	line   int
}

// field is the text of a value. Spaces around it count only if it is quoted.
type field struct {
	text   string
	quoted bool
}

func (f field) absent() bool { return f.text == "" && !f.quoted }

// record is a row of the file. A blank line has one absent field.
type record struct {
	line   int
	fields []field
	raw    []byte
}

// clone returns a record that outlasts the next read.
func (r *record) clone() record {
	fields := slices.Clone(r.fields)
	for i := range fields {
		fields[i].text = strings.Clone(fields[i].text)
	}
	return record{r.line, fields, slices.Clone(r.raw)}
}

func errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", line, fmt.Sprintf(format, args...))
}

// quotingError is a fault that another way of escaping quotes might not have.
type quotingError struct{ error }

func isQuoting(err error) bool { return errors.As(err, new(quotingError)) }

// records gives the rows of a text, and its blank lines, with their line numbers.
type records struct {
	splitter
	after place // of the first byte that no record has covered
	// wanted, if not nil, has the positions of the only fields that are set in a record that has several.
	wanted []int

	blanks   int // lines to give before held
	held     record
	holding  bool
	blank    record
	absent   [1]field // of blank
	unquoted []byte   // the held fields that had doubled quotes
}

func newRecords(in io.Reader, d dialect, from place) *records {
	return &records{splitter: newSplitter(in, d), after: from}
}

// between reports whether the records so far cover the text up to after.
func (r *records) between() bool { return r.blanks == 0 && !r.holding }

// read returns the next record, which is valid until the next call, or io.EOF.
func (r *records) read() (*record, error) {
	for {
		var rec *record
		switch {
		case r.blanks > 0:
			r.blank = record{line: r.held.line - r.blanks, fields: r.absent[:]}
			rec = &r.blank
			r.blanks--
		case r.holding:
			rec, r.holding = &r.held, false
		default:
			if err := r.advance(); err != nil {
				return nil, err
			}
			continue
		}
		if !r.skip.has(rec.line) {
			return rec, nil
		}
	}
}

// advance holds the next record, and counts the blank lines before it.
func (r *records) advance() error {
	raw, err := r.split()
	line := r.after.line
	r.after = place{r.after.offset + int64(len(raw)), line + bytes.Count(raw, []byte{r.lineEnd})}
	body := raw
	if len(raw) > 0 && (raw[0] == '\r' || raw[0] == '\n') {
		lead := raw[:len(raw)-len(bytes.TrimLeft(raw, "\r\n"))]
		r.blanks = bytes.Count(lead, []byte{r.lineEnd})
		body = raw[bytes.LastIndexByte(lead, r.lineEnd)+1:]
	}
	r.held.line, r.held.raw = line+r.blanks, body
	if err != nil {
		return r.explain(err)
	}
	r.holding = true
	r.unquoted = r.unquoted[:0]
	fields := slices.Grow(r.held.fields[:0], len(r.spans))[:len(r.spans)]
	r.held.fields = fields
	if r.wanted != nil && len(fields) > 1 {
		for _, i := range r.wanted {
			if i < len(fields) {
				fields[i] = r.fieldAt(raw, r.spans[i])
			}
		}
		return nil
	}
	for i, s := range r.spans {
		if text := raw[s.from:s.to]; !s.quoted && len(text) > 0 && isVisible(text[0]) && isVisible(text[len(text)-1]) {
			fields[i] = field{text: format.View(text)}
		} else {
			fields[i] = r.fieldAt(raw, s)
		}
	}
	return nil
}

func isVisible(c byte) bool { return int8(c) > ' ' }

func (r *records) fieldAt(raw []byte, s span) field {
	text := raw[s.from:s.to]
	if s.doubled {
		text = r.unquote(text)
	} else if !s.quoted {
		text = bytes.TrimSpace(text)
	}
	return field{format.View(text), s.quoted}
}

// unquote returns a field's text with one quote for each pair.
func (r *records) unquote(text []byte) []byte {
	start := len(r.unquoted)
	r.unquoted = slices.Grow(r.unquoted, len(text))
	for {
		before, after, found := bytes.Cut(text, []byte(`""`))
		r.unquoted = append(r.unquoted, before...)
		if !found {
			return r.unquoted[start:]
		}
		r.unquoted, text = append(r.unquoted, '"'), after
	}
}

// explain words the splitter's error, or returns nil if reading can go on.
func (r *records) explain(err error) error {
	line := r.held.line
	switch {
	case errors.Is(err, io.EOF) && r.blanks > 0:
		return nil
	case errors.Is(err, errTooLong):
		return errorAt(line, "the row is longer than the limit of %d MiB; is a quote left open?", maxRecordBytes>>20)
	case !errors.Is(err, errBareQuote) && !errors.Is(err, errOpenQuote):
		return err
	case r.skip.has(line) && r.lines == 1:
		return nil
	}
	fault := err.Error()
	if errors.Is(err, errOpenQuote) && r.held.hasEscape() {
		fault = `\" for a quote, but other quotes in the table are not written so`
	}
	return quotingError{errorAt(line, "%s has %s; to read such quotes as text, give --csv-quotes loose", excerpt(r.held.raw), fault)}
}
