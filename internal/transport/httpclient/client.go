// Package httpclient is a client's way to a ledger that `serve --listen` serves.
package httpclient

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/transport"
)

// probeTimeout keeps a question about a server from waiting long for one.
const probeTimeout = 5 * time.Second

// Client is a transport.Transport.
type Client struct {
	team    local.Team
	ledger  string
	timeout time.Duration
	http    *http.Transport
	// closed ends the feeds and refuses later calls.
	closed context.Context
	close  context.CancelFunc
}

// New returns a client whose calls go unanswered for at most timeout.
func New(team local.Team, ledger string, timeout time.Duration) (*Client, error) {
	if err := team.Check(); err != nil {
		return nil, err
	}
	// A bare Transport follows no redirect, so the token goes to this URL alone.
	pool := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DisableCompression: true, ForceAttemptHTTP2: true,
		MaxIdleConnsPerHost: 256, IdleConnTimeout: time.Minute, TLSHandshakeTimeout: 10 * time.Second,
		HTTP2: &http.HTTP2Config{SendPingTimeout: 5 * time.Second, PingTimeout: 5 * time.Second},
	}
	if team.TLSCA != "" {
		roots := x509.NewCertPool()
		text, err := os.ReadFile(team.TLSCA)
		if found := roots.AppendCertsFromPEM(text); !found {
			return nil, commands.Invalid.Errorf("no certificate can be read from %s: %v", team.TLSCA,
				cmp.Or(err, errors.New("it is not PEM"))).WithHint("Give the authority's certificate with --tls-ca.")
		}
		pool.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	c := &Client{team: team, ledger: ledger, timeout: timeout, http: pool}
	c.closed, c.close = context.WithCancel(context.Background())
	return c, nil
}

// Live is always true.
func (*Client) Live() bool { return true }

// Remote is always true.
func (*Client) Remote() bool { return true }

// Close implements transport.Transport.
func (c *Client) Close() {
	c.close()
	c.http.CloseIdleConnections()
}

// Probe implements transport.Transport.
func (c *Client) Probe(ctx context.Context, caller api.Request) (transport.Probed, error) {
	probe := *c
	probe.timeout = min(c.timeout, probeTimeout)
	writer, err := transport.Call(ctx, &probe, api.Status, caller, &struct{}{})
	return transport.Probed{Writer: writer, Running: err == nil, URL: c.team.URL}, err
}

// send gives the response of the ledger's server. An error with a code is final.
func (c *Client) send(request *http.Request) (*http.Response, error) {
	response, err := c.http.RoundTrip(request)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case untrusted:
		return nil, commands.Unauthorized.Errorf("the certificate of %s is not trusted: %v", c.team.URL, err).
			WithHint("If a private authority signed it, give that authority's certificate with --tls-ca.")
	case notTLS:
		return nil, commands.Invalid.Errorf("%s does not speak TLS", c.team.URL).WithHint("Check the URL.")
	case err != nil:
		return nil, fmt.Errorf("cannot reach %s: %w", c.team.URL, err)
	case isFromAPI(response):
		return response, nil
	}
	_ = response.Body.Close()
	answer := fmt.Sprintf("%s answers “%d %s”", c.team.URL, response.StatusCode, http.StatusText(response.StatusCode))
	switch status := response.StatusCode; {
	case status >= 500, status == http.StatusRequestTimeout, status == http.StatusTooManyRequests:
		return nil, errors.New(answer)
	case status == http.StatusRequestEntityTooLarge:
		return nil, commands.TooLarge.Errorf("%s", answer).WithHint("Have the proxy there take bodies of 1 MiB.")
	}
	return nil, commands.Invalid.Errorf("%s, and not as a taskledger server does", answer).
		WithHint("Check the URL, with its http or https, and any proxy on the way. A redirect is never followed.")
}

// isFromAPI tells the API's answers from a proxy's, and from the dashboard's at a wrong path.
func isFromAPI(response *http.Response) bool {
	inJSON := strings.HasPrefix(response.Header.Get("Content-Type"), "application/json")
	return response.Header.Get(api.VersionHeader) != "" && (response.StatusCode == http.StatusOK || inJSON)
}

func (c *Client) newRequest(ctx context.Context, method, route string, body io.Reader) (*http.Request, error) {
	switch {
	case c.team.Token == "":
		return nil, commands.Unauthorized.Errorf("this project's ledger is at %s, and you have no token", c.team.URL).
			WithHint("Get one from whoever runs it, and give it to `taskledger connect %s`. "+
				"Or set both TASKLEDGER_URL and TASKLEDGER_TOKEN.", shellquote.Join(c.team.URL))
	case c.closed.Err() != nil:
		return nil, transport.ErrClosed()
	}
	request, err := http.NewRequestWithContext(ctx, method, c.team.URL+"/v1/"+c.ledger+"/"+route, body)
	if err == nil {
		request.Header.Set("Authorization", "Bearer "+c.team.Token)
	}
	return request, err
}
