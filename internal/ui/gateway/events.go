package gateway

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/replay"
)

// pingEvery keeps proxies from closing a quiet stream.
const pingEvery = 15 * time.Second

// stream is one caller's server-sent events.
type stream struct {
	w      http.ResponseWriter
	holder *holder
	filter replay.EventFilter
	list   string
	next   uint64
}

func streamEvents(w http.ResponseWriter, r *http.Request, h *holder) error {
	s := stream{w: w, holder: h}
	if err := s.parse(r); err != nil {
		return err
	}
	head, err := h.client.Head(r.Context())
	if err != nil {
		return err
	}
	if s.next > head.Seq+1 {
		return commands.Stale.
			Errorf("the position %d is not in this ledger's history, which ends at %d", s.next, head.Seq).
			WithHint("The ledger may have been restored. Rebuild what you derive from it, with from=1.")
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // nginx would hold events back
	if s.next == 0 {
		// An ID alone is no event, but a caller that is cut off before the first one resumes from it.
		s.next = head.Seq + 1
		_, _ = fmt.Fprintf(w, "id: %d\n\n", head.Seq)
	}
	if r.Method != http.MethodHead {
		s.run(r.Context(), head)
	}
	return nil
}

func (s *stream) parse(r *http.Request) (err error) {
	given, err := api.Parameters(r, "from", "list", "by", "type")
	if err != nil {
		return err
	}
	s.filter = replay.EventFilter{Types: given["type"], By: given.Get("by"), AllLists: !given.Has("list")}
	if !s.filter.AllLists {
		if s.list, err = commands.CleanName("list", given.Get("list")); err != nil {
			return err
		}
	}
	var seq uint64
	if last := r.Header.Get("Last-Event-ID"); last != "" {
		seq, err = strconv.ParseUint(last, 10, 63)
		s.next = seq + 1
	} else if given.Has("from") {
		seq, err = strconv.ParseUint(given.Get("from"), 10, 63)
		s.next = max(seq, 1)
	}
	if err != nil {
		return commands.Invalid.Errorf("the stream's start is not a seq").
			WithHint("Give from=SEQ, or the id of the last event as Last-Event-ID.")
	}
	return s.filter.Check()
}

// run ends when anything fails. The caller then resumes after the last event that it got.
func (s *stream) run(ctx context.Context, head events.Head) {
	tail, out := s.holder.ledger.feed.follow(head), http.NewResponseController(s.w)
	ping := time.NewTicker(pingEvery)
	defer ping.Stop()
	for err := out.Flush(); err == nil && ctx.Err() == nil; err = out.Flush() {
		frames, grown := tail.from(s.next)
		switch {
		// What came before the stream is read as it is stored now, since a redaction may have changed it.
		case s.next <= head.Seq, frames == nil && grown == nil:
			if frames, err = s.history(ctx); err != nil || len(frames) == 0 {
				return
			}
		case frames == nil:
			select {
			case <-grown:
				frames, _ = tail.from(s.next)
			case <-ping.C:
				frames = []frame{{text: []byte(":\n\n")}}
			case <-tail.ended:
				return
			case <-ctx.Done():
				return
			}
		}
		_ = out.SetWriteDeadline(time.Now().Add(transferTime))
		s.write(frames)
	}
}

// write leaves a failure for the flush to find.
func (s *stream) write(frames []frame) {
	for i := range frames {
		event := &frames[i].event
		if event.Seq == 0 || s.filter.Match(event, s.list) {
			_, _ = s.w.Write(frames[i].text)
		}
		s.next = max(s.next, event.Seq+1)
	}
}

func (s *stream) history(ctx context.Context) (frames []frame, _ error) {
	all := replay.History{EventFilter: replay.EventFilter{AllLists: true}, Cursor: s.next}
	page, err := client.Query(ctx, s.holder.client, all)
	for i := range page.Events {
		frames = append(frames, frameOf(&page.Events[i]))
	}
	return frames, err
}
