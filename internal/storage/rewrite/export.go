package rewrite

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/replay"
)

// Copy hands write a whole history, redacted, and then the events that vouch for that.
func (r *Redactor) Copy(
	read func(visit func(events.Record) error) error, env Env, write func(events.Record) error,
) error {
	err := read(func(record events.Record) error {
		if err := r.Redact(&record); err != nil {
			return err
		}
		return write(record)
	})
	if err != nil {
		return err
	}
	vouchers, err := r.End(env, api.DefaultList)
	for i := 0; i < len(vouchers) && err == nil; i++ {
		err = write(vouchers[i])
	}
	return err
}

// Export writes a redacted export of a ledger.
func (r *Redactor) Export(ctx context.Context, ledger *replay.Ledger, env Env, out io.Writer) error {
	read := func(visit func(events.Record) error) error {
		for record, err := range ledger.Log.Read(ctx, slices.Collect(ledger.ListSeqs(nil, 1, ledger.Head.Seq))) {
			if err == nil {
				err = visit(record)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	lines := bufio.NewWriterSize(out, 1<<16)
	err := r.Copy(read, env, func(record events.Record) error {
		_, err := lines.Write(append(record.Raw, '\n'))
		return err
	})
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(lines).Encode(replay.Trailer{Head: &r.head}), lines.Flush())
}
