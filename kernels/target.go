package kernels

import "github.com/lanewise/lanewise/internal/lane"

// Target is an instruction set. It prints as the name that LANEWISE_ISA knows it by.
type Target = lane.Target

// The targets. Later releases may add others.
const (
	Generic = lane.Generic // portable Go
	AVX2    = lane.AVX2    // with FMA
	AVX512  = lane.AVX512  // F, CD, BW, DQ and VL
	NEON    = lane.NEON
)

// Targets lists the targets that this CPU and build can run, the best last.
func Targets() []Target { return lane.Available() }

// CurrentTarget returns the target in use. It fails if LANEWISE_ISA names one that cannot run.
func CurrentTarget() (Target, error) { return lane.Current() }

// UseTarget makes all kernels of the process, generated ones too, run on one of Targets.
func UseTarget(t Target) error { return lane.Use(t) }
