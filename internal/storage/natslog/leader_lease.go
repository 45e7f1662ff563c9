package natslog

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/taskledger/taskledger/events"
)

// LeaderLeaseStream holds the leader lease of each ledger on a NATS system. No
// ledger's own stream can have this name.
const LeaderLeaseStream = "TASKLEDGER-SEATS"

// ErrLeaderLeaseTaken says that a lease has been written since it was read.
var ErrLeaderLeaseTaken = errors.New("another process has taken the leader lease")

// LeaderLease says which process writes a ledger. It also keeps a head outside the
// ledger's stream, since a hash chain cannot show that its own tail is gone.
type LeaderLease struct {
	// Holder is empty while the lease is free.
	Holder string      `json:"holder"`
	Head   events.Head `json:"head"`
	// Retries holds the last attempt of each command that was lately retried and
	// stored nothing, by UUID.
	Retries map[string]uint32 `json:"retries,omitempty"`
	// Revision changes with every write.
	Revision uint64 `json:"-"`
}

// LeaderLeaseStore reads and writes one ledger's lease. It is a stream and not a key-value
// bucket because any replica, even a stale one, may answer a bucket's reads.
type LeaderLeaseStore struct {
	js              jetstream.JetStream
	stream          jetstream.Stream
	ledger, subject string
	options         Options
}

// NewLeaderLeaseStore returns access to a ledger's lease. The first read creates the stream.
func NewLeaderLeaseStore(js jetstream.JetStream, ledger string, options Options) *LeaderLeaseStore {
	return &LeaderLeaseStore{js: js, ledger: ledger, options: options}
}

// Read returns the lease as it was last written.
func (s *LeaderLeaseStore) Read(ctx context.Context) (lease LeaderLease, err error) {
	if s.stream == nil {
		s.stream, err = s.open(ctx)
		if err != nil {
			return lease, fmt.Errorf("open the stream %s: %w", LeaderLeaseStream, err)
		}
		s.subject = subjectOf(s.stream.CachedInfo().Config, s.ledger)
	}
	last, err := s.stream.GetLastMsgForSubject(ctx, s.subject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return lease, nil
	} else if err != nil {
		s.stream = nil // it may have been deleted
		return lease, fmt.Errorf("read the leader lease: %w", err)
	}
	_ = json.Unmarshal(last.Data, &lease) // a foreign message leaves the lease free
	lease.Revision = last.Sequence
	return lease, nil
}

func (s *LeaderLeaseStore) open(ctx context.Context) (jetstream.Stream, error) {
	stream, err := s.js.Stream(ctx, LeaderLeaseStream)
	if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return stream, err
	}
	config := jetstream.StreamConfig{
		Name:              LeaderLeaseStream,
		Description:       "Which process writes each taskledger.",
		Subjects:          []string{"taskledger.*.seat"},
		Storage:           jetstream.FileStorage,
		Replicas:          s.options.Replicas,
		MaxMsgsPerSubject: 1,
		Discard:           jetstream.DiscardNew, // under a max_bytes, one ledger's lease must not push out another's
	}
	if s.options.Linked {
		config.Subjects[0] += "." + rand.Text()
	}
	return newStream{config: config, probe: subjectOf(config, s.ledger), maxBytes: 4 << 20, share: 16}.create(ctx, s.js)
}

// Write stores lease, and gives it its new revision, unless anyone has written
// since the revision that it has.
func (s *LeaderLeaseStore) Write(ctx context.Context, lease *LeaderLease) error {
	data, err := json.Marshal(lease)
	if err != nil {
		return err
	}
	ack, err := s.js.Publish(
		ctx,
		s.subject,
		data,
		jetstream.WithExpectLastSequencePerSubject(lease.Revision),
		jetstream.WithRetryAttempts(0),
	)
	if isConflict(err) {
		return ErrLeaderLeaseTaken
	} else if err != nil {
		return fmt.Errorf("write the leader lease: %w", nameLimit(LeaderLeaseStream, err))
	}
	lease.Revision = ack.Sequence
	return nil
}
