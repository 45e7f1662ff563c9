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

// lineChanges is what a change did to a text. It has no lines if it cannot tell.
type lineChanges struct {
	lines []line
	// from and to are the offsets in the old text between which all of it happened.
	from, to int
}

// telling gives the lines by which a change is known: the added ones, if there are any.
func (c lineChanges) telling() []line {
	added := slices.DeleteFunc(slices.Clone(c.lines), func(l line) bool { return l.removed })
	if len(added) == 0 {
		return c.lines
	}
	return added
}

// passesOver reports whether this change leaves as it was all that another change to the same
// text had touched. It was then made without the other, and not on top of it.
func (c lineChanges) passesOver(other lineChanges) bool {
	theirs, replaced := map[line]bool{}, false
	for _, l := range other.lines {
		theirs[l], replaced = true, replaced || l.removed
	}
	if len(c.lines) == 0 || len(theirs) == 0 || slices.ContainsFunc(c.lines, func(l line) bool { return theirs[l] }) {
		return false
	}
	return replaced || c.to < other.from || other.to < c.from
}

// changedLines gives the lines that one text has more or less often than another.
func changedLines(before, after string) (changes lineChanges) {
	if strings.Contains(before, "\x00") || strings.Contains(after, "\x00") {
		return changes
	}
	before, after, changes.from = withoutCommonEnds(before, after)
	changes.to = changes.from + len(before)
	balance := map[string]int{}
	for text := range strings.Lines(after) {
		balance[strings.TrimSpace(text)]++
	}
	for text := range strings.Lines(before) {
		balance[strings.TrimSpace(text)]--
	}
	for text, n := range balance {
		if n != 0 && text != "" {
			changes.lines = append(changes.lines, line{strings.Clone(text), n < 0})
		}
	}
	return changes
}

// withoutCommonEnds cuts off the whole lines with which two texts both begin or end, and says how
// many bytes went from the start.
func withoutCommonEnds(a, b string) (_, _ string, start int) {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	start = strings.LastIndexByte(a[:n], '\n') + 1
	a, b, n = a[start:], b[start:], 0
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	_, common, _ := strings.Cut(a[len(a)-n:], "\n")
	return a[:len(a)-len(common)], b[:len(b)-len(common)], start
}

// readLines adds to known the changed lines of each pair of texts that it lacks.
func readLines(ctx context.Context, dir git.Dir, pairs []blobPair, known map[blobPair]lineChanges) error {
	pairs = slices.DeleteFunc(pairs, func(pair blobPair) bool {
		_, done := known[pair]
		if !done {
			known[pair] = lineChanges{}
		}
		return done
	})
	return readPairs(ctx, dir, pairs, func(i int, before, after string) {
		known[pairs[i]] = changedLines(before, after)
	})
}

// readPairs hands over the texts of each pair that is not too large, with its index.
func readPairs(ctx context.Context, dir git.Dir, pairs []blobPair, use func(i int, before, after string)) error {
	var names []string
	for _, pair := range pairs {
		names = append(names, pair[:]...)
	}
	objects, err := readObjects(ctx, dir, names)
	for next := 0; err == nil && next < len(pairs); {
		var batch []int
		texts := map[string]string{}
		for size := 0; next < len(pairs) && size < batchBytes; next++ {
			if max(objects[pairs[next][0]].size, objects[pairs[next][1]].size) > maxText {
				continue
			}
			batch = append(batch, next)
			for _, name := range pairs[next] {
				if _, listed := texts[name]; !listed && objects[name].kind == "blob" {
					texts[name], size = "", size+objects[name].size
				}
			}
		}
		err = readTexts(ctx, dir, texts, objects)
		for _, i := range batch {
			use(i, texts[pairs[i][0]], texts[pairs[i][1]])
		}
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
