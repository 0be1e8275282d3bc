// Package filter takes a WHERE clause to a scan.
//
// A Filter is a list of terms, each of which sees only the rows that passed those before. All else
// is derived from that. Of
//
//	day >= :first AND day < :last AND price * size > 100
//
// the first two terms imply conditions, which statistics can rule out for a whole row group. They
// read the same column, so they are one stage, which a scan runs before it decodes price and size
// for the second stage. A scan that runs stages gives their verdict as a selection: a last BOOLEAN
// column, which the next program takes as its first guard in place of the terms.
package filter

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/lanewise/lanewise/internal/exec/program"
	"github.com/lanewise/lanewise/internal/exec/run"
	"github.com/lanewise/lanewise/internal/lane"
	"github.com/lanewise/lanewise/internal/memory"
	"github.com/lanewise/lanewise/internal/source/files"
	"github.com/lanewise/lanewise/internal/sql/expr"
	"github.com/lanewise/lanewise/internal/sql/function"
	"github.com/lanewise/lanewise/kernels"
	"github.com/lanewise/lanewise/runtime/batch"
	"github.com/lanewise/lanewise/typesys"
)

// Filter is the terms that the rows of a scan meet first. Its zero value has none.
type Filter struct {
	columns    typesys.Schema
	terms      []*expr.Expr
	conditions []Condition
	stages     []*stage // of the terms that the scan evaluates
	// hint compiles a stage for the sources that take batch.Hints' Filter. It is nil if they cannot gain.
	hint        func() (*stage, error)
	hintColumns []int
}

// Selection returns the column in which a scan of some columns marks the rows that pass its stages.
func Selection(columns typesys.Schema) *expr.Expr {
	return expr.Column(len(columns), typesys.Field{Name: "selected", Type: typesys.Of(typesys.Boolean)})
}

// mostStages bounds the programs that a scan compiles. Few rows are left after so many.
const mostStages = 8

// New returns the filter of a scan of some columns, which itself evaluates so many of the first terms.
func New(env *function.Env, columns typesys.Schema, terms []*expr.Expr, evaluated int) (Filter, error) {
	f := Filter{columns: columns, terms: terms, conditions: Conditions(env, terms)}
	if evaluated == 0 {
		f.planHint()
	}
	for rest := terms[:evaluated]; len(rest) > 0; {
		count := len(rest)
		if len(f.stages) < mostStages-1 {
			count = termsOfStage(rest)
		}
		s, err := newStage(columns, rest[:count])
		if err != nil {
			return Filter{}, err
		}
		s.rejects = rejection(env, s.terms)
		f.stages, rest = append(f.stages, s), rest[count:]
	}
	return f, nil
}

// termsOfStage counts the first terms that read no column that the very first does not.
func termsOfStage(terms []*expr.Expr) int {
	columns := ColumnsOf(terms[0])
	for i, term := range terms {
		if !containsAll(columns, ColumnsOf(term)) {
			return i
		}
	}
	return len(terms)
}

func containsAll(sorted, wanted []int) bool {
	return !slices.ContainsFunc(wanted, func(column int) bool {
		_, found := slices.BinarySearch(sorted, column)
		return !found
	})
}

// Selective counts the first terms that leave some of so many columns unread, to be decoded only for
// the rows that pass.
func Selective(terms []*expr.Expr, columns int) int {
	read := map[int]bool{}
	for i, term := range terms {
		for _, column := range ColumnsOf(term) {
			read[column] = true
		}
		if len(read) == columns {
			return i
		}
	}
	return len(terms)
}

func (f *Filter) planHint() {
	columns, terms := f.columns, f.terms[:Selective(f.terms, len(f.columns))]
	if i := slices.IndexFunc(terms, (*expr.Expr).CallsGoFunc); i >= 0 {
		terms = terms[:i] // the query would call it again
	}
	f.hintColumns = ColumnsOf(terms...)
	if len(f.hintColumns) > 0 {
		f.hint = sync.OnceValues(func() (*stage, error) { return newStage(columns, terms) })
	}
}

// Terms returns all of the terms.
func (f *Filter) Terms() []*expr.Expr { return f.terms }

