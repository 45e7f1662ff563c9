package gateway

import (
	"crypto/rand"
	_ "embed"
	"html/template"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/access"
	"github.com/taskledger/taskledger/internal/api"
)

//go:embed signin.html
var signInSource string

var signInPage = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Parse(signInSource))
})

// cookie stands for a sign-in, and is not the token: a browser sends it to every port of the host.
// It opens only the dashboard, and only until this process ends.
func (g *gateway) cookie(value string) *http.Cookie {
	cookie := &http.Cookie{
		Name: "taskledger", Value: value, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: g.secure,
	}
	if g.secure {
		cookie.Name = "__Host-" + cookie.Name // no other host of the domain can set it
	}
	return cookie
}

func (g *gateway) dashboard(w http.ResponseWriter, r *http.Request) {
	var h *holder
	if cookie, err := r.Cookie(g.cookie("").Name); err == nil {
		g.mu.RLock()
		h = g.signIns[cookie.Value]
		g.mu.RUnlock()
	}
	if h == nil {
		h, _ = g.identify(r.Context(), bearer(r), true) // a browser sends none
	}
	if h == nil {
		askToSignIn(w, http.StatusUnauthorized, (&url.URL{Path: r.URL.Path, RawQuery: pageQuery(r)}).String(), "")
		return
	}
	err := h.serve(w, r, func(w http.ResponseWriter, r *http.Request, h *holder) error {
		h.pages().ServeHTTP(w, r)
		return nil
	})
	if err != nil {
		refuse(w, commands.AsError(err))
	}
}

// pageQuery leaves out a token, which someone used to `taskledger ui` may have put there.
func pageQuery(r *http.Request) string {
	query := r.URL.Query()
	query.Del("token")
	return query.Encode()
}

func (g *gateway) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxHeaders)
	next := r.PostFormValue("next")
	h, err := g.identify(r.Context(), access.Secret(strings.TrimSpace(r.PostFormValue("token"))), true)
	if err != nil {
		refusal := commands.AsError(err)
		askToSignIn(w, api.HTTPStatus(refusal), next, refusal.Message)
		return
	}
	value := rand.Text()
	g.mu.Lock()
	if len(h.cookies) == maxSignIns {
		delete(g.signIns, h.cookies[0])
		h.cookies = h.cookies[1:]
	}
	h.cookies, g.signIns[value] = append(h.cookies, value), h
	g.mu.Unlock()
	http.SetCookie(w, g.cookie(value))
	http.Redirect(w, r, ownPage(next), http.StatusSeeOther)
}

// ownPage keeps a link from sending someone who has signed in to another site.
func ownPage(target string) string {
	page, err := url.Parse(target)
	if err != nil {
		return "/"
	}
	return (&url.URL{Path: "/" + strings.TrimLeft(page.Path, `/\`), RawQuery: page.RawQuery}).String()
}

func (g *gateway) signOut(w http.ResponseWriter, r *http.Request) {
	ended := g.cookie("")
	if cookie, err := r.Cookie(ended.Name); err == nil {
		g.mu.Lock()
		delete(g.signIns, cookie.Value)
		g.mu.Unlock()
	}
	ended.MaxAge = -1
	http.SetCookie(w, ended)
	http.Redirect(w, r, "/signin", http.StatusSeeOther)
}

// askToSignIn writes the one page that needs no token, so it holds its own style.
func askToSignIn(w http.ResponseWriter, status int, next, problem string) {
	page := struct{ Nonce, Next, Problem string }{rand.Text(), next, problem}
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'nonce-"+page.Nonce+"'; img-src data:; "+
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.WriteHeader(status)
	_ = signInPage().Execute(w, page) // it fails when the browser has gone
}
