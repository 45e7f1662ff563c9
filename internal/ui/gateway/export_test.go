package gateway

// The bounds, for the tests that reach them.
const (
	MaxHeaders, RecentBytes                      = maxHeaders, recentBytes
	MaxRequests, MaxStreams, MaxIdle, MaxSignIns = maxRequests, maxStreams, maxIdle, maxSignIns
)
