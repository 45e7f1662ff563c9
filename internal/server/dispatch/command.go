package dispatch

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/google/uuid"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/secrets"
)

// command decodes a command and submits it, unless it is a late retry. It sets masked before done.
func (d *Dispatcher) command(op *api.Handler, c accepted, masked *secrets.Kinds, done func(any, error)) {
	decoded, err := d.decodeCommand(op, c.request.Args)
	if err != nil {
		done(nil, err)
		return
	}
	id, err := commandID(c.request.ID)
	if err != nil {
		done(nil, err)
		return
	}
	if !d.Retries.admit(id, c.request.Attempt) {
		done(nil, commands.Unavailable.Errorf("a later attempt at this command came first").
			WithHint("Try again, with a higher attempt."))
		return
	}
	who := c.Env.Actor
	if c.Env.Role != "" {
		who += "\n" + c.Env.User // so that no token gets the outcome of another's command
	}
	// The digest is stored, and must not let anyone test a guess at a secret.
	var given secrets.Kinds
	args := c.request.Args
	if !c.Env.AllowSecrets {
		args = secrets.ReplaceInJSON(args, given.Mask)
	}
	digest := sha256.Sum256(append([]byte(op.Name+"\n"+c.Env.List+"\n"+who+"\n"), args...))
	reply := func(o commands.Outcome) (any, error) {
		*masked = o.Masked
		// A retry is not decided again, so only its request tells.
		if o.Masked == nil && given != nil && slices.ContainsFunc(o.Events, holdsMask) {
			*masked = given
		}
		return decoded.Reply(o)
	}
	command := Command{
		Operation: op.Name,
		ID:        id,
		Digest:    hex.EncodeToString(digest[:8]),
		Command:   decoded.Command,
		Env:       c.Env,
		Wait:      min(c.request.Wait.Std(), api.MaxWait),
		Reply:     reply,
		Done:      done,
	}
	if c.request.Attempt > 0 && d.Retries.Save != nil {
		command = d.saveIfUnlogged(command, c.request.Attempt)
	}
	c.Target.Submit(command)
}

func holdsMask(r events.Record) bool { return bytes.Contains(r.Raw, []byte(secrets.Redacted)) }

func (d *Dispatcher) decodeCommand(op *api.Handler, args []byte) (_ api.Decoded, err error) {
	defer api.Recover(&err, d.Log, op.Name)
	return op.Command(args)
}

// commandID gives the canonical form of a request's UUID, or a new one if it has none.
func commandID(given string) (string, error) {
	if given == "" {
		return uuid.Must(uuid.NewV7()).String(), nil
	}
	id, err := uuid.Parse(given)
	if err != nil {
		return "", api.ErrRequestID(given)
	}
	return id.String(), nil
}
