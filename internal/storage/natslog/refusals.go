package natslog

import (
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/storage"
)

// The codes of nats-server's errors.json that the client library has no name for.
const (
	errCodeQuota            jetstream.ErrorCode = 10002
	errCodeNoPeers          jetstream.ErrorCode = 10005
	errCodeServerFull       jetstream.ErrorCode = 10023
	errCodeNoStorage        jetstream.ErrorCode = 10047
	errCodeMessageTooLarge  jetstream.ErrorCode = 10054
	errCodeNotClustered     jetstream.ErrorCode = 10074
	errCodeStoreFailed      jetstream.ErrorCode = 10077
	errCodeMaxBytesRequired jetstream.ErrorCode = 10113
	errCodeBatchIncomplete  jetstream.ErrorCode = 10176
	errCodeBatchTooLarge    jetstream.ErrorCode = 10199
	errCodeTooManyBatches   jetstream.ErrorCode = 10210
)

func codeOf(err error) jetstream.ErrorCode {
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		return refusal.ErrorCode
	}
	return 0
}

func lacksStorage(refusal *jetstream.APIError) bool {
	return refusal.ErrorCode == errCodeNoStorage ||
		refusal.ErrorCode == errCodeNoPeers && strings.Contains(refusal.Description, "insufficient storage")
}

// nameLimit turns a limit's refusal of a publish into storage.ErrLimit. Other errors stay as they are.
func nameLimit(stream string, err error) error {
	switch codeOf(err) {
	case errCodeQuota:
		return quotaLimit.Refusal()
	case errCodeServerFull:
		return ServerLimit.Refusal()
	case errCodeMessageTooLarge:
		return errOverMaxMessage(stream)
	case errCodeStoreFailed: // which is also that of a stream that is closing
		if strings.Contains(err.Error(), "maximum bytes") {
			return streamLimit(stream).Refusal()
		}
	}
	return err
}

// Refusal is the storage.ErrLimit for a write that does not fit.
func (l Limit) Refusal() error {
	return fmt.Errorf("%w: %w", storage.ErrLimit, commands.Unavailable.
		Errorf("NATS has no room within %s, so the command did not happen", l.Name).
		WithHint("%s Queries go on, and nothing is lost.", l.Remedy))
}

func errOverMaxMessage(stream string) error {
	return fmt.Errorf("%w: %w", storage.ErrLimit, commands.TooLarge.
		Errorf("a message would be larger than the max_msg_size of the stream %s", stream).
		WithHint("Use less text, or run `nats stream edit %s --max-msg-size=-1`.", stream))
}
