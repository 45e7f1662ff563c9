// Package api defines each operation of a ledger once, and the form that
// requests and replies take on any transport. Dispatch and the client both go by it.
package api

import (
	"cmp"
	"encoding/json"
	"time"
	"unicode/utf8"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
)

// The names used when none is given.
const (
	DefaultLedger = "main"
	DefaultList   = "default"
)

// Request is the body of a request. Only the operation, List, Agent and Args
// tell one command from another; the rest may differ in a retry.
type Request struct {
	// ID is a command's UUID. Without one, a retry would be a new command.
	ID      string         `json:"id,omitempty"`
	List    string         `json:"list,omitempty"`
	Agent   string         `json:"agent,omitempty"`
	Session string         `json:"session,omitempty"`
	Origin  *events.Origin `json:"origin,omitempty"`
	// Under is the claim of the worker whose command is calling.
	Under *commands.WorkersClaim `json:"under,omitempty"`
	// Wait lets the writer hold back a claim's none_ready until a task is ready.
	Wait events.Duration `json:"wait,omitempty"`
	// Attempt counts how often the request has been sent before.
	Attempt uint32 `json:"attempt,omitempty"`
	// AllowSecrets stores text as it is given, even if it has the shape of a credential.
	AllowSecrets bool `json:"allowSecrets,omitempty"`
	// Credential is the hash of the caller's token. The HTTP server sets it, and it only takes rights away.
	Credential string          `json:"credential,omitempty"`
	Args       json.RawMessage `json:"args,omitempty"`
}

// DecodeRequest reads the body of a request.
func DecodeRequest(body []byte) (request Request, err error) {
	if !utf8.Valid(body) {
		return request, commands.Invalid.Errorf("the request is not UTF-8").WithHint("Send JSON in UTF-8.")
	}
	err = Decode(body, &request)
	return request, err
}

// MaxWait bounds how long a claim waits in the writer, which cannot tell whether
// its caller is still there.
const MaxWait = 3 * time.Second

// HelloEvery is how often a session has to call to count as connected.
const HelloEvery = 20 * time.Second

// maxCallerInfo bounds, in bytes, a request's session and origin together.
const maxCallerInfo = 8 << 10

// Env checks and describes the caller. Only one who writes needs a name.
func (r *Request) Env(writes bool) (env commands.Env, err error) {
	env = commands.Env{
		Session: r.Session, Origin: r.Origin, Under: r.Under, AllowSecrets: r.AllowSecrets, Zone: time.LoadLocation,
	}
	size := len(r.Session)
	if o := r.Origin; o != nil {
		size += len(o.Host) + len(o.Worktree) + len(o.Branch) + len(o.Commit)
	}
	if size > maxCallerInfo {
		return env, commands.TooLarge.Errorf("the session and origin have %d bytes, and the limit is 8 KiB", size).
			WithHint("Shorten them.")
	}
	env.List, err = commands.CleanName("list", cmp.Or(r.List, DefaultList))
	if err == nil && (writes || r.Agent != "") {
		env.Actor, err = commands.CleanAgent(r.Agent)
	}
	return env, err
}

// ErrRequestID refuses a request ID.
func ErrRequestID(id string) error {
	return commands.Invalid.Errorf("the request ID %.80q is not a UUID", id).WithHint("Make one with `uuidgen`.")
}

// Reply is the body of a reply. It has a result or an error.
type Reply[R any] struct {
	Result R               `json:"result,omitempty"`
	Error  *commands.Error `json:"error,omitempty"`
	// Final marks an `unavailable` that trying again will not cure.
	Final bool `json:"final,omitempty"`
	// Masked names the kinds of credential that were stored as [redacted].
	Masked []string `json:"masked,omitempty"`
}

// EncodeReply gives the body of a reply. A result that cannot be encoded becomes a final error.
func EncodeReply(reply Reply[any]) []byte {
	body, err := events.Marshal(reply)
	if err != nil {
		body, _ = events.Marshal(Reply[any]{Error: commands.AsError(err), Final: true}) // it is only strings
	}
	return body
}
