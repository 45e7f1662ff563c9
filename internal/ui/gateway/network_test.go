package gateway_test

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/internal/testkit/testcluster"
)

// proxyTo is an HTTP proxy that takes every request to one server, whatever host it names.
func proxyTo(t *testing.T, server string) string {
	target := testbed.Must(url.Parse(server))(t)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
			return
		}
		far, dialErr := net.Dial("tcp", target.Host)
		near, _, hijackErr := http.NewResponseController(w).Hijack()
		if err := errors.Join(dialErr, hijackErr); err != nil {
			t.Error(err)
			return
		}
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
		_, _ = near.Close(), far.Close()
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

// behind gives a way to call the CLI on a new machine, whose only way out is a proxy.
func behind(t *testing.T, proxy, token string) func(exitCode int, words string, args ...string) {
	dir := testbed.Dir(t)
	return func(exitCode int, words string, args ...string) {
		t.Helper()
		cmd := testbed.Command(t, dir, args...)
		cmd.Env = append(cmd.Env, "HTTP_PROXY="+proxy, "HTTPS_PROXY="+proxy, "NO_PROXY=", "no_proxy=")
		cmd.Stdin = strings.NewReader(token + "\n")
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != exitCode || !strings.Contains(string(out), words) ||
			strings.Contains(string(out), token) {
			t.Fatalf("%s: %s: %s", args, cmd.ProcessState, out)
		}
	}
}

func TestHTTPSThroughAProxy(t *testing.T) {
	t.Parallel()
	files := testcluster.Folder(t.TempDir())
	if err := files.Configure([]testcluster.Node{{Name: "node", Host: "ledger.test"}}); err != nil {
		t.Fatal(err)
	}
	node := filepath.Join(string(files), "node", "node")
	team := testbed.Listen(t, testbed.Dir(t), "--https-cert", node+".pem", "--https-key", node+".key")
	cli := behind(t, proxyTo(t, team.URL), team.Token("ann", ""))
	cli(4, "--tls-ca", "connect", "https://ledger.test")
	cli(4, "not trusted", "connect", "https://other.test", "--tls-ca", files.CA())
	cli(2, "http or https", "connect", strings.Replace(team.URL, "https", "http", 1))
	cli(0, "ledger.test", "connect", "https://ledger.test", "--tls-ca", files.CA())
	cli(0, "task_001", "create", "Sealed")
	cli(0, "1 completed", "work", "--until-done", "--", "taskledger", "note", "1", "From inside")
}

func TestPlainHTTPToAnotherMachineNeedsInsecure(t *testing.T) {
	s := newSite(t)
	cli := behind(t, proxyTo(t, s.URL), s.ann)
	cli(2, "--insecure", "connect", "http://ledger.test")
	cli(2, "TLS", "connect", strings.Replace(s.URL, "http", "https", 1))
	cli(2, "no user, token or query", "connect", "http://ann:secret@ledger.test")
	cli(2, "standard input", "connect", "http://ann:"+s.ann+"@ledger.test")
	cli(2, "standard input", "connect", s.ann, "--share")
	cli(2, "standard input", "connect", s.URL, s.ann)
	cli(0, "ledger.test", "connect", "http://ledger.test", "--insecure")
	cli(0, "task_001", "create", "In the open")
}

func TestARedirectIsNotFollowed(t *testing.T) {
	s := newSite(t)
	moved := httptest.NewServer(http.RedirectHandler(s.URL+"/v1/main/create", http.StatusTemporaryRedirect))
	defer moved.Close()
	c := testbed.Open(t, client.Options{Dir: t.TempDir(), URL: moved.URL, Token: s.ann})
	_, err := c.Create(t.Context(), commands.Create{Subject: "x"})
	if !errors.Is(err, commands.Invalid) || s.head() != 0 {
		t.Fatalf("got %v", err)
	}
}

func TestAReplyThatAProxyLosesIsAskedForAgain(t *testing.T) {
	s := newSite(t)
	var replies atomic.Int32
	front := httputil.NewSingleHostReverseProxy(testbed.Must(url.Parse(s.URL))(t))
	front.ModifyResponse = func(response *http.Response) error {
		if replies.Add(1) < 3 {
			response.StatusCode, response.Header = http.StatusBadGateway, nil
		}
		return nil
	}
	proxy := httptest.NewServer(http.StripPrefix("/tasks", front))
	defer proxy.Close()
	c := testbed.Open(t, client.Options{Dir: t.TempDir(), URL: proxy.URL + "/tasks/", Token: s.ann})
	testbed.Must(c.Create(t.Context(), commands.Create{Subject: "Once"}))(t)
	if s.head() != 1 || replies.Load() != 3 {
		t.Fatalf("%d attempts made %d events", replies.Load(), s.head())
	}
}
