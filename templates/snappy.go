package templates

// SnappyStride takes a byte of Snappy data as the start of an element, with those from two to eight
// places after it. It gives the bytes up to the end of the first copy: that element itself, or one
// after a literal of up to seven bytes. For any other elements the result means nothing.
//
//lanewise:kernel
func SnappyStride(tag, at2, at3, at4, at5, at6, at7, at8 uint8) (stride uint8) {
	copyTag, before := tag, uint8(0)
	for i, next := range [...]uint8{at2, at3, at4, at5, at6, at7, at8} {
		if tag == uint8(i)<<2 {
			copyTag, before = next, uint8(i)+2
		}
	}
	return before + 1 + copyTag&3
}
