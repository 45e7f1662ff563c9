package whereabouts

import (
	"maps"
	"strings"
	"testing"
)

// Cutting off the common ends is only a short cut, and must never change the answer.
func FuzzChangedLines(f *testing.F) {
	f.Add("a\nb\nc\n", "a\nB\nc\n")
	f.Add("ab\n", "ab\nab\n")
	f.Add("x\nend", "yx\nend")
	f.Add("", "new\r\n")
	f.Fuzz(func(t *testing.T, before, after string) {
		if strings.Contains(before+after, "\x00") {
			return
		}
		count := func(text, wanted string) (n int) {
			for l := range strings.Lines(text) {
				if strings.TrimSpace(l) == wanted {
					n++
				}
			}
			return n
		}
		want, got := map[line]bool{}, map[line]bool{}
		for text := range strings.Lines(before + "\n" + after) {
			text = strings.TrimSpace(text)
			if was, is := count(before, text), count(after, text); was != is && text != "" {
				want[line{text, is < was}] = true
			}
		}
		for _, l := range changedLines(before, after).lines {
			got[l] = true
		}
		if !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
