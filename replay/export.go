package replay

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"strings"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/commands/refusal"
	"github.com/taskledger/taskledger/events"
)

// Trailer is the last line of an export. It tells a whole file from a cut one.
type Trailer struct {
	Head *events.Head `json:"head"`
}

// Open checks a whole export and rebuilds its ledger. The events stay in the
// file, which must remain open while the ledger is queried. A cut, altered or
// senseless file gives an *events.Damage, and one that is no export commands.Invalid.
func Open(file io.ReaderAt) (*Ledger, error) {
	log := &exportLog{file: file}
	ledger := New(log)
	var sense Sense
	err := scan(io.NewSectionReader(file, 0, math.MaxInt64), func(record *events.Record, offset int64) error {
		log.lines = append(log.lines, line{offset, len(record.Raw)})
		sense.Apply(ledger, record)
		return nil
	})
	if err := cmp.Or(err, sense.Err()); err != nil {
		return nil, err
	}
	return ledger, nil
}

// Scan streams an export's events to visit, checking the chain as it goes. Only
// a nil result says that the file was whole.
func Scan(export io.Reader, visit func(*events.Record) error) error {
	return scan(export, func(record *events.Record, _ int64) error { return visit(record) })
}

func scan(export io.Reader, visit func(record *events.Record, offset int64) error) error {
	buffered := bufio.NewReader(export)
	start, err := buffered.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	plausible := resemblesExport(string(start))
	err = scanLines(buffered, visit)
	if damage, ok := errors.AsType[*events.Damage](err); ok && damage.Seq == 1 && !plausible {
		return commands.Invalid.Errorf("the file is not an export of a ledger").
			WithFacts(refusal.Facts{Kind: refusal.NotAnExport})
	}
	return err
}

// resemblesExport goes by several signs, so that one altered byte or a cut does
// not make an export pass for some other file.
func resemblesExport(start string) bool {
	const opening = `{"v":`
	return strings.HasPrefix(opening, strings.TrimSpace(start)) || strings.Contains(start, opening) ||
		strings.Contains(start, `,"seq":1,"id":"`) || strings.Contains(start, trailerOpening)
}

const trailerOpening = `{"head"`

func scanLines(export io.Reader, visit func(record *events.Record, offset int64) error) error {
	var chain events.Chain
	var redactions events.Redactions
	var head *events.Head
	var start, end int64
	lines := bufio.NewScanner(export)
	lines.Buffer(make([]byte, 1<<16), 2*events.MaxRequest)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, token := nextLine(data, atEOF)
		start, end = end, end+int64(advance)
		return advance, token, nil
	})
	for lines.Scan() {
		raw := bytes.TrimLeft(lines.Bytes(), "\ufeff \t")
		offset, next := start+int64(len(lines.Bytes())-len(raw)), chain.Tip().Seq+1
		raw = bytes.TrimRight(raw, " \t")
		if len(raw) == 0 {
			continue
		} else if head != nil {
			return &events.Damage{Seq: next, Reason: "stands after the head line that should end the export"}
		} else if head = trailerHead(raw); head != nil {
			continue
		}
		record, err := events.Read(bytes.Clone(raw))
		if errors.Is(err, events.ErrNewerFormat) {
			chained := nextNames(lines, record.Hash)
			if !chained {
				return &events.Damage{Seq: next, Reason: "was altered, so that it seems to be of a newer format"}
			}
			return events.Unreadable(next, err)
		}
		if err != nil {
			more := lines.Scan()
			if !more && lines.Err() == nil {
				const reason = "or the head line is unreadable: the export was cut off, or altered at its end"
				return &events.Damage{Seq: next, Reason: reason}
			}
			return events.Unreadable(next, err)
		}
		if _, err := chain.Add(record); err != nil {
			return err
		}
		redactions.Add(&record)
		if err := visit(&record, offset); err != nil {
			return err
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return events.Unreadable(chain.Tip().Seq+1, err)
	} else if err != nil {
		return err
	}
	return cmp.Or(checkEnd(&chain, head), redactions.Err())
}

// nextNames reports whether the next line of text has a hash in it.
func nextNames(lines *bufio.Scanner, hash string) bool {
	for lines.Scan() {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			return bytes.Contains(line, []byte(hash))
		}
	}
	return false
}

// nextLine ends a line at LF or CR. CRLF then gives an empty line too.
func nextLine(data []byte, atEOF bool) (advance int, line []byte) {
	line, _, _ = bytes.Cut(data, []byte("\n"))
	line, _, _ = bytes.Cut(line, []byte("\r"))
	if len(line) == len(data) && (!atEOF || len(data) == 0) {
		return 0, nil
	}
	return min(len(line)+1, len(data)), line
}

// trailerHead gives nil for a line that is no trailer.
func trailerHead(line []byte) *events.Head {
	var trailer Trailer
	if !bytes.HasPrefix(line, []byte(trailerOpening)) || json.Unmarshal(line, &trailer) != nil ||
		trailer.Head == nil || !bytes.Contains(line, []byte(trailer.Head.String())) {
		return nil
	}
	return trailer.Head
}

func checkEnd(chain *events.Chain, head *events.Head) error {
	tip := chain.Tip()
	switch {
	case head == nil:
		return &events.Damage{Seq: tip.Seq + 1, Reason: "or the head line is missing: the export was cut off"}
	case head.Seq > tip.Seq || chain.Head != tip:
		return &events.Damage{Seq: tip.Seq + 1, Reason: fmt.Sprintf("is missing: the export's head is at %d", head.Seq)}
	case *head != tip:
		return &events.Damage{Seq: tip.Seq, Reason: "does not match the export's head line; one of them was altered"}
	}
	return nil
}

type exportLog struct {
	file  io.ReaderAt
	lines []line // the line of seq is at seq-1
}

type line struct {
	offset int64
	length int
}

func (l *exportLog) Read(ctx context.Context, seqs []uint64) iter.Seq2[events.Record, error] {
	return func(yield func(events.Record, error) bool) {
		for _, seq := range seqs {
			record, err := l.read(seq)
			err = cmp.Or(ctx.Err(), err)
			if !yield(record, err) || err != nil {
				return
			}
		}
	}
}

func (l *exportLog) read(seq uint64) (events.Record, error) {
	at := l.lines[seq-1]
	raw := make([]byte, at.length)
	if n, err := l.file.ReadAt(raw, at.offset); n < len(raw) {
		return events.Record{}, events.Unreadable(seq, err)
	}
	record, err := events.Read(raw)
	if err != nil {
		return events.Record{}, events.Unreadable(seq, err)
	}
	return record, nil
}
