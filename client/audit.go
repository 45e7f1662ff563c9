package client

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/transport"
	"github.com/taskledger/taskledger/replay"
)

// Verify reads the whole ledger, checks its hash chain, and compares the state
// that is served with a replay.
func (c *Client) Verify(ctx context.Context, verify replay.Verify) (replay.Verified, error) {
	return call(ctx, c, api.Verify, verify)
}

// Export writes every event's stored bytes, a line each, and then the head. It
// checks the chain as it goes, and writes no head unless all was sound. Events
// that arrive meanwhile are left out.
func (c *Client) Export(ctx context.Context, out io.Writer) (events.Head, error) {
	head, err := c.Head(ctx)
	if err != nil {
		return events.Head{}, err
	}
	var chain events.Chain
	var redactions events.Redactions
	lines, report := bufio.NewWriterSize(out, 1<<16), transport.Progress(ctx)
	all := replay.History{EventFilter: replay.EventFilter{AllLists: true}, Until: &replay.Point{Seq: head.Seq}}
	for record, err := range c.History(ctx, all) {
		if err == nil {
			_, err = chain.Add(record)
		}
		if err == nil {
			_, err = lines.Write(append(record.Raw, '\n'))
		}
		if err != nil {
			return events.Head{}, commands.AsError(err)
		}
		redactions.Add(&record)
		report(record.Seq, head.Seq)
	}
	// The export would hold events from both sides of the redaction.
	all.Types, all.Cursor, all.Until = []string{string(events.LedgerRedacted)}, head.Seq+1, nil
	for _, err := range c.History(ctx, all) {
		return events.Head{}, cmp.Or[error](err, commands.Stale.Errorf("the ledger was redacted during the export").
			WithHint("Remove what was written, and export it again."))
	}
	if err := redactions.Err(); err != nil {
		return events.Head{}, commands.AsError(err)
	}
	if chain.Head != head {
		damage := &events.Damage{Seq: head.Seq, Reason: "is not the event that was acknowledged"}
		return events.Head{}, commands.AsError(damage)
	}
	err = json.NewEncoder(lines).Encode(replay.Trailer{Head: &head})
	if err := errors.Join(err, lines.Flush()); err != nil {
		return events.Head{}, commands.AsError(err)
	}
	return head, nil
}

// Restore fills an empty ledger with the events of an export that replay.Open
// has checked, and returns the ledger's head. A backup cannot know the IDs
// issued after it, so reserve skips that many more in each list.
//
// If it is cut off, the ledger answers with Damaged until Restore is called
// again with the same export.
func (c *Client) Restore(ctx context.Context, export *replay.Ledger, reserve uint32) (events.Head, error) {
	part, report := api.RestorePart{Head: export.Head, Reserve: reserve}, transport.Progress(ctx)
	for {
		at, err := call(ctx, c, api.Restore, part)
		if err != nil {
			return events.Head{}, err
		}
		if at.Done != nil {
			return *at.Done, nil
		}
		report(at.Seq, export.Head.Seq)
		part.At = at
		if part.Text, err = textAt(ctx, export, at); err != nil {
			return events.Head{}, commands.AsError(err)
		}
	}
}

// textAt gives one part's worth of an export's lines.
func textAt(ctx context.Context, export *replay.Ledger, at api.RestorePlace) ([]byte, error) {
	var text []byte
	end := at.Offset + api.RestorePartSize
	// No event is shorter than a hundred bytes.
	seqs := slices.Collect(export.ListSeqs(nil, at.Seq+1, at.Seq+uint64(end/100)))
	for record, err := range export.Log.Read(ctx, seqs) {
		if err != nil {
			return nil, err
		}
		text = append(append(text, record.Raw...), '\n')
		if len(text) >= end {
			break
		}
	}
	return text[min(at.Offset, len(text)):min(end, len(text))], nil
}
