package demosite

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"image"
	"image/color"
	"net/http"
	"strconv"
)

// The login has three steps: the account name, an image of a code, and the
// password with that code. All of its state is derived from the visit cookie.
const (
	account  = "trade"
	password = "practice"

	codeBits = 16
	barWidth = 10
)

func getCookie(r *http.Request, name string) string {
	if c, err := r.Cookie(name); err == nil {
		return c.Value
	}
	return ""
}

func (s *shop) computeSignature(r *http.Request, purpose string) []byte {
	mac := hmac.New(sha256.New, []byte(s.signingKey))
	mac.Write([]byte(purpose + ":" + getCookie(r, "visit")))
	return mac.Sum(nil)
}

func (s *shop) computeToken(r *http.Request, purpose string) string {
	return hex.EncodeToString(s.computeSignature(r, purpose)[:12])
}

func (s *shop) computeCode(r *http.Request) int {
	return int(binary.BigEndian.Uint16(s.computeSignature(r, "code")))
}

func (s *shop) serveLoginForm(w http.ResponseWriter, _ *http.Request) {
	http.SetCookie(w, &http.Cookie{Name: "visit", Value: rand.Text(), Path: "/", HttpOnly: true})
	s.render(w, "login", nil)
}

func (s *shop) servePasswordForm(w http.ResponseWriter, r *http.Request) {
	if getCookie(r, "visit") == "" || r.PostFormValue("account") != account {
		s.render(w, "login", "No such account.")
		return
	}
	s.render(w, "password", s.computeToken(r, "form"))
}

// serveCodeImage draws the code in binary, most significant bit first: a black bar is a 1.
func (s *shop) serveCodeImage(w http.ResponseWriter, r *http.Request) {
	code := s.computeCode(r)
	img := image.NewGray(image.Rect(0, 0, codeBits*barWidth, 40))
	for bar := range codeBits {
		if code>>(codeBits-1-bar)&1 == 0 {
			fillRectangle(img, image.Rect(bar*barWidth, 0, (bar+1)*barWidth, 40), color.White)
		}
	}
	writePNG(w, img)
}

func (s *shop) serveConfirm(w http.ResponseWriter, r *http.Request) {
	if r.PostFormValue("token") != s.computeToken(r, "form") || r.PostFormValue("password") != password ||
		r.PostFormValue("code") != strconv.Itoa(s.computeCode(r)) {
		s.render(w, "login", "Wrong password or code.")
		return
	}
	http.SetCookie(w, &http.Cookie{Name: "member", Value: s.computeToken(r, "member"), Path: "/", HttpOnly: true})
	http.Redirect(w, r, "/trade", http.StatusSeeOther)
}

// serveTrade lists the prices that require a login.
func (s *shop) serveTrade(w http.ResponseWriter, r *http.Request) {
	if getCookie(r, "member") != s.computeToken(r, "member") {
		http.Redirect(w, r, "/login", http.StatusFound)
		return
	}
	books := s.filterByTag("")
	for i := range books {
		books[i].Price = books[i].Price * 6 / 10
	}
	if page, ok := selectPage(w, r, books); ok {
		s.render(w, "trade", page)
	}
}
