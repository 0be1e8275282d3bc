// Package amd64 selects AVX2 and AVX-512 instructions, and checks and prints them with avo.
package amd64

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/gotypes"
	avo "github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"

	"github.com/lanewise/lanewise/asm/internal/vec"
)

// File is an assembly file.
type File struct {
	routines []*routine
	pools    map[string]*pool
	pool     *pool // the one in use
}

// pool is the constants that some routines share.
type pool struct {
	name      string
	globals   []*avo.Global
	addresses map[string]operand.Mem // by data
	last      *routine               // which its constants follow, unless it has no name
}

// NewFile returns an empty file.
func NewFile() *File {
	f := &File{pools: map[string]*pool{}}
	f.UsePool("")
	return f
}

// UsePool makes the routines that follow share their constants only with those of the same pool.
func (f *File) UsePool(name string) {
	if f.pools[name] == nil {
		f.pools[name] = &pool{name: name, addresses: map[string]operand.Mem{}}
	}
	f.pool = f.pools[name]
}

// extensions lists what each target may use. avo accepts any instruction in any function.
var extensions = map[string][]string{
	"avx2":   {"AVX", "AVX2", "CMOV", "FMA3", "MMX+", "POPCNT"},
	"avx512": {"AVX", "AVX2", "AVX512BW", "AVX512CD", "AVX512DQ", "AVX512F", "AVX512VL", "CMOV", "FMA3", "MMX+", "POPCNT"},
}

// IceLake is AVX-512 with what Ice Lake and Zen 4 add. Only loops are compiled for it.
const IceLake = "icelake"

var iceLakeExtensions = []string{"AVX512BITALG", "AVX512VBMI", "AVX512VBMI2", "AVX512VNNI", "AVX512VPOPCNTDQ"}

// Routine starts a function for "avx2" or "avx512".
func (f *File) Routine(target, symbol string) vec.Target {
	return f.start(target, symbol, "func(args *uintptr, from, to int, slow *uint64)")
}

func (f *File) start(target, symbol, signature string) *routine {
	r := &routine{file: f, target: target, signature: signature, avx512: target != "avx2", function: avo.NewFunction(symbol)}
	f.routines = append(f.routines, r)
	r.pool, f.pool.last = f.pool, r
	return r
}

// constant returns the address of read-only data, which the pool's routines share.
func (f *File) constant(data string) operand.Mem {
	p := f.pool
	if _, ok := p.addresses[data]; !ok {
		g := avo.NewStaticGlobal(fmt.Sprintf("const%d%s", len(p.globals), p.name))
		g.Attributes = attr.RODATA | attr.NOPTR
		for word := range slices.Chunk([]byte(data), 8) {
			g.Append(operand.U64(binary.LittleEndian.Uint64(slices.Concat(word, make([]byte, 8)))))
		}
		p.globals, p.addresses[data] = append(p.globals, g), g.Base()
	}
	return p.addresses[data]
}

func (p *pool) addTo(file *avo.File) {
	for _, g := range p.globals {
		file.AddSection(g)
	}
}

// Text returns the file from its includes on.
func (f *File) Text() ([]byte, error) {
	file := &avo.File{Includes: []string{"textflag.h"}}
	for _, r := range f.routines {
		signature, err := gotypes.ParseSignature(r.signature)
		if err != nil {
			return nil, err
		}
		r.function.SetSignature(signature)
		err = errors.Join(r.err, pass.RequiredISAExtensions(r.function))
		allowed := extensions[r.target]
		if r.target == IceLake {
			allowed = slices.Concat(extensions["avx512"], iceLakeExtensions)
		}
		for _, extension := range r.function.ISA {
			if !slices.Contains(allowed, extension) {
				err = errors.Join(err, fmt.Errorf("target %s does not have %s", r.target, extension))
			}
		}
		if err != nil {
			return nil, fmt.Errorf("assembling %s: %w", r.function.Name, err)
		}
		file.AddSection(r.function)
		if r.pool.name != "" && r.pool.last == r {
			r.pool.addTo(file)
		}
	}
	f.pools[""].addTo(file)
	text, err := printer.NewGoAsm(printer.Config{}).Print(file)
	return text[max(bytes.Index(text, []byte("#include")), 0):], err
}

// instruction is one of avo's constructors, whatever its number of operands.
type instruction func(...operand.Op) (*avo.Instruction, error)

type (
	op          = operand.Op
	constructor interface {
		func(...op) (*avo.Instruction, error) | func() (*avo.Instruction, error) | func(op) (*avo.Instruction, error) |
			func(op, op) (*avo.Instruction, error) | func(op, op, op) (*avo.Instruction, error) |
			func(op, op, op, op) (*avo.Instruction, error)
	}
)

// of makes an instruction of a constructor. Inlining would compile its closure again for each of hundreds.
//
//go:noinline
func of[C constructor](c C) instruction {
	return func(o ...op) (*avo.Instruction, error) {
		switch c := any(c).(type) {
		case func() (*avo.Instruction, error):
			return c()
		case func(op) (*avo.Instruction, error):
			return c(o[0])
		case func(op, op) (*avo.Instruction, error):
			return c(o[0], o[1])
		case func(op, op, op) (*avo.Instruction, error):
			return c(o[0], o[1], o[2])
		case func(op, op, op, op) (*avo.Instruction, error):
			return c(o[0], o[1], o[2], o[3])
		}
		return any(c).(func(...op) (*avo.Instruction, error))(o...)
	}
}
