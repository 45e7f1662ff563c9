package whereabouts

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/taskledger/taskledger/internal/fleet/git"
)

const (
	// maxText bounds a file that is compared by lines. A larger one must match whole.
	maxText = 2 << 20
	// batchBytes bounds the contents that are in memory at once.
	batchBytes = 32 << 20
)

// blobPair names a file's contents before and after a change.
type blobPair [2]string

func pairOf(change git.Change) blobPair { return blobPair{change.OldBlob, change.NewBlob} }

// line is one that a change added or removed, without the space around it.
type line struct {
	text    string
	removed bool
}

type lineChanges []line

// telling gives the lines by which a change is known: the added ones, if there are any.
func (c lineChanges) telling() lineChanges {
	added := slices.DeleteFunc(slices.Clone(c), func(l line) bool { return l.removed })
	if len(added) == 0 {
		return c
	}
	return added
}

// changedLines gives the lines that one text has more or less often than another.
func changedLines(before, after string) (changes lineChanges) {
	if strings.Contains(before, "\x00") || strings.Contains(after, "\x00") {
		return nil
	}
	before, after = withoutCommonEnds(before, after)
	balance := map[string]int{}
	for text := range strings.Lines(after) {
		balance[strings.TrimSpace(text)]++
	}
	for text := range strings.Lines(before) {
		balance[strings.TrimSpace(text)]--
	}
	for text, n := range balance {
		if n != 0 && text != "" {
			changes = append(changes, line{strings.Clone(text), n < 0})
		}
	}
	return changes
}

// withoutCommonEnds cuts off the whole lines with which two texts both begin or end.
func withoutCommonEnds(a, b string) (_, _ string) {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	n = strings.LastIndexByte(a[:n], '\n') + 1
	a, b, n = a[n:], b[n:], 0
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	_, common, _ := strings.Cut(a[len(a)-n:], "\n")
	return a[:len(a)-len(common)], b[:len(b)-len(common)]
}

// readLines adds to known the changed lines of each pair of texts that it lacks.
func readLines(ctx context.Context, dir git.Dir, pairs []blobPair, known map[blobPair]lineChanges) error {
	var names []string
	pairs = slices.DeleteFunc(pairs, func(pair blobPair) bool {
		_, done := known[pair]
		if !done {
			known[pair], names = nil, append(names, pair[:]...)
		}
		return done
	})
	objects, err := readObjects(ctx, dir, names)
	pairs = slices.DeleteFunc(pairs, func(p blobPair) bool {
		return max(objects[p[0]].size, objects[p[1]].size) > maxText
	})
	for err == nil && len(pairs) > 0 {
		var n, size int
		texts := map[string]string{}
		for ; n < len(pairs) && size < batchBytes; n++ {
			for _, name := range pairs[n] {
				if _, listed := texts[name]; !listed && objects[name].kind == "blob" {
					texts[name], size = "", size+objects[name].size
				}
			}
		}
		err = readTexts(ctx, dir, texts, objects)
		for _, pair := range pairs[:n] {
			known[pair] = changedLines(texts[pair[0]], texts[pair[1]])
		}
		pairs = pairs[n:]
	}
	return err
}

// readTexts fills in the contents of each blob that texts names.
func readTexts(ctx context.Context, dir git.Dir, texts map[string]string, objects map[string]object) error {
	names := slices.Collect(maps.Keys(texts))
	if len(names) == 0 {
		return nil
	}
	out, err := dir.WithInput(strings.Join(names, "\n")+"\n").Run(ctx, "cat-file", "--batch=", "--buffer")
	if err != nil {
		return err
	}
	out += "\n"
	for _, name := range names { // each is an empty line, the contents and a line break
		size := objects[name].size
		if len(out) < size+2 {
			return fmt.Errorf("git cat-file ended before the end of %s", name)
		}
		texts[name], out = out[1:size+1], out[size+2:]
	}
	return nil
}

type object struct {
	kind string
	size int
}

// readObjects describes those of some objects that the repository has.
func readObjects(ctx context.Context, dir git.Dir, names []string) (map[string]object, error) {
	if len(names) == 0 {
		return nil, nil
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	out, err := dir.WithInput(strings.Join(names, "\n")+"\n").Run(ctx, "cat-file", "--batch-check", "--buffer")
	objects := map[string]object{}
	for text := range strings.Lines(out) {
		if fields := strings.Fields(text); len(fields) == 3 {
			size, _ := strconv.Atoi(fields[2]) // git prints a number
			objects[fields[0]] = object{fields[1], size}
		}
	}
	return objects, err
}
