package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lanewise/lanewise/internal/scalar/format"
	"github.com/lanewise/lanewise/typesys"
)

const (
	morselBytes = 1 << 20
	// longRecordBytes is the size past which rows are read by one thread, so that few are held at once.
	longRecordBytes = 4 << 20
	maxColumns      = 100_000
)

var (
	totalsLabel = regexp.MustCompile(`^(?i)((grand )?totals?|sum|summe|gesamt):?$`)
	sparkPart   = regexp.MustCompile(`(^|[/\\])part-\d{5}-[^/\\]*$`)
)

// surveyor makes the first pass over a file.
type surveyor struct {
	*file
	shape  shape
	header record
	fields []*fileColumn // in the file's order

	rows      int
	firstLine int    // of the first row with a value
	empties   int    // rows of empty fields since the last row with a value
	emptyFrom int    // the line of the first of those
	totals    record // the last row with a value, if it is labelled as one of totals
	quoted    bool   // the last row with a value starts with a quote
	blanks    int    // lines since the last that is not blank
	gap       bool   // a person's empty line stands below the header
}

// survey reads a file's header and rows into the table's columns and its own morsels.
func (f *file) survey(contents *io.SectionReader) error {
	if err := f.decode(contents); err != nil {
		return err
	}
	contents = f.decoded.ReaderOr(contents)
	head, err := io.ReadAll(io.NewSectionReader(contents, 0, headBytes))
	if err != nil {
		return err
	}
	var start place
	if f.dialect, start, err = findDialect(head, &f.config.Options); err != nil {
		return err
	}
	s := &surveyor{file: f, shape: shapeOf(head, f.dialect, start)}
	start, err = s.readHeader(f.records(contents, start))
	if errors.Is(err, io.EOF) {
		return nil // a file without a header has no rows either
	}
	if err == nil {
		err = s.readRows(f.records(contents, start), contents.Size())
	}
	if err != nil {
		return err
	}
	return cmp.Or(s.checkHeader(), s.checkEnd())
}

func (f *file) records(contents *io.SectionReader, from place) *records {
	rest := io.NewSectionReader(contents, from.offset, contents.Size()-from.offset)
	in := newRecords(rest, f.dialect, from)
	in.longest = f.longest
	return in
}

// readHeader finds the file's columns, and returns the place of its rows.
func (s *surveyor) readHeader(in *records) (place, error) {
	for {
		rec, err := in.read()
		switch {
		case err != nil:
			return place{}, err
		case rec.isEmpty(), rec.line < s.shape.title.header && s.config.Header == "":
			continue
		case len(rec.fields) > maxColumns:
			return place{}, errorAt(rec.line, "there are %d columns; the limit is %d", len(rec.fields), maxColumns)
		}
		if err := s.checkEncoding(rec); err != nil {
			return place{}, err
		}
		s.header, s.width = rec.clone(), len(rec.fields)
		if s.config.Header == "no" {
			return place{in.after.offset - int64(len(rec.raw)), rec.line}, s.nameColumns()
		}
		return in.after, s.nameColumns()
	}
}

// nameColumns makes the table's columns from the first file's header, and matches the others to them.
func (s *surveyor) nameColumns() error {
	s.first = cmp.Or(s.first, s.file)
	first := s.first == s.file
	known := map[string]*fileColumn{}
	for _, c := range s.columns {
		known[strings.ToLower(c.Name)] = c
	}
	s.position = map[*fileColumn]int{}
	for i, f := range s.header.fields {
		name, unnamed := strings.TrimSpace(f.text), false
		if name == "" || s.config.Header == "no" {
			name, unnamed = fmt.Sprint("_c", i), s.config.Header != "no"
		}
		c := known[strings.ToLower(name)]
		if _, taken := s.position[c]; taken {
			return errorAt(s.header.line, "two columns are called %s; if the header is a later line, give --csv-skip %s; "+
				"to number the columns, add --csv-header no", format.Quote(name), lineRange(s.header.line))
		}
		if c == nil && !first {
			return errorAt(s.header.line, "there is a column %s, which %s lacks", format.Quote(name), s.first.name)
		} else if c == nil {
			c = &fileColumn{Field: typesys.Field{Name: name, Type: typesys.Of(typesys.String), Nullable: true}, unnamed: unnamed}
			s.columns, known[strings.ToLower(name)] = append(s.columns, c), c
		}
		s.fields, s.position[c] = append(s.fields, c), i
	}
	for _, c := range s.columns {
		if _, ok := s.position[c]; !ok {
			return errorAt(s.header.line, "there is no column %s, which %s has", format.Quote(c.Name), s.first.name)
		}
	}
	if first && s.shape.width <= s.width { // or the header is wrong, which the rows will show
		return s.declare()
	}
	return nil
}

