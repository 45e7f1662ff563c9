package rewrite

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/replay"
)

// Export writes a redacted export of a ledger.
func (r *Redactor) Export(ctx context.Context, ledger *replay.Ledger, env Env, out io.Writer) error {
	lines := bufio.NewWriterSize(out, 1<<16) // it keeps the first error for Flush
	for record, err := range ledger.Log.Read(ctx, slices.Collect(ledger.ListSeqs(nil, 1, ledger.Head.Seq))) {
		if err == nil {
			err = r.Redact(&record)
		}
		if err != nil {
			return err
		}
		_, _ = lines.Write(append(record.Raw, '\n'))
	}
	vouchers, err := r.End(env, api.DefaultList)
	if err != nil {
		return err
	}
	for _, record := range vouchers {
		_, _ = lines.Write(append(record.Raw, '\n'))
	}
	return errors.Join(json.NewEncoder(lines).Encode(replay.Trailer{Head: &r.head}), lines.Flush())
}
