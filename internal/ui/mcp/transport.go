package mcp

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// lastCallsTime is how long the calls that came before the end of input may
// take. Only one that waits needs more.
const lastCallsTime = 5 * time.Second

// stdio is the SDK's transport, but it reads only soundLines, and finishes the calls in hand
// when input ends. The SDK drops those, and would silently lose what a script pipes in.
type stdio struct {
	in  io.Reader
	out io.Writer

	sdk.Connection
	unanswered atomic.Int64
	answered   chan struct{}
}

// Connect implements sdk.Transport.
func (s *stdio) Connect(ctx context.Context) (_ sdk.Connection, err error) {
	s.answered = make(chan struct{}, 1)
	out := &output{to: s.out}
	in := io.NopCloser(&soundLines{in: bufio.NewReader(s.in), out: out})
	s.Connection, err = (&sdk.IOTransport{Reader: in, Writer: out}).Connect(ctx)
	return s, err
}

func (s *stdio) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := s.Connection.Read(ctx)
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
		s.unanswered.Add(1)
	}
	if errors.Is(err, io.EOF) {
		for deadline := time.After(lastCallsTime); s.unanswered.Load() > 0; {
			select {
			case <-s.answered:
			case <-deadline:
				return nil, err
			}
		}
	}
	return message, err
}

func (s *stdio) Write(ctx context.Context, message jsonrpc.Message) error {
	err := s.Connection.Write(ctx, message)
	if _, ok := message.(*jsonrpc.Response); ok {
		s.unanswered.Add(-1)
		select {
		case s.answered <- struct{}{}:
		default:
		}
	}
	return err
}

// output takes whole lines from several goroutines, and stays open when the SDK closes it.
type output struct {
	mu sync.Mutex
	to io.Writer
}

func (o *output) Write(line []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.to.Write(line)
}

func (*output) Close() error { return nil }
