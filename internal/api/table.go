package api

import (
	"bytes"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/segmentio/encoding/json"
	"github.com/tidwall/gjson"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/replay"
)

// Op is an operation that takes a Req and gives a Res.
type Op[Req, Res any] struct{ *Handler }

// Handler is an operation without its types, as the table holds it.
type Handler struct {
	Name string
	// Writes says that the operation can append events.
	Writes bool
	// Admin says that agents and auditors are kept from the operation.
	Admin bool
	// Inbox says that it gives the caller's messages.
	Inbox bool
	// Command decodes a command. It is nil for other operations.
	Command func(args []byte) (Decoded, error)
	// Query answers a query. It is nil for other operations.
	Query func(ctx context.Context, v replay.View, args []byte) (any, error)

	// Request and Result are the types of its arguments and of its result.
	Request, Result reflect.Type
}

// Allows reports whether callers of a role may use the operation.
func (h *Handler) Allows(role commands.Role) bool {
	switch role {
	case commands.RoleAdmin:
		return true
	case commands.RoleAgent:
		return !h.Admin
	}
	return !h.Admin && !h.Writes && h != ShareTail.Handler
}

// Decoded is a command, and the way to its reply.
type Decoded struct {
	commands.Command
	Reply func(commands.Outcome) (any, error)
}

var table = map[string]*Handler{}

// Lookup finds an operation by name.
func Lookup(name string) (*Handler, error) {
	if handler, ok := table[name]; ok {
		return handler, nil
	}
	names := strings.Join(slices.Sorted(maps.Keys(table)), ", ")
	return nil, commands.Invalid.Errorf("there is no operation %.80q", name).
		WithHint("Use one of %s. A newer client needs a newer server.", names)
}

// QueryOf finds the operation that takes a Req.
func QueryOf[Req replay.Query[Res], Res any]() (Op[Req, Res], error) {
	request := reflect.TypeFor[Req]()
	for _, handler := range table {
		if handler.Request == request {
			return Op[Req, Res]{handler}, nil
		}
	}
	return Op[Req, Res]{}, commands.Invalid.Errorf("a server cannot answer a %s", request).
		WithHint("Use a query of package replay, or answer your own from an export with replay.Open.")
}

// Handlers lists the operations by name.
func Handlers() []*Handler {
	return slices.SortedFunc(maps.Values(table), func(a, b *Handler) int { return strings.Compare(a.Name, b.Name) })
}

// define adds a row. Without Command or Query, the operation has to be
// given to the dispatcher with dispatch.Provide.
func define[Req, Res any](handler *Handler) Op[Req, Res] {
	table[handler.Name] = handler
	handler.Request, handler.Result = reflect.TypeFor[Req](), reflect.TypeFor[Res]()
	return Op[Req, Res]{handler}
}

func command[Req commands.Replier[Res], Res any](name string) Op[Req, Res] {
	return define[Req, Res](&Handler{Name: name, Writes: true, Command: func(args []byte) (Decoded, error) {
		var request Req
		err := Decode(args, &request)
		return Decoded{request, func(o commands.Outcome) (any, error) {
			result, err := request.Reply(o)
			return &result, err
		}}, err
	}})
}

func read[Req replay.Query[Res], Res any](name string) Op[Req, Res] {
	answer := func(ctx context.Context, v replay.View, args []byte) (any, error) {
		var request Req
		if err := Decode(args, &request); err != nil {
			return nil, err
		}
		result, err := request.Answer(ctx, v)
		return &result, err
	}
	return define[Req, Res](&Handler{Name: name, Query: answer})
}

func inbox[Req, Res any](op Op[Req, Res]) Op[Req, Res] {
	op.Inbox = true
	return op
}

// Decode reads a request or its arguments. An unknown field is refused, since
// passing over a misspelt one would lose what it says.
func Decode(text []byte, into any) error {
	if len(text) == 0 {
		return nil
	}
	if events.NestsDeeper(text, events.MaxDepth) {
		return commands.TooLarge.Errorf("the request nests more than %d deep", events.MaxDepth).
			WithHint("Flatten it. Metadata may have %d levels.", events.MaxMetadataDepth)
	}
	if tooWide(text) {
		return commands.TooLarge.Errorf("the request has a list of more than %d objects", maxObjects).
			WithHint("Split it into several commands, of up to %d events each.", events.MaxEvents)
	}
	const hint = "Send one JSON object with the fields that the operation takes."
	rest, err := json.Parse(text, into, json.DisallowUnknownFields)
	if err != nil {
		return commands.Invalid.Errorf("the request cannot be read: %.300s", strings.TrimPrefix(err.Error(), "json: ")).
			WithHint(hint)
	}
	if len(rest) > 0 {
		return commands.Invalid.Errorf("the request goes on after its end").WithHint(hint)
	}
	return nil
}

// maxObjects is more than any operation takes. Decoded, an object of two bytes can take hundreds.
const maxObjects = 10 * events.MaxEvents

func tooWide(text []byte) bool {
	if bytes.Count(text, []byte("{")) <= maxObjects {
		return false
	}
	for _, member := range gjson.ParseBytes(text).ForEach {
		if member.IsArray() && member.Get("#").Int() > maxObjects {
			return true
		}
	}
	return false
}