func (s *surveyor) checkEncoding(rec *record) error {
	if s.config.Encoding.charset != nil || utf8.Valid(rec.raw) && (rec.line > 1 || bytes.IndexByte(rec.raw, 0) < 0) {
		return nil
	}
	return errorAt(rec.line, "%s is not UTF-8 text; name its encoding, as in --csv-encoding windows-1252, "+
		"or keep its bytes with --csv-encoding utf-8", excerpt(rec.raw))
}

// isRow reports whether a record is one of the table's rows.
func (f *file) isRow(rec *record) bool {
	skipped := rec.isBlank() && f.width > 1 || f.config.EmptyRows == "skip" && rec.isEmpty()
	return !skipped
}

func (o *Options) isNull(f field) bool {
	return f.absent() || len(o.Null) > 0 && slices.Contains(o.Null, f.text)
}

func (s *surveyor) readRows(in *records, size int64) error {
	current := morsel{start: in.after}
	firstLong := -1 // the morsel with the first long row
	for {
		rec, err := in.read()
		if errors.Is(err, io.EOF) {
			s.morsels = append(s.morsels, current)
			return nil
		} else if err != nil {
			return err
		}
		s.blanks++
		if !rec.isBlank() {
			s.blanks = 0
		}
		if s.firstLine == 0 && rec.isEmpty() { // programs write NULLs with separators, and without Excel's '\r'
			s.gap = s.gap || !s.isRow(rec) || bytes.HasSuffix(rec.raw, []byte("\r\n"))
		}
		if s.isRow(rec) {
			if err := s.addRow(rec); err != nil {
				return err
			}
			current.rows++
		}
		if len(rec.raw) > longRecordBytes {
			s.longest = max(s.longest, len(rec.raw))
			if firstLong < 0 {
				firstLong = len(s.morsels)
			}
			current = s.joinMorsels(firstLong, current)
		}
		if in.between() && in.after.offset-current.start.offset >= morselBytes {
			s.morsels, current = append(s.morsels, current), morsel{start: in.after}
			if s.config.Progress != nil {
				s.config.Progress(in.after.offset, size)
			}
		}
	}
}

// joinMorsels takes back the morsels from first on, and returns them and the current one as one.
func (s *surveyor) joinMorsels(first int, current morsel) morsel {
	for _, m := range slices.Backward(s.morsels[first:]) {
		current.start = m.start
		current.rows += m.rows
	}
	s.morsels = s.morsels[:first]
	return current
}

func (s *surveyor) addRow(rec *record) error {
	if err := s.checkEncoding(rec); err != nil {
		return err
	}
	s.rows++
	if rec.isEmpty() {
		s.empties++
		if s.empties == 1 {
			s.emptyFrom = rec.line
		}
		return nil
	}
	if len(rec.fields) < s.width || rec.filled() > s.width {
		return s.wrongWidth(rec)
	}
	s.empties, s.firstLine = 0, cmp.Or(s.firstLine, rec.line)
	s.quoted = rec.fields[0].quoted
	if s.totals.fields != nil { // it was not the last
		s.observe(&s.totals)
		s.totals.fields = nil
	}
	label := rec.fields[slices.IndexFunc(rec.fields, func(f field) bool { return !f.absent() })].text
	if s.config.Totals != "keep" && s.width > 1 && s.rows > 1 && label != "" && strings.IndexByte("tgs", label[0]|0x20) >= 0 && totalsLabel.MatchString(label) {
		s.totals = rec.clone()
	} else {
		s.observe(rec)
	}
	return nil
}