// Selects reports whether the scan evaluates some terms, and so gives a selection.
func (f *Filter) Selects() bool { return len(f.stages) > 0 }

// MayFail reports whether the scan's stages can raise an error.
func (f *Filter) MayFail() bool {
	return slices.ContainsFunc(f.stages, func(s *stage) bool { return s.program.MayFail() })
}

// Recipes returns the runs of the stages' steps that can be fused.
func (f *Filter) Recipes() (recipes []*lane.Recipe) {
	for _, s := range f.stages {
		recipes = append(recipes, s.program.Recipes()...)
	}
	return recipes
}

// Hints returns what any source may know of the filter in a run.
func (f *Filter) Hints(env *run.Env) batch.Hints {
	var hints batch.Hints
	// A value that cannot be computed rules nothing out: the rows must come, and raise its error.
	hints.Conditions, _ = bind(f.conditions, env, batch.AnyOf)
	if f.hint != nil {
		hints.Filter = &batch.Filter{
			Columns: f.hintColumns,
			New:     func() (func(*batch.Batch) kernels.Bitmap, error) { return f.newHint(env) },
		}
	}
	return hints
}

// newHint returns one thread's batch.Filter. Where that fails it keeps all rows, and so leaves the error to the query.
func (f *Filter) newHint(env *run.Env) (func(*batch.Batch) kernels.Bitmap, error) {
	s, err := f.hint()
	if err != nil {
		return nil, err
	}
	t, failure := s.newTester(env.Params, env.Mode.Limits(), new(memory.Reservation))
	var selected kernels.Bitmap
	return func(b *batch.Batch) kernels.Bitmap {
		selected = files.SelectAll(selected, b.Len)
		if failure != nil || t.run(b.Columns, b.Len, selected) != nil {
			return nil
		}
		return t.passing()
	}, nil
}

// Stages returns the stages as a scan runs them. Each first gives check the columns that it reads.
func (f *Filter) Stages(env *run.Env, check func(b *batch.Batch, column int) error) []files.Stage {
	stages := make([]files.Stage, len(f.stages))
	for i, s := range f.stages {
		stages[i].Columns = s.columns
		stages[i].MayFail = s.program.MayFail()
		stages[i].NullFails = slices.ContainsFunc(s.columns, func(column int) bool { return !f.columns[column].Nullable })
		// A user's function must not meet the entries that no selected row has.
		stages[i].TakesEntries = !slices.ContainsFunc(s.terms, (*expr.Expr).CallsGoFunc)
		stages[i].New = func(held *memory.Reservation, magnitude func(int) float64) (files.Test, error) {
			t, err := s.newTester(env.Params, env.Mode, held)
			t.check = check
			if s.program.HasChecksToProve() {
				t.magnitude = magnitude
			}
			return t.test, err
		}
		if rejects, err := bind(s.rejects, env, batch.AllOf); err == nil && len(rejects) > 0 {
			stages[i].Rejects = &batch.Condition{Test: batch.AnyOf, Terms: rejects}
		}
	}
	return stages
}

// Describe returns lines for people. wanted says which columns the query reads beside the stages.
func (f *Filter) Describe(wanted []bool, style program.Style) string {
	var text strings.Builder
	if len(f.conditions) > 0 {
		fmt.Fprintf(&text, "skip by statistics unless %s\n", describeAll(f.conditions, " AND ", f.columns))
	}
	later := slices.Clone(wanted)
	for _, s := range f.stages {
		terms := make([]string, len(s.terms))
		for i, term := range s.terms {
			terms[i] = term.String()
		}
		text.WriteString("filter by " + strings.Join(terms, " then "))
		if s.rejects != nil {
			text.WriteString(", unless statistics pass every row")
		}
		text.WriteString("\n")
		for line := range strings.Lines(s.program.Explain(style)) {
			text.WriteString("  " + line)
		}
		for _, column := range s.columns {
			later[column] = false
		}
	}
	var names []string
	for i, isLater := range later {
		if isLater && f.Selects() {
			names = append(names, typesys.QuoteName(f.columns[i].Name))
		}
	}
	if len(names) > 0 {
		fmt.Fprintf(&text, "decode %s only for the rows that pass\n", strings.Join(names, ", "))
	}
	return text.String()
}
