package web

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// outcome is the reply to an action: the task that it left, or its refusal.
type outcome struct {
	Task  events.TaskID   `json:"task,omitempty"`
	Error *commands.Error `json:"error,omitempty"`
}

func (d *Dashboard) act(w http.ResponseWriter, r *http.Request) {
	var task client.Task
	c, err := d.clientFor(r)
	if err == nil {
		err = readForm(w, r)
	}
	if err == nil {
		task, err = perform(r.Context(), c, r.PathValue("action"), projections.Ref(r.PathValue("id")), r.PostForm)
	}
	reply := outcome{Task: task.ID}
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		reply.Error = commands.AsError(err)
		w.WriteHeader(statusOf(err))
	}
	_ = json.NewEncoder(w).Encode(reply)
}

func readForm(w http.ResponseWriter, r *http.Request) error {
	r.Body = http.MaxBytesReader(w, r.Body, events.MaxRequest)
	if err := r.ParseForm(); err != nil {
		return commands.Invalid.Errorf("the form cannot be read: %v", err).WithHint("Send at most 1 MiB, URL-encoded.")
	}
	return nil
}

func perform(
	ctx context.Context, c *client.Client, action string, id projections.Ref, form url.Values,
) (client.Task, error) {
	update := commands.Update{ID: id}
	switch action {
	case "answer":
		done, err := c.Answer(ctx, commands.Answer{
			ID: id, Text: form.Get("text"), Approve: form.Has("approve"), Reject: form.Has("reject"),
		})
		return done.View, err
	case "redo":
		return c.Redo(ctx, id, nil)
	case "hold", "unhold":
		update.Held = new(action == "hold")
	case "release":
		// The version keeps the force from ending a claim that the person never saw.
		version, err := strconv.ParseUint(form.Get("version"), 10, 64)
		if err != nil {
			return client.Task{}, commands.Invalid.Errorf("a release needs the task's version").
				WithHint("Reload the page.")
		}
		update.Status, update.Owner, update.Force, update.IfVersion = projections.Pending, new(""), true, &version
	default:
		return client.Task{}, commands.Invalid.Errorf("there is no action %.80q", action).
			WithHint("Use answer, release, hold, unhold or redo.")
	}
	updated, err := c.Update(ctx, update)
	return updated.View, err
}
