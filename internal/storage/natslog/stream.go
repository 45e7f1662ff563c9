// Package natslog keeps a ledger in JetStream. It has two implementations of
// storage.Log, Embedded and External, and the leader lease of a cluster.
package natslog

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
)

// stream is what Embedded and External have in common.
type stream struct {
	js     jetstream.JetStream
	handle jetstream.Stream
	ledger string
	// These are copied out because the handle's cached info changes under readers.
	name, inlet string
	replicas    int
	id          int64
}

// Options say how to open a stream.
type Options struct {
	// Replicas is for a stream that has to be created. The default is ClusterReplicas,
	// or one where JetStream is not clustered.
	Replicas int
	// Linked says that leaf links may join this JetStream to others. A stream that
	// has to be created then gets subjects of its own.
	Linked bool
	// ServerRoom, if set, gives the bytes that the servers are known to have room for.
	ServerRoom func() int64
	// MustExist says that events were acknowledged, so that a missing stream is
	// damage rather than a new ledger.
	MustExist bool
}

// StreamName is the name of a ledger's stream.
func StreamName(ledger string) string { return "TASKLEDGER_" + ledger }

// openStream finds or creates a ledger's stream, and checks its configuration.
func openStream(ctx context.Context, js jetstream.JetStream, ledger string, options Options) (*stream, error) {
	want := config(ledger, options.Replicas)
	handle, err := js.Stream(ctx, want.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		if options.MustExist {
			return nil, &events.Damage{Seq: 1, Reason: "is missing, with the whole stream " + want.Name}
		}
		if options.Linked {
			listenPrivately(&want, ledger)
		}
		handle, err = newStream{config: want, probe: probeSubject(ledger), maxBytes: 1 << 30, share: 2}.create(ctx, js)
	}
	if err != nil {
		return nil, fmt.Errorf("open the stream %s: %w", want.Name, err)
	}
	info := handle.CachedInfo()
	if faults := Faults(info.Config, ledger); len(faults) > 0 {
		return nil, commands.Invalid.Errorf("the stream %s could lose events: %s",
			want.Name, strings.Join(faults, "; ")).
			WithHint("Change that with `nats stream edit %s`, then start again.", want.Name)
	}
	return &stream{
		js: js, handle: handle, ledger: ledger, inlet: inlet(info.Config, ledger),
		name: want.Name, replicas: info.Config.Replicas, id: info.Created.UnixMicro(),
	}, nil
}

func config(ledger string, replicas int) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:               StreamName(ledger),
		Description:        "The events of a taskledger. Only its writer may append.",
		Subjects:           []string{logPrefix(ledger) + ">"},
		Storage:            jetstream.FileStorage,
		Replicas:           replicas,
		Discard:            jetstream.DiscardNew,
		DenyDelete:         true,
		DenyPurge:          true,
		AllowAtomicPublish: true,
		AllowDirect:        true,
		// The ledger finds repeats by its own receipts. The window is short because
		// NATS rereads this much of the stream at each start.
		Duplicates: 100 * time.Millisecond,
	}
}

// Faults says what to change in a stream's configuration. DenyDelete does not
// stop anyone from editing it, so it is checked at every start.
func Faults(got jetstream.StreamConfig, ledger string) []string {
	want := config(ledger, 0)
	var faults []string
	for _, rule := range []struct {
		holds  bool
		change string
	}{
		{inlet(got, ledger) != "", "subjects must be " + want.Subjects[0]},
		{got.Storage == jetstream.FileStorage, "storage must be file"},
		{got.Retention == jetstream.LimitsPolicy, "retention must be limits"},
		{got.MaxAge == 0, "max_age must be 0"},
		{got.MaxMsgs <= 0 && got.MaxMsgsPerSubject <= 0, "max_msgs and max_msgs_per_subject must be -1"},
		{got.MaxBytes <= 0 || got.Discard == jetstream.DiscardNew, "with max_bytes, discard must be new"},
		{got.DenyDelete && got.DenyPurge, "deny_delete and deny_purge must be true"},
		{!got.AllowRollup && !got.AllowMsgTTL && !got.AllowMsgSchedules, "rollups, TTLs and schedules must be off"},
		{got.AllowAtomicPublish && got.AllowDirect, "allow_atomic and allow_direct must be true"},
		{got.PersistMode == jetstream.DefaultPersistMode, "persist_mode must be default"},
	} {
		if !rule.holds {
			faults = append(faults, rule.change)
		}
	}
	return faults
}

// Head implements storage.Log.
func (s *stream) Head(ctx context.Context) (uint64, error) {
	info, err := s.handle.Info(ctx)
	if err != nil {
		return 0, fmt.Errorf("look at the stream %s: %w", s.name, err)
	}
	// Without a leader any replica answers, and one that is behind would look cut short.
	if s.replicas > 1 && (info.Cluster == nil || info.Cluster.Leader == "") {
		return 0, fmt.Errorf("the stream %s has no leader", s.name)
	}
	return info.State.LastSeq, nil
}

// ID implements storage.Log. It is the time at which the stream was created.
func (s *stream) ID() int64 { return s.id }

// Inlet is the prefix of the subjects on which the stream is written.
func (s *stream) Inlet() string { return s.inlet }

func (s *stream) reopen(ctx context.Context) (*stream, error) {
	return openStream(ctx, s.js, s.ledger, Options{MustExist: true})
}
