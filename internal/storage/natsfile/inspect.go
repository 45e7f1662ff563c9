package natsfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/taskledger/taskledger/events"
)

// Inspection is how far a stream's files are intact.
type Inspection struct {
	// Flaw, if any, is what ends the intact part.
	Flaw *events.Damage
	// Unfinished is set if the flaw is what a crash or a power cut leaves of the last append.
	Unfinished []Tail
	// StaleIndex is the path of NATS's index, if that may count messages beyond the intact
	// part. NATS would take those for deleted, and leave a gap for them.
	StaleIndex string
	// In the intact part, whole is the last event of a whole command, and tip the
	// last event at all.
	whole, tip uint64
}

// DamageUpTo says what is wrong with the events up to a head. Beyond it, a running
// server may be in the middle of a write.
func (i Inspection) DamageUpTo(acknowledged events.Head) error {
	if i.whole >= acknowledged.Seq {
		return nil
	}
	return cmp.Or(i.Flaw, &events.Damage{
		Seq:    i.tip + 1,
		Reason: fmt.Sprintf("is missing: the stream ends there, but %d events were acknowledged", acknowledged.Seq),
	})
}

// Inspect checks every record of the stream.
func (f Files) Inspect() (found Inspection, err error) {
	blocks, err := f.summarize()
	if err != nil {
		return found, err
	}
	if _, err := f.meta(); err != nil && len(blocks) > 0 {
		found.Flaw = &events.Damage{Seq: 1, Reason: "cannot be read, nor any other: " + err.Error()}
		return found, nil //nolint:nilerr // it is the flaw
	}
	next, reason := uint64(1), ""
	var flawed []blockSummary
	for i, b := range blocks {
		if b.intact > 0 && b.first != next {
			flawed, blocks, reason = blocks[i:], blocks[:i], "is missing, with what should come before "+b.path
			flawed[0].intact = 0
			break
		}
		next += b.count
		if b.intact < b.size {
			flawed = blocks[i:]
			blocks, reason = blocks[:i+1], fmt.Sprintf("is altered or cut off, at byte %d of %s", b.intact, b.path)
			break
		}
	}
	if reason != "" || f.indexedThrough() >= next {
		found.StaleIndex = f.indexPath()
	}
	found.whole, found.tip, err = lastEvents(blocks)
	if err != nil || reason == "" {
		return found, err
	}
	found.Flaw = &events.Damage{Seq: found.tip + 1, Reason: reason}
	found.Unfinished, err = unfinished(flawed, next)
	return found, err
}

// blockSummary describes the run of intact records with which a block begins.
type blockSummary struct {
	block
	first, count uint64
	intact, size int // in bytes
}

// summarize checks every record of the blocks that are not empty.
func (f Files) summarize() ([]blockSummary, error) {
	blocks, err := f.blocks()
	if err != nil {
		return nil, err
	}
	summaries := make([]blockSummary, len(blocks))
	buffers := sync.Pool{New: func() any { return new(bytes.Buffer) }}
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	for i, b := range blocks {
		group.Go(func() (err error) {
			buffer := buffers.Get().(*bytes.Buffer)
			defer buffers.Put(buffer)
			summaries[i], err = b.summarize(buffer)
			return err
		})
	}
	err = group.Wait()
	return slices.DeleteFunc(summaries, func(s blockSummary) bool { return s.size == 0 }), err
}

func (b block) summarize(buffer *bytes.Buffer) (blockSummary, error) {
	records, err := b.read(buffer)
	if err != nil {
		return blockSummary{}, err
	}
	summary := blockSummary{block: b, size: buffer.Len()}
	for record := range records {
		if summary.count == 0 {
			summary.first = record.position
		}
		if record.start != summary.intact || record.position != summary.first+summary.count {
			break
		}
		summary.intact, summary.count = record.end, summary.count+1
	}
	return summary, nil
}

// lastEvents reads the intact parts of blocks backward, until a command's end.
func lastEvents(blocks []blockSummary) (whole, tip uint64, err error) {
	for _, b := range slices.Backward(blocks) {
		records, err := b.read(new(bytes.Buffer))
		if err != nil {
			return 0, 0, err
		}
		for _, record := range slices.Backward(slices.Collect(records)) {
			if record.end > b.intact {
				continue
			}
			event, err := record.message().Event()
			if errors.Is(err, events.ErrNewerFormat) {
				return 0, 0, err
			}
			tip = cmp.Or(tip, event.Seq)
			if event.Last {
				return event.Seq, tip, nil
			}
		}
	}
	return 0, tip, nil
}
