package spec

import (
	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

func (c *checker) checkSessions() {
	for _, entry := range c.parseNonNullEntries(c.root.Get("sessions"), "sessions") {
		n := entry.Value
		if !c.checkKeys(n, sessionSchema) {
			continue
		}
		if entry.Name() == "new" || entry.Name() == "" {
			c.errs.Add(entry.Key.Pos, "a session cannot be named %q; session: new starts a private cookie jar",
				entry.Name())
		}
		if !n.Has("login") {
			c.rejectKeys(n, "needs login", "expired", "attempts")
		}
		session := &Session{
			At: entry.Key.Pos.String(), Name: entry.Name(),
			Expired:  c.checkCondition(c.newResponseScope(&c.ruleReads), n.Get("expired"), "expired"),
			Headers:  c.checkHeaders(c.newRequestScope().WithSecrets(), n.Get("headers")),
			Attempts: c.checkCount(c.globalScope, n.Get("attempts"), "attempts"),
		}
		for _, login := range n.Get("login").Elements() {
			c.rejectKeys(login, "is not allowed in login, which always uses its own session", "session")
			session.Login = append(session.Login,
				c.checkRequest(c.newRequestScope(), login, requestContext{section: "login"}))
		}
		c.checkPool(session, n.Get("pool"))
		c.spider.Sessions = append(c.spider.Sessions, session)
	}
}

// checkPool checks the pool key, which is a count or a list of accounts.
func (c *checker) checkPool(session *Session, n *source.Node) {
	if n == nil {
		return
	}
	scope := c.globalScope
	scope.AllowFiles = true
	var accounts *expr.Term
	if n.Is(source.Scalar) {
		accounts = scope.CheckExpression(n)
		if accounts.Type.Kind == expr.Int {
			session.Pool = c.checkCount(scope, n, "pool")
			return
		}
	} else {
		accounts = scope.WithSecrets().CheckJSON(n)
	}
	session.Accounts = expr.OrZero(expr.WrapFieldError(scope.ExpectType(accounts, expr.ListOf(expr.Of(expr.JSON)),
		n.Pos), n.Pos.String(), "pool"))
}
