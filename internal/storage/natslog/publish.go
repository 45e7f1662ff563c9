package natslog

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/storage"
)

const (
	// appendTimeout allows for a slow disk.
	appendTimeout = 10 * time.Second
	// replicatedTimeout is shorter than appendTimeout. What was sent to a lost
	// leader is never answered, and only the next try can reach the new one.
	replicatedTimeout = 3 * time.Second
)

// errCodeWrongLastSequenceConstant is a cluster's code for a wrong last sequence.
const errCodeWrongLastSequenceConstant jetstream.ErrorCode = 10164

func (s *stream) eventMessages(after uint64, records []events.Record) []*nats.Msg {
	messages := make([]*nats.Msg, len(records))
	for i := range records {
		messages[i] = s.message(after+1+uint64(i), records[i].List+"."+string(records[i].Type), records[i].Raw)
	}
	return messages
}

func (s *stream) message(position uint64, subject string, data []byte) *nats.Msg {
	return &nats.Msg{
		Subject: s.inlet + subject,
		Header:  nats.Header{storage.PositionHeader: {strconv.FormatUint(position, 10)}},
		Data:    data,
	}
}

func expectAfter(message *nats.Msg, position uint64) {
	message.Header.Set(jetstream.ExpectedLastSeqHeader, strconv.FormatUint(position, 10))
}

// publish sends one message, or several as an atomic batch, and awaits the answer.
func (s *stream) publish(ctx context.Context, messages []*nats.Msg) (err error) {
	timeout := appendTimeout
	if s.replicas > 1 {
		timeout = replicatedTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if len(messages) == 1 {
		_, err = s.js.PublishMsg(ctx, messages[0], jetstream.WithRetryAttempts(0))
	} else {
		_, err = jetstreamext.PublishMsgBatch(ctx, s.js, messages, jetstreamext.BatchFlowControl{AckTimeout: timeout})
	}
	return err
}

// appendError turns the outcome of an append into what storage.Log promises.
func (s *stream) appendError(err error) error {
	switch {
	case err == nil:
		return nil
	case isConflict(err):
		return storage.ErrConflict
	}
	return fmt.Errorf("append to the stream %s: %w", s.name, err)
}

func isConflict(err error) bool {
	code := codeOf(err)
	return code == jetstream.JSErrCodeStreamWrongLastSequence || code == errCodeWrongLastSequenceConstant
}
