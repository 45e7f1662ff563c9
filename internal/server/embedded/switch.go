package embedded

import "errors"

// switchOver stops every writer, calls decide, puts in place what that has decided, and starts the
// writers again. Callers keep their connections, and are told to try again meanwhile. If the
// writers cannot start, the server ends, and the next one finishes the work.
func (w *writers) switchOver(decide func() error) error {
	w.switching.Store(true)
	defer w.switching.Store(false)
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, ledger := range w.ledgers {
		if ledger.engine != nil {
			ledger.engine.Retire()
		}
	}
	w.endTerm()
	w.running.Wait()
	clear(w.ledgers)
	if err := errors.Join(w.ctx.Err(), w.present()); err != nil {
		return err
	}

	undecided := decide()
	var ledgers map[string]inspected
	err := w.bus.reopenStore(func() (err error) {
		ledgers, err = inspect(w.options.Folder)
		return err
	})
	if err != nil {
		w.stop(err)
		return err
	}
	w.beginTerm(ledgers)
	return undecided
}
