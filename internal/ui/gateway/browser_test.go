package gateway_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/internal/ui/web/chromium"
)

func TestSigningInAndOutInChromium(t *testing.T) {
	s, path := newSite(t), chromium.Find()
	if path == "" {
		testbed.Lacking(t, "chromium")
	}
	tab, stop := chromium.Open(context.Background(), path)
	t.Cleanup(stop)
	tab, cancel := context.WithTimeout(tab, 2*testbed.Patience)
	t.Cleanup(cancel)
	do := func(steps ...chromedp.Action[chromedp.Void]) {
		t.Helper()
		if err := chromedp.Do(tab, steps...); err != nil {
			t.Fatal(err)
		}
	}
	sees := func(selector, text string) {
		t.Helper()
		shown := "document.readyState === 'complete' && " +
			fmt.Sprintf("document.querySelector(%q).textContent.includes(%q)", selector, text)
		testbed.Eventually(t, shown, func() bool {
			holds, err := chromedp.Run(tab, chromedp.Evaluate[bool](shown))
			return err == nil && holds // the page may be loading
		})
	}
	signIn := func(token string) {
		t.Helper()
		sees("button", "Sign in")
		do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf("token.value = %q; token.focus()", token)),
			chromedp.KeyEvent(kb.Enter))
	}

	s.call(s.bob, "create", `{"subject":"Write the schema"}`).is(http.StatusOK)
	do(chromedp.Navigate(s.URL + "/task/1"))
	signIn("wrong")
	sees("[role=alert]", "not known")
	signIn(s.ann)
	sees("#heading", "Write the schema")
	do(chromedp.Click("#hold button"))
	sees("#history", "ann")
	s.call(s.bob, "note", `{"id":"1","text":"Seen live"}`).is(http.StatusOK)
	sees("#notes", "Seen live")
	do(chromedp.Click("#signout button"))
	sees("label", "Your token")
	do(chromedp.Navigate(s.URL))

	signIn(s.auditor)
	sees("main", "Write the schema")
	s.call(s.admin, "token_revoke", `{"name":"aud"}`).is(http.StatusOK)
	sees("#notice", "signed out")
}
