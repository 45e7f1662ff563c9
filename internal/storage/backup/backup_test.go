package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/replay"
)

// served is a ledger in memory, in the place of a server's.
type served struct {
	t       testing.TB
	folder  local.Folder
	stream  int64
	ledger  *replay.Ledger
	records []events.Record
}

func newServed(t testing.TB) *served {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	t.Setenv("TASKLEDGER_BACKUP", t.TempDir())
	s := &served{t: t, folder: local.Folder(t.TempDir())}
	s.check(os.Mkdir(s.folder.Store(), 0o700))
	s.ledger = replay.New(s)
	return s
}

func (s *served) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *served) Read(_ context.Context, seqs []uint64) iter.Seq2[events.Record, error] {
	return func(yield func(events.Record, error) bool) {
		for _, seq := range seqs {
			if !yield(s.records[seq-1], nil) {
				return
			}
		}
	}
}

// add stores one command, with an event for each subject.
func (s *served) add(subjects ...string) []events.Record {
	s.ledger = s.ledger.Fork()
	for i, subject := range subjects {
		seq := len(s.records) + 1
		envelope := events.Envelope{
			ID: fmt.Sprint("id", seq), Time: 1, List: "default", Task: events.TaskID(seq), Last: i == len(subjects)-1,
		}
		record, err := events.Seal(events.Event{Envelope: envelope, Data: &events.Created{Subject: subject}},
			s.ledger.Head)
		s.check(err)
		s.records = append(s.records, record)
		s.ledger.Apply(&record)
	}
	return s.records[len(s.records)-len(subjects):]
}

// rewind forgets all but the first n events.
func (s *served) rewind(n int) {
	s.records, s.ledger = s.records[:n], replay.New(s)
	for i := range s.records {
		s.ledger.Apply(&s.records[i])
	}
}

// serve is the life of one server, which gets at most one command.
func (s *served) serve(subjects ...string) {
	before := s.ledger
	var records []events.Record
	if len(subjects) > 0 {
		records = s.add(subjects...)
	}
	f := NewFollower(s.folder, "main", s.stream, slog.New(slog.DiscardHandler))
	f.Start(before)
	if records != nil {
		f.Committed(s.ledger, records)
	}
	f.Close()
}

func (s *served) backups() []local.Backup {
	all, err := s.folder.BackupsOf("main", "")
	s.check(err)
	return all
}

// subjects reads a backup as a restore does.
func subjects(backup local.Backup) (string, error) {
	var export bytes.Buffer
	var all []string
	_, err := Export(backup, &export)
	if err == nil {
		err = replay.Scan(&export, func(r *events.Record) error {
			all = append(all, fmt.Sprintf("%.8s", r.Data.(*events.Created).Subject))
			return nil
		})
	}
	return strings.Join(all, " "), err
}

// holds checks the backups, the newest first.
func (s *served) holds(want ...string) {
	s.t.Helper()
	var got []string
	for _, backup := range s.backups() {
		text, err := subjects(backup)
		if _, damaged := errors.AsType[*events.Damage](err); damaged {
			text, err = "damaged", nil
		}
		s.check(err)
		got = append(got, text)
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		s.t.Fatalf("the backups hold %q, not %q", got, want)
	}
}

func (s *served) file() []byte {
	content, err := os.ReadFile(s.backups()[0].Events())
	s.check(err)
	return content
}

func (s *served) setFile(content []byte) {
	s.check(os.WriteFile(s.backups()[0].Events(), content, 0o600))
}

func TestEachChangeIsWrittenOnce(t *testing.T) {
	s := newServed(t)
	s.serve()
	s.holds()
	s.serve("a", "b")
	before := s.file()
	s.serve()
	s.add("missed") // as when a server is killed
	s.serve("c")
	s.holds("a b missed c")
	if !bytes.HasPrefix(s.file(), before) {
		t.Error("what was written has changed")
	}
	plain, err := zstd.NewReader(bytes.NewReader(s.file()))
	s.check(err)
	defer plain.Close()
	lines, err := io.ReadAll(plain)
	if err != nil || bytes.Count(lines, []byte("\n")) != 4 {
		t.Errorf("zstd alone reads %s: %v", lines, err)
	}
}

func TestALongCatchUpIsCutBetweenCommands(t *testing.T) {
	s := newServed(t)
	long := strings.Repeat("x", segmentSize/5)
	for range 5 {
		s.add(long, long, long, long)
	}
	s.serve()
	var counts []int
	_, err := scanBackup(s.backups()[0], func(lines []byte) error {
		counts = append(counts, bytes.Count(lines, []byte("\n")))
		return nil
	})
	if fmt.Sprint(counts) != "[8 8 4]" || err != nil {
		t.Errorf("the segments have %v events: %v", counts, err)
	}
}

