package natslog

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/taskledger/taskledger/commands"
)

// A leaf link carries ordinary subjects but not JetStream's API. So a stream on its far
// side cannot be looked up, yet it stores and acknowledges what is published on this side.

const (
	// firstAnswer is waited for only where something listens and says nothing, as a monitor does.
	firstAnswer = 2 * time.Second
	// nextAnswer allows for a link between sites.
	nextAnswer = 250 * time.Millisecond
)

func logPrefix(ledger string) string { return "taskledger." + ledger + ".log." }

// probeSubject is one on which every stream of a ledger listens.
func probeSubject(ledger string) string { return logPrefix(ledger) + "probe" }

// listenPrivately gives a ledger's stream subjects that no other stream has, not even one
// that is made while a link is down. It stores its messages under the usual ones.
func listenPrivately(config *jetstream.StreamConfig, ledger string) {
	private := "taskledger." + ledger + ".in." + rand.Text() + ".>"
	config.Subjects = []string{private, probeSubject(ledger)}
	config.SubjectTransform = &jetstream.SubjectTransformConfig{Source: private, Destination: logPrefix(ledger) + ">"}
}

// inlet gives the prefix of the subjects on which to write to a ledger's stream, or ""
// if the stream has other subjects than it should.
func inlet(config jetstream.StreamConfig, ledger string) string {
	usual, transform := logPrefix(ledger)+">", config.SubjectTransform
	switch {
	case slices.Equal(config.Subjects, []string{usual}):
		return logPrefix(ledger)
	case transform != nil && transform.Destination == usual &&
		slices.Equal(config.Subjects, []string{transform.Source, probeSubject(ledger)}):
		return strings.TrimSuffix(transform.Source, ">")
	}
	return ""
}

// CheckAlone gives an error with a code if a stream that js cannot see stands in the way of a ledger's.
func CheckAlone(ctx context.Context, js jetstream.JetStream, ledger string, options Options) error {
	for _, name := range []string{StreamName(ledger), LeaderLeaseStream} {
		stream, err := js.Stream(ctx, name)
		switch {
		case errors.Is(err, jetstream.ErrStreamNotFound) && name == LeaderLeaseStream:
			err = nil
		case errors.Is(err, jetstream.ErrStreamNotFound):
			err = checkUnheard(ctx, js, name, probeSubject(ledger))
		case err == nil && options.Linked:
			if streamsOn(js.Conn(), subjectOf(stream.CachedInfo().Config, ledger), 2) == 2 {
				err = errAnotherStream(name)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// subjectOf gives a subject on which a ledger's writer publishes to either of its streams.
func subjectOf(config jetstream.StreamConfig, ledger string) string {
	if len(config.Subjects) == 0 {
		return ""
	}
	return strings.NewReplacer("*", ledger, ">", "fence").Replace(config.Subjects[0])
}

// checkUnheard comes before a stream is made.
func checkUnheard(ctx context.Context, js jetstream.JetStream, name, subject string) error {
	if streamsOn(js.Conn(), subject, 1) == 0 {
		return nil
	}
	// Another process may have made it just now.
	if _, err := js.Stream(ctx, name); !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	return errAnotherStream(name)
}

func errAnotherStream(name string) error {
	return commands.Invalid.
		Errorf("another stream answers on the subjects of %s, as one beyond a leaf link does", name).
		WithHint("To serve the ledger that is there, give its JetStream domain with --domain, or its server with " +
			"--nats. If both sides have this stream, export what you need and remove one.")
}

// streamsOn counts the streams that listen on a subject, up to enough. Each refuses the
// message, which is meant for a stream that cannot exist, and names itself.
func streamsOn(conn *nats.Conn, subject string, enough int) (n int) {
	answers, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return 0
	}
	defer func() { _ = answers.Unsubscribe() }()
	err = conn.PublishMsg(&nats.Msg{
		Subject: subject, Reply: answers.Subject, Header: nats.Header{jetstream.ExpectedStreamHeader: {"no.stream"}},
	})
	for patience := firstAnswer; err == nil && n < enough; patience = nextAnswer {
		var answer *nats.Msg
		var ack jetstream.PubAck
		answer, err = answers.NextMsg(patience)
		if err == nil && json.Unmarshal(answer.Data, &ack) == nil && ack.Stream != "" {
			n++
		}
	}
	return n
}
