package client

import (
	"context"
	"strings"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/access"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/secrets"
)

// lookBack is how much is read before a shared tail, to know a credential that its start cuts in two.
const lookBack = 8 << 10

// ShareOutput lets other machines read the end of the output of a run that the caller supervises,
// without the credentials in it. It does nothing for a ledger that has no other machines.
func (c *Client) ShareOutput(ctx context.Context, run events.RunID) error {
	if !c.transport.Remote() && !local.Folder(c.options.Dir).Listens() {
		return nil
	}
	tail, err := c.readFile(run, 0, api.MaxTail+lookBack)
	if err != nil {
		return err
	}
	extra := max(len(tail.Data)-api.MaxTail, 0)
	tail.Run, tail.From, tail.Data = run, tail.From+int64(extra), starCredentials(tail.Data)[extra:]
	_, err = call(ctx, c, api.ShareTail, tail)
	return err
}

// starCredentials keeps the output's length, since readers go by offsets.
func starCredentials(output []byte) []byte {
	text := access.Hide(string(output)) // also a token whose end has yet to be written
	starred := []byte(text)
	for _, match := range secrets.Find(text) {
		copy(starred[match.Start:], strings.Repeat("*", match.End-match.Start))
	}
	return starred
}
