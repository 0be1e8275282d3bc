package jsondoc

import "strings"

// scanScalar measures the scalar that text starts with. Its size is 0 if there is none in standard JSON.
func scanScalar(text []byte) (size int, kind Kind, escaped bool) {
	if len(text) == 0 {
		return 0, Null, false
	}
	switch text[0] {
	case '"':
		for at := 1; ; escaped = true {
			at = skipPlain(text, at)
			if at < len(text) && text[at] == '"' {
				return at + 1, String, escaped
			}
			size := escapeSize(text[at:])
			if size == 0 {
				return 0, String, false
			}
			at += size
		}
	case 't':
		return wordSize(text, "true"), Boolean, false
	case 'f':
		return wordSize(text, "false"), Boolean, false
	case 'n':
		return wordSize(text, "null"), Null, false
	}
	size, kind = scanNumber(text)
	return size, kind, false
}

func wordSize(text []byte, word string) int {
	if len(text) >= len(word) && string(text[:len(word)]) == word {
		return len(word)
	}
	return 0
}

// skipPlain returns the offset of the next quote, backslash or control character, or else the text's length.
// Most strings end within a vector's width, so it takes a word at a time.
func skipPlain(text []byte, at int) int {
	for ; at+wordBytes <= len(text); at += wordBytes {
		if marks := specials(wordAt(text, at)); marks != 0 {
			return at + bytesBefore(marks)
		}
	}
	for at < len(text) && text[at] >= ' ' && text[at] != '"' && text[at] != '\\' {
		at++
	}
	return at
}

// escapeSize measures the escape that text starts with, or returns 0.
func escapeSize(text []byte) int {
	switch {
	case len(text) < 2 || text[0] != '\\':
		return 0
	case strings.IndexByte(`"\/`+controlLetters, text[1]) >= 0:
		return 2
	case len(text) < 6 || text[1] != 'u':
		return 0
	}
	for _, c := range text[2:6] {
		if c-'0' > 9 && (c|0x20)-'a' > 5 {
			return 0
		}
	}
	return 6
}

func scanNumber(text []byte) (size int, kind Kind) {
	start := 0
	if text[0] == '-' {
		start = 1
	}
	at, kind := skipDigits(text, start), Integer
	if at == start || at > start+1 && text[start] == '0' {
		return 0, kind
	}
	if at < len(text) && text[at] == '.' {
		start = at + 1
		at, kind = skipDigits(text, start), Real
	}
	if start < at && at+1 < len(text) && text[at]|0x20 == 'e' {
		start = at + 1
		if text[start] == '+' || text[start] == '-' {
			start++
		}
		at, kind = skipDigits(text, start), Real
	}
	if at == start {
		return 0, kind
	}
	return at, kind
}

func skipDigits(text []byte, at int) int {
	for at < len(text) && text[at]-'0' <= 9 {
		at++
	}
	return at
}
