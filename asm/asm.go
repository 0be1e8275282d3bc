// Package asm turns the lane IR into Go assembly for AVX2, AVX-512 and NEON.
//
// A routine is declared as func(args *unsafe.Pointer, from, to int, slow *SlowRows). It does rows
// [from, to), a whole number of blocks and at least one, of the operands that args points at.
//
// It serves package gen. The lane IR is internal, so other modules have nothing to give it.
package asm

import (
	"fmt"
	"slices"

	"github.com/lanewise/lanewise/asm/internal/amd64"
	"github.com/lanewise/lanewise/asm/internal/arm64"
	"github.com/lanewise/lanewise/asm/internal/vec"
	"github.com/lanewise/lanewise/internal/ir"
)

// Architecture is a GOARCH that has assembly.
type Architecture struct {
	Name    string
	Targets []string
	newFile func() file
}

// file is an assembly file as it is being written.
type file interface {
	Routine(target, symbol string) vec.Target
	Text() ([]byte, error)
}

// Architectures lists those that have assembly.
func Architectures() []Architecture {
	return []Architecture{
		{"amd64", []string{"avx2", "avx512"}, func() file { return amd64.NewFile() }},
		{"arm64", []string{"neon"}, func() file { return new(arm64.File) }},
	}
}

// Routine is a kernel compiled for one target.
type Routine struct {
	Kernel *ir.Kernel
	Target string
	Symbol string

	Block   int  // set by Assemble: the rows in one turn of the loop
	HasSlow bool // set by Assemble: it may leave rows undone
}

// Assemble returns the body of an assembly file that defines routines of one architecture.
func Assemble(routines []*Routine) ([]byte, error) {
	all := Architectures()
	i := slices.IndexFunc(all, func(a Architecture) bool { return slices.Contains(a.Targets, routines[0].Target) })
	if i < 0 {
		return nil, fmt.Errorf("there is no assembly for target %q", routines[0].Target)
	}
	f := all[i].newFile()
	for _, r := range routines {
		frame := vec.Compile(r.Kernel, f.Routine(r.Target, r.Symbol))
		r.Block, r.HasSlow = frame.Block, frame.HasSlow
	}
	return f.Text()
}
