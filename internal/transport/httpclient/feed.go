package httpclient

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/transport"
)

// deadAfter is the silence that shows a stream to be cut. The server writes more often than that.
const deadAfter = 45 * time.Second

// Subscribe implements transport.Transport. The server has fixed the stream's start by the time it answers.
func (c *Client) Subscribe(ctx context.Context, eventType events.Type) (_ transport.Feed, err error) {
	route := "events"
	if eventType != transport.AnyEvent {
		route += "?type=" + string(eventType)
	}
	streaming, stop := context.WithCancel(c.closed)
	silence := time.AfterFunc(c.timeout, stop)
	defer context.AfterFunc(ctx, stop)()
	body, err := c.openStream(streaming, route)
	if err != nil {
		silence.Stop()
		stop()
		return nil, err
	}
	feed := transport.NewQueue(stop)
	go func() {
		defer feed.Close()
		defer silence.Stop()
		defer func() { _ = body.Close() }()
		lines := bufio.NewScanner(body)
		lines.Buffer(nil, 2*events.MaxRequest)
		for silence.Reset(deadAfter); lines.Scan(); silence.Reset(deadAfter) {
			if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: ")); ok {
				feed.Offer(bytes.Clone(data))
			}
		}
	}()
	return feed, nil
}

func (c *Client) openStream(ctx context.Context, route string) (io.ReadCloser, error) {
	request, err := c.newRequest(ctx, http.MethodGet, route, nil)
	if err != nil {
		return nil, err
	}
	response, err := c.send(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(io.LimitReader(response.Body, events.MaxRequest))
	if refusal := transport.RefusalIn(reply); refusal != nil {
		return nil, refusal
	}
	return nil, errors.Join(err, errors.New("the server answers "+http.StatusText(response.StatusCode)))
}
