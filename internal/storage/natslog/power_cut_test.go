package natslog_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/storage/natslog"
	"github.com/taskledger/taskledger/internal/testkit/storetest"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
)

const page = 4096

// stoppedStream has two events in its first append, and then further appends.
type stoppedStream struct {
	*bareStream
	// first is the head after the first append, and firstEnd the block's size then.
	first, last events.Head
	firstEnd    int
}

// stopAfter makes appends of 40 commands each, whose events have about the given size.
func stopAfter(t *testing.T, appends, size int) stoppedStream {
	s := stoppedStream{bareStream: newBareStream(t)}
	log := s.openEmbedded()
	s.check(log.Append(t.Context(), storetest.Command(events.Head{}, 2, "acknowledged")))
	s.first, s.firstEnd = log.Cursor().Head, len(s.read(s.block()))
	s.last = s.first
	for range appends {
		var group []events.Record
		for range 40 {
			command := storetest.Command(events.Head{}, 1, "")[0].Event
			command.Data = &events.Created{Subject: strings.Repeat("x", size)}
			command.Task = events.TaskID(s.last.Seq + 1)
			record := testbed.Must(events.Seal(command, s.last))(t)
			group, s.last = append(group, record), record.Head()
		}
		s.check(log.Append(t.Context(), group))
	}
	s.stop()
	return s
}

func (s *bareStream) read(path string) []byte { return testbed.Must(os.ReadFile(path))(s) }

func (s stoppedStream) edit(change func(block []byte) []byte) {
	s.check(os.WriteFile(s.block(), change(s.read(s.block())), 0o600))
}

// contents gives every file of the store but the stream's settings.
func (s stoppedStream) contents() (all [][]byte) {
	s.check(filepath.WalkDir(s.Store, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), "meta.") {
			all = append(all, s.read(path))
		}
		return err
	}))
	return all
}

func size(files [][]byte) int { return len(slices.Concat(files...)) }

// Each cut harms the second append. One of events of 250 kB goes on into a second block.
var powerCuts = map[string]struct {
	size int
	cut  func(block []byte, from int) []byte
}{
	"an index ahead of its block":     {500, func(b []byte, from int) []byte { return b[:from] }},
	"an index ahead of a torn record": {500, func(b []byte, from int) []byte { return b[:from+3000] }},
	"a new block after a short one":   {250_000, func(b []byte, from int) []byte { return b[:from] }},
	"a new block after a torn one":    {250_000, func(b []byte, _ int) []byte { return b[:len(b)/2] }},
	"a new block after a zeroed end": {250_000, func(b []byte, _ int) []byte {
		clear(b[len(b)/2:])
		return b
	}},
	"a zeroed page": {500, func(b []byte, _ int) []byte {
		clear(b[2*page : 3*page])
		return b
	}},
	"a page as it was at the last fsync": {500, func(b []byte, from int) []byte {
		clear(b[from:page])
		return b
	}},
}

func TestWhatAPowerCutLeavesOpensAndIsKept(t *testing.T) {
	t.Parallel()
	for name, power := range powerCuts {
		t.Run(name, func(t *testing.T) {
			s := stopAfter(t, 1, power.size)
			s.edit(func(block []byte) []byte { return power.cut(block, s.firstEnd) })
			before := s.contents()

			if err := natslog.Prepare(s.Files, s.last); err == nil || size(s.contents()) != size(before) {
				t.Fatalf("had the append been acknowledged, this would be damage; got %v", err)
			}
			s.check(natslog.Prepare(s.Files, s.first))
			if got := size(s.contents()); got != size(before) {
				t.Errorf("%d of %d bytes are kept", got, size(before))
			}
			for range 2 {
				s.start()
				log := s.openEmbedded()
				s.check(log.Append(t.Context(), storetest.Command(log.Cursor().Head, 1, "after")))
				_, got, err := s.replay()
				s.check(err)
				if got[1] != "acknowledged 2." || !strings.HasPrefix(got[len(got)-1], "after") {
					t.Fatalf("replay gave %.20q", got)
				}
				s.stop()
				s.check(natslog.Prepare(s.Files, log.Cursor().Head))
			}
		})
	}
}

// The head file may be a second behind, so the stream itself must show what was fsynced.
func TestAHoleBeforeALaterAppendIsDamage(t *testing.T) {
	t.Parallel()
	for name, harm := range map[string]struct {
		appends int
		do      func(block []byte)
	}{
		"a zeroed page":                  {2, func(b []byte) { clear(b[2*page : 3*page]) }},
		"a flipped bit in the last, too": {1, func(b []byte) { b[2*page+bytes.Index(b[2*page:], []byte("xxx"))] ^= 1 }},
	} {
		t.Run(name, func(t *testing.T) {
			s := stopAfter(t, harm.appends, 500)
			s.edit(func(block []byte) []byte {
				harm.do(block)
				return block
			})
			before := s.contents()
			err := natslog.Prepare(s.Files, s.first)
			if err == nil || !strings.Contains(err.Error(), "is altered") {
				t.Errorf("got %v", err)
			}
			if !slices.EqualFunc(s.contents(), before, bytes.Equal) {
				t.Error("the files were changed")
			}
		})
	}
}
