package templates

// Bytes lists the widths of value that have a BYTE_STREAM_SPLIT kernel of their own.
type Bytes interface {
	[2]byte | [3]byte | [4]byte | [5]byte | [6]byte | [7]byte | [8]byte | [9]byte |
		[10]byte | [11]byte | [12]byte | [13]byte | [14]byte | [15]byte | [16]byte
}

// JoinStreams takes each byte of a value from its own stream.
//
//lanewise:kernel indexed planar=stream
func JoinStreams[T Bytes](stream T) (value T) { return stream }

// SplitStreams sends each byte of a value to its own stream.
//
//lanewise:kernel indexed planar=stream
func SplitStreams[T Bytes](value T) (stream T) { return value }

// SplitFirstStreams is SplitStreams for the first half of a value.
//
//lanewise:kernel indexed planar=stream
func SplitFirstStreams[T [16]byte](value T) (stream [8]byte) {
	for i := range stream {
		stream[i] = value[i]
	}
	return stream
}

// SplitLastStreams is SplitStreams for the last half of a value.
//
//lanewise:kernel indexed planar=stream
func SplitLastStreams[T [16]byte](value T) (stream [8]byte) {
	for i := range stream {
		stream[i] = value[len(stream)+i]
	}
	return stream
}