func TestACutLastSegmentLeavesAllBeforeIt(t *testing.T) {
	s := newServed(t)
	s.serve("a")
	first := len(s.file())
	s.serve("b", "c")
	whole := s.file()
	for n := first; n < len(whole)-4; n++ {
		s.setFile(whole[:n])
		s.holds("a")
		s.setFile(append(whole[:n:n], make([]byte, len(whole)-n)...))
		s.holds("a")
	}
	s.serve("d")
	s.holds("a b c d")
}

func TestAnAlteredSegmentIsDamageAndIsKept(t *testing.T) {
	s := newServed(t)
	s.serve("a")
	first := len(s.file())
	s.serve("b")
	whole := s.file()
	for i := range first {
		altered := bytes.Clone(whole)
		altered[i] ^= 0x20
		s.setFile(altered)
		// A few bits of a frame mean nothing.
		if text, err := subjects(s.backups()[0]); err == nil && text != "a b" {
			t.Fatalf("with byte %d altered, the backup gives %q", i, text)
		}
	}
	s.serve("c")
	s.holds("a b c", "damaged")
}

func TestAnotherHistoryGetsAnotherBackup(t *testing.T) {
	s := newServed(t)
	s.serve("a")
	s.serve("b")
	s.rewind(1) // an old copy of the folder is put back
	s.serve()
	s.holds("a", "a b")
	s.serve("c")
	s.rewind(1)
	s.add("d")
	s.serve("e")
	s.holds("a d e", "a c", "a b")
	s.stream++ // a restore
	s.serve()
	s.holds("a d e", "a d e", "a c", "a b")
}

func TestDamageInTheLedgerStaysOutOfTheBackup(t *testing.T) {
	for _, altered := range []int{1, 2} {
		s := newServed(t)
		s.serve("a")
		s.add("b")
		s.add("c")
		sound := s.records[altered]
		s.records[altered], _ = events.Read(bytes.Replace(sound.Raw, []byte(`"subject":"`), []byte(`"subject":"!`), 1))
		s.serve()
		s.holds("a")
		if s.folder.BackupState("main").Failure == "" {
			t.Error("the failure was not reported")
		}
		s.records[altered] = sound
		s.serve()
		s.holds("a b c")
		if state := s.folder.BackupState("main"); state.Failure != "" {
			t.Errorf("it still says %s", state.Failure)
		}
	}
}

func TestEveryBackupOfALedgerCanBeRewritten(t *testing.T) {
	s := newServed(t)
	s.serve("a")
	moved := *s
	s.folder = local.Folder(t.TempDir())
	s.check(os.Mkdir(s.folder.Store(), 0o700))
	s.serve("b")
	s.stream++
	s.serve("c")
	t.Setenv("TASKLEDGER_BACKUP", "off")

	all, err := s.folder.BackupsOf("main", "id1")
	s.check(err)
	shout := func(backup local.Backup, end error) error {
		return Rewrite(backup, func(write func(events.Record) error) error {
			var head events.Head
			_, err := Read(backup, func(old events.Record) error {
				old.Data = &events.Created{Subject: strings.ToUpper(old.Data.(*events.Created).Subject)}
				record, err := events.Seal(old.Event, head)
				head = record.Head()
				return errors.Join(err, write(record))
			})
			return errors.Join(err, end)
		})
	}
	stop := errors.New("stop")
	if err := shout(all[0], stop); !errors.Is(err, stop) {
		t.Errorf("got %v", err)
	}
	s.holds("a b c", "a b")

	for _, backup := range all {
		s.check(shout(backup, nil))
	}
	s.holds("A B C", "A B")
	t.Setenv("TASKLEDGER_BACKUP", filepath.Dir(all[0].Path))
	moved.holds("A")
}

func FuzzScan(f *testing.F) {
	s := newServed(f)
	s.serve("a")
	s.serve("b")
	f.Add(s.file())
	f.Fuzz(func(t *testing.T, content []byte) {
		backup := local.Backup{Path: t.TempDir()}
		if err := os.WriteFile(backup.Events(), content, 0o600); err != nil {
			t.Fatal(err)
		}
		if extent, err := Measure(backup); err == nil && extent.Cut == (extent.size == int64(len(content))) {
			t.Errorf("%+v of %d bytes", extent, len(content))
		}
	})
}
