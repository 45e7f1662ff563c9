package api

import "reflect"

// Request is the type of the operation's arguments.
func (h *Handler) Request() reflect.Type { return h.request }
