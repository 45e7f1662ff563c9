package local

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/taskledger/taskledger/commands"
)

// pingEvery lets a connection leave a frozen or cut-off node within three times
// as long, which is less than NATS takes to elect new leaders.
const pingEvery = 2 * time.Second

// notInToken is what one part of a NATS subject cannot hold.
const notInToken = ".*> \t\r\n"

// Dial makes a connection that moves to another node when its own fails. An
// error with a code is final; any other is worth another try.
func (r Remote) Dial(more ...nats.Option) (*nats.Conn, error) {
	servers, err := r.Servers()
	if err != nil {
		return nil, err
	}
	if strings.ContainsAny(r.Domain, notInToken) {
		return nil, commands.Invalid.Errorf("%q is not the name of a JetStream domain", r.Domain).
			WithHint("Give --domain the `domain` in the jetstream block of the servers that hold the ledger.")
	}
	settings := nats.GetDefaultOptions()
	settings.Name, settings.PingInterval = "taskledger", pingEvery
	settings.MaxReconnect, settings.ReconnectWait, settings.ReconnectJitterTLS = -1, 250*time.Millisecond,
		250*time.Millisecond
	// A message that was held back would arrive when it is no longer meant.
	settings.ReconnectBufSize = -1
	settings.AsyncErrorCB = func(*nats.Conn, *nats.Subscription, error) {}
	for _, server := range servers {
		settings.Servers = append(settings.Servers, server.String())
	}
	for _, option := range append(r.security(), more...) {
		if err := option(&settings); err != nil {
			return nil, commands.Invalid.Errorf("%s", strings.TrimPrefix(err.Error(), "nats: ")).
				WithHint("Check the files given with --creds, --tls-ca, --tls-cert and --tls-key.")
		}
	}
	// Without a password, the user part of a URL is a secret token.
	if _, named := servers[0].User.Password(); named && settings.InboxPrefix == "" {
		settings.InboxPrefix = inboxOf(servers[0].User.Username())
	}
	conn, err := settings.Connect()
	if err != nil {
		return nil, r.explain(err)
	}
	return conn, nil
}

func (r Remote) security() (options []nats.Option) {
	if r.Creds != "" {
		options = append(options, r.signIn)
	}
	if r.TLSCA != "" {
		options = append(options, nats.RootCAs(r.TLSCA))
	}
	if r.TLSCert != "" || r.TLSKey != "" {
		options = append(options, nats.ClientCert(r.TLSCert, r.TLSKey))
	}
	if r.TLSFirst {
		options = append(options, nats.TLSHandshakeFirst())
	}
	return options
}

// signIn uses a credentials file, or a file with only an NKey seed.
func (r Remote) signIn(settings *nats.Options) error {
	content, err := readText(r.Creds)
	if err != nil {
		return err
	}
	key, err := nkeys.ParseDecoratedUserNKey(content)
	if err != nil {
		return fmt.Errorf("%s is not a NATS user's credentials file", r.Creds)
	}
	user, err := key.PublicKey()
	if err != nil {
		return err
	}
	settings.InboxPrefix = inboxOf(user)
	if bytes.Contains(content, []byte("USER JWT")) {
		return nats.UserCredentialBytes(content)(settings)
	}
	return nats.Nkey(user, key.Sign)(settings)
}

// inboxOf gives each user reply subjects of its own, which a system can then
// keep others from reading.
func inboxOf(user string) string {
	if user == "" || strings.ContainsAny(user, notInToken) {
		return ""
	}
	return "_INBOX." + user
}

func (r Remote) explain(err error) error {
	for _, refusal := range []error{
		nats.ErrAuthorization, nats.ErrAuthExpired, nats.ErrAuthRevoked, nats.ErrAccountAuthExpired,
		nats.ErrNkeysNotSupported,
	} {
		if errors.Is(err, refusal) {
			return commands.Unauthorized.Errorf("NATS at %s does not let this user in: %v", r.Redacted(), err).
				WithHint("Give a valid credentials file with --creds, or a user and password in the URL.")
		}
	}
	if strings.Contains(err.Error(), "remote error: tls: ") && strings.Contains(err.Error(), "certificate") {
		return commands.Unauthorized.Errorf("NATS at %s wants a client certificate that it trusts: %v",
			r.Redacted(), err).
			WithHint("Give one with --tls-cert and --tls-key.")
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](
		err,
	); untrusted ||
		errors.Is(err, nats.ErrSecureConnWanted) {
		return commands.Unavailable.Errorf("cannot make a trusted connection to NATS at %s: %v", r.Redacted(), err).
			WithHint("Check that the server has TLS, and give the certificate of its authority with --tls-ca.")
	}
	if _, greeted := errors.AsType[tls.RecordHeaderError](err); greeted && r.TLSFirst {
		return commands.Invalid.Errorf("NATS at %s does not begin with TLS", r.Redacted()).
			WithHint("Leave out --tls-first, or run `taskledger connect` again without it.")
	}
	if !r.TLSFirst && silent(err) {
		// A frozen node is silent too, so this is worth another try.
		return fmt.Errorf(
			"NATS at %s sent no greeting (%w); if it has `tls { handshake_first: true }`, add --tls-first",
			r.Redacted(), err)
	}
	return fmt.Errorf("cannot reach NATS at %s: %w", r.Redacted(), err)
}

// silent reports whether a server took the connection and then said nothing.
func silent(err error) bool {
	failed, ok := errors.AsType[*net.OpError](err)
	return errors.Is(err, io.EOF) || ok && failed.Op == "read"
}
