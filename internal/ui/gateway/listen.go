package gateway

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/taskledger/taskledger/commands"
)

// leavingTime is how long the requests in hand may take once the server is to leave.
const leavingTime = 4 * time.Second

// Options say where to listen.
type Options struct {
	// Address is HOST:PORT.
	Address string
	// Cert and Key are the files for HTTPS.
	Cert, Key string
	// BehindProxy takes the operator's word that a proxy in front does HTTPS.
	BehindProxy bool
	Log         *slog.Logger
}

// Server has its port. It answers from Start until Close.
type Server struct {
	// URL is where it can be reached.
	URL string

	options  Options
	listener net.Listener
	http     http.Server
	stop     context.CancelFunc
}

// Listen checks the options and takes the port.
func Listen(options Options) (*Server, error) {
	s, scheme := &Server{options: options, stop: func() {}}, "http"
	if (options.Cert == "") != (options.Key == "") {
		return nil, commands.Invalid.Errorf("--https-cert and --https-key go together").WithHint("Give both files.")
	}
	if options.Cert != "" {
		cert := &certificate{options: options}
		if _, err := cert.get(nil); err != nil {
			return nil, commands.Invalid.Errorf("the certificate cannot be used: %v", err).
				WithHint("Give the certificate, with its chain, and its key as PEM files.")
		}
		s.http.TLSConfig, scheme = &tls.Config{GetCertificate: cert.get}, "https"
	}
	address, err := net.ResolveTCPAddr("tcp", options.Address)
	if err == nil && !address.IP.IsLoopback() && scheme == "http" && !options.BehindProxy {
		return nil, commands.Invalid.Errorf("other machines can reach %s, and tokens would travel unencrypted",
			options.Address).
			WithHint("Give --https-cert and --https-key, or --behind-proxy if a proxy in front does HTTPS.")
	}
	if err == nil {
		s.listener, err = net.ListenTCP("tcp", address)
	}
	if err != nil {
		return nil, commands.Invalid.Errorf("cannot listen: %v", err).
			WithHint("Give --listen a HOST:PORT that is free, such as 127.0.0.1:7420.")
	}
	host, _, _ := net.SplitHostPort(options.Address) // it has been resolved
	if address.IP == nil || address.IP.IsUnspecified() {
		host, _ = os.Hostname()
	}
	s.URL = scheme + "://" + net.JoinHostPort(host, strconv.Itoa(s.listener.Addr().(*net.TCPAddr).Port))
	return s, nil
}

// Start begins to answer.
func (s *Server) Start(backend Backend) {
	g := &gateway{
		backend: backend, log: s.options.Log, secure: s.options.Cert != "" || s.options.BehindProxy,
		ledgers: map[string]*ledger{}, holders: map[string]*holder{}, signIns: map[string]*holder{},
	}
	g.ctx, s.stop = context.WithCancel(context.Background())
	connections := new(links)
	s.http.Handler, s.http.ConnContext, s.http.ConnState = g.routes(), connections.open, connections.changed
	s.http.MaxHeaderBytes, s.http.ReadHeaderTimeout, s.http.IdleTimeout = maxHeaders, headerTime, idleTime
	s.http.ErrorLog = slog.NewLogLogger(s.options.Log.Handler(), slog.LevelWarn)
	go func() {
		if s.options.Cert != "" {
			_ = s.http.ServeTLS(s.listener, "", "") // it ends with Close
		} else {
			_ = s.http.Serve(s.listener)
		}
	}()
}

// Close ends the streams and sessions, and lets the other requests finish.
func (s *Server) Close() {
	s.stop()
	ctx, cancel := context.WithTimeout(context.Background(), leavingTime)
	defer cancel()
	_ = s.http.Shutdown(ctx) // a caller that is cut off tries again
	_ = s.http.Close()
	_ = s.listener.Close()
}

// certificate reads its files again each minute, so that a renewal needs no restart.
type certificate struct {
	options Options
	mu      sync.Mutex
	loaded  *tls.Certificate
	read    time.Time
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.read) < time.Minute {
		return c.loaded, nil
	}
	pair, err := tls.LoadX509KeyPair(c.options.Cert, c.options.Key)
	switch c.read = time.Now(); {
	case err == nil:
		c.loaded = &pair
	case c.loaded == nil:
		return nil, err
	default:
		c.options.Log.Warn("keeping the old certificate", "error", err)
	}
	return c.loaded, nil
}
