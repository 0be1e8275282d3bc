package templates

// These undo delta encodings. Their sums wrap around, as the writer's differences did.

// AddUpDeltas gives the values after last in Parquet's DELTA_BINARY_PACKED, and returns the new last.
//
//lanewise:kernel
func AddUpDeltas[T int32 | int64, D uint32 | uint64](values []T, deltas []D, last, minDelta T) T {
	values = values[:len(deltas)]
	for i, delta := range deltas {
		last += T(delta) + minDelta
		values[i] = last
	}
	return last
}

// AddUpMagnitudes replaces the sizes of the steps in an ORC run by the values after last.
// falling is -1 if the steps go down, and else 0.
//
//lanewise:kernel
func AddUpMagnitudes(steps []int64, last, falling int64) {
	for i, magnitude := range steps {
		last += magnitude ^ falling - falling
		steps[i] = last
	}
}

// AddBase adds the base of an ORC run to its values.
//
//lanewise:kernel
func AddBase(values []int64, base int64) {
	for i := range values {
		values[i] += base
	}
}

// Progression gives values that are a step apart.
//
//lanewise:kernel
func Progression[T int32 | uint32 | int64](values []T, next, step T) {
	for i := range values {
		values[i] = next
		next += step
	}
}
