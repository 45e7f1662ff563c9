package gateway_test

import (
	"net/http"
	"net/url"
	"testing"
)

func TestAPageOffersWhatItsRoleMayDo(t *testing.T) {
	s := newSite(t)
	s.call(s.bob, "create", `{"subject":"One"}`).is(http.StatusOK)
	version := s.call(s.bob, "claim", `{}`).is(http.StatusOK).get("result.version")
	s.call(s.bob, "ask", `{"text":"Which port?","options":["80","443"]}`).is(http.StatusOK)
	auditor, ann, admin, before := s.signIn(s.auditor), s.signIn(s.ann), s.signIn(s.admin), s.head()
	for _, page := range []string{"/", "/graph", "/timeline", "/incidents", "/task/1", "/task/2"} {
		s.send("", "GET "+page, "", auditor).is(http.StatusOK, "Sign out").lacks(`action="/task`, "token=")
	}
	for _, action := range []string{"1/hold", "1/unhold", "1/release", "1/redo", "2/answer"} {
		s.send("", "POST /task/"+action, "text=80&version="+version, asForm, auditor).is(http.StatusForbidden)
	}
	s.send("", "GET /task/1", "", ann).is(http.StatusOK, `id="hold"`).lacks(`id="release"`)
	s.send("", "POST /task/1/release", "version="+version, asForm, ann).is(http.StatusForbidden)
	if s.head() != before {
		t.Fatal("the ledger has changed")
	}
	s.send("", "GET /task/1", "", admin).is(http.StatusOK, `id="release"`)
	s.send("", "POST /task/1/release", "version="+version, asForm, admin).is(http.StatusOK)
}

func TestOtherOriginsGetNothing(t *testing.T) {
	s := newSite(t, "--behind-proxy")
	s.call(s.bob, "create", `{"subject":"One"}`).is(http.StatusOK)
	cookie := s.signIn(s.admin)
	for _, from := range []string{
		"Origin: https://other.example", "Origin: http://127.0.0.1:1", "Origin: null",
		"Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site",
	} {
		for _, route := range []string{"/task/1/hold", "/signin", "/signout", "/mcp", "/v1/main/claim"} {
			s.send(s.admin, "POST "+route, "token="+s.admin, asForm, cookie, from).is(http.StatusForbidden)
		}
		s.send("", "GET /", "", cookie, from).is(http.StatusOK).lacks("Access-Control")
		s.send("", "OPTIONS /v1/main/list", "", from).is(http.StatusUnauthorized).lacks("Access-Control")
	}
	// The cookie opens only the dashboard.
	for _, route := range []string{"POST /v1/main/list", "GET /v1/main/events", "POST /mcp"} {
		s.send("", route, "", cookie).is(http.StatusUnauthorized)
	}
	for _, next := range []string{"https://other.example/", "//other.example", `/\other.example`, "/\t/other.example"} {
		got := s.send("", "POST /signin", "token="+s.ann+"&next="+url.QueryEscape(next), asForm)
		if to := got.header.Get("Location"); to != "/" && to != "/other.example" {
			t.Errorf("a sign-in for %q leads to %q", next, to)
		}
		set, err := http.ParseSetCookie(got.header.Get("Set-Cookie"))
		if err != nil || !set.HttpOnly || !set.Secure || set.SameSite != http.SameSiteLaxMode {
			t.Errorf("the cookie is %v: %v", set, err)
		}
	}
	s.send("", "POST /signout", "", cookie).is(http.StatusSeeOther)
	s.send("", "GET /", "", cookie).is(http.StatusUnauthorized)
}
