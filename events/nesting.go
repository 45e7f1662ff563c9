package events

import "bytes"

// NestsDeeper reports whether JSON text has more than limit arrays and objects open at once.
// Ask it before parsing text from outside: the parser's stack grows with each level.
func NestsDeeper(text []byte, limit int) bool {
	if bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) <= limit {
		return false
	}
	level, quoted := 0, false
	for i := 0; i < len(text) && level <= limit; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			level++
		case c == '}' || c == ']':
			level = max(level-1, 0)
		}
	}
	return level > limit
}
