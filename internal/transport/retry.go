package transport

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/system/wait"
)

// The pause between attempts doubles from minPause to maxPause.
const minPause, maxPause = 5 * time.Millisecond, 250 * time.Millisecond

// Attempts is the state of one call's retries. All have the same UUID, so a command happens once.
type Attempts struct {
	// Deadline is when the call is given up.
	Deadline time.Time

	op      *api.Handler
	request api.Request
	timeout time.Duration
}

// NewAttempts begins a call that may go unanswered for timeout, beyond the request's own wait.
func NewAttempts(op *api.Handler, request api.Request, timeout time.Duration) Attempts {
	timeout += request.Wait.Std()
	return Attempts{Deadline: time.Now().Add(timeout), op: op, request: request, timeout: timeout}
}

// Run calls try with the encoded request until it reports that its result is final, or time is up.
func (a *Attempts) Run(ctx context.Context, try func(body []byte) (final bool, err error)) error {
	for pause := minPause; ; pause = min(2*pause, maxPause) {
		body, err := a.encode()
		if err != nil {
			return err
		}
		final, err := try(body)
		if final {
			return err
		}
		interrupted := wait.Sleep(ctx, min(pause/2+rand.N(pause/2), time.Until(a.Deadline)))
		if interrupted != nil || !time.Now().Before(a.Deadline) {
			return a.giveUp(ctx, err)
		}
	}
}

// Sent notes that an attempt may have reached a writer.
func (a *Attempts) Sent() { a.request.Attempt++ }

// Extend starts the timeout again, for a reply that is still arriving.
func (a *Attempts) Extend() { a.Deadline = time.Now().Add(a.timeout) }

// Answered reports whether what a ReadReply returned ends the call.
func Answered(err error) bool {
	// A finalError hides its code from errors.Is.
	return !errors.Is(err, commands.Unavailable)
}

// HasCode reports whether an error has a code. A failure to reach the writer that has none is
// worth another try.
func HasCode(err error) bool {
	_, ok := errors.AsType[*commands.Error](err)
	return ok
}

func (a *Attempts) encode() ([]byte, error) {
	body, err := events.Marshal(&a.request)
	if err != nil {
		return nil, commands.AsError(err)
	}
	// A request that fits must also fit as a retry.
	if a.request.Attempt == 0 && len(body)+len(`"attempt":4294967295,`) > events.MaxRequest {
		return nil, commands.TooLarge.Errorf("the request has %d bytes, and the limit is 1 MiB", len(body)).
			WithHint("Split it into several commands.")
	}
	return body, nil
}

// AddDoubt has an error that ends the call say so if an earlier attempt may have happened.
func (a *Attempts) AddDoubt(err *commands.Error) {
	if a.op.Writes && a.request.Attempt > 0 {
		err.Message += "; the command may have happened"
		err.Hint += " Repeat it with --request-id " + a.request.ID + " to have it happen exactly once."
	}
}

func (a *Attempts) giveUp(ctx context.Context, last error) error {
	cause := commands.AsError(last)
	err := commands.Unavailable.Errorf("gave up after %s: %s", a.timeout, cause.Message).WithHint("%s", cause.Hint)
	if ctx.Err() != nil {
		err.Message = "interrupted while waiting for the ledger"
	}
	a.AddDoubt(err)
	if a.op.Writes && a.request.Attempt == 0 {
		err.Message += "; the command did not happen"
	}
	if ctx.Err() != nil {
		return fmt.Errorf("%w: %w", err, ctx.Err())
	}
	return err
}