func (s *surveyor) observe(rec *record) {
	for i, f := range rec.fields[:min(len(rec.fields), s.width)] {
		c := s.fields[i]
		if f.quoted && !s.standard && s.config.Quotes == "" && (strings.Contains(f.text, `\`) || strings.Contains(f.text, `"`)) {
			s.standard = strings.ContainsAny(strings.ReplaceAll(f.text, `\\`, ""), `\"`)
			c.escaped.keep(sample{s.name, f.text, rec.line})
		}
		if c.evidence.settledText || f.text == "" || s.config.isNull(f) || c.declared && c.Type.Layout() == typesys.Variable {
			continue
		}
		if !c.evidence.addCommon(f.text) {
			c.evidence.add(sample{s.name, f.text, rec.line})
		}
	}
}

func (s *surveyor) wrongWidth(rec *record) error {
	remedy := fmt.Sprintf("to leave out the line, give --csv-skip %d", rec.line)
	if s.shape.width > s.width && s.shape.line > s.header.line {
		remedy = fmt.Sprintf("if the header is line %d, give --csv-skip %s", s.shape.line, lineRange(s.shape.line-1))
	}
	err := errorAt(rec.line, "%s has %d fields, but line %d has %d; %s; if %q does not stand between fields, give --csv-delimiter",
		excerpt(rec.raw), len(rec.fields), s.header.line, s.width, remedy, s.dialect.delimiter)
	if rec.hasEscape() {
		return quotingError{err}
	}
	return err
}

// checkHeader fails if the rows suggest that the header is something else, or has a second line.
func (s *surveyor) checkHeader() error {
	if s.config.Header != "" {
		return nil
	}
	typed := 0
	likeValues := 0
	strays := 0
	for i, c := range s.fields {
		e := &c.evidence
		if c.unnamed && i > 0 && e.counts != [classes]int{} { // pandas leaves the first unnamed
			return errorAt(s.header.line, "column %d has values but no name; if the header is a later line, give --csv-skip %s; if not, --csv-header yes",
				i+1, lineRange(s.header.line))
		}
		if e.isText() || c.declared {
			continue
		}
		typed++
		if new(evidence).classify(sample{text: c.Name}) == e.commonest() {
			likeValues++
		}
		if stray, class := e.stray(e.commonest()); class == textClass && stray.file == s.name && stray.line == s.firstLine {
			strays++
		}
	}
	switch {
	case s.shape.title.lines > 0 && !s.shape.title.apart && typed == 0 && s.config.Types.schema == nil:
		return errorAt(s.header.line, "this may be the header below a title, or a row with too many fields; if it is the header, give --csv-skip %s",
			lineRange(s.header.line-1))
	case s.gap && s.firstLine > 0 && typed == 0 && s.config.Types.schema == nil:
		return errorAt(s.header.line, "%s stands apart, and may be a title; if it is, give --csv-skip %s; if not, --csv-header yes",
			excerpt(s.header.raw), lineRange(s.header.line))
	case typed > 0 && likeValues == typed && s.config.Types.schema == nil:
		return errorAt(s.header.line, "%s may be a header or a row; give --csv-header yes or --csv-header no", excerpt(s.header.raw))
	case strays > 1, strays == 1 && s.firstLine > s.header.line+1:
		return errorAt(s.firstLine, "the row has text where later rows have none, as if it were part of the header; "+
			"give --csv-skip %d or --csv-skip %d to leave one of them out, or --csv-header yes", s.header.line, s.firstLine)
	}
	return nil
}

// checkEnd deals with what spreadsheets leave below the data.
func (s *surveyor) checkEnd() error {
	switch {
	case s.totals.fields != nil && s.config.Totals == "":
		return errorAt(s.totals.line, "%s looks like a row of totals; give --csv-totals skip or --csv-totals keep", excerpt(s.totals.raw))
	case s.totals.fields != nil:
		s.dropLastRows(1 + s.empties)
	case s.config.EmptyRows != "" || s.endsInNulls():
	case s.width > 1:
		s.dropLastRows(s.empties)
	case s.empties > 0 && s.empties < s.rows:
		return errorAt(s.emptyFrom, "the file's one column ends in blank lines; give --csv-empty-rows skip, or --csv-empty-rows keep to read them as NULLs")
	}
	s.morsels = slices.DeleteFunc(s.morsels, func(m morsel) bool { return m.rows == 0 })
	return nil
}

// endsInNulls reports whether any empty rows at the end are Spark's, or bear the marks that package render gives them.
func (s *surveyor) endsInNulls() bool {
	return sparkPart.MatchString(s.name) || s.width > 1 && s.blanks == 1 || s.width == 1 && s.quoted
}

func (s *surveyor) dropLastRows(n int) {
	for i := len(s.morsels) - 1; n > 0; i-- {
		dropped := min(n, s.morsels[i].rows)
		s.morsels[i].rows, n = s.morsels[i].rows-dropped, n-dropped
	}
}
