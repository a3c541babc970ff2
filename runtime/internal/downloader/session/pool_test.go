package session_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/downloader/cookies"
	"github.com/spidergen/spidergen/runtime/internal/downloader/session"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/memory"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// loginServer counts logins. Each takes a second, and keeps its number as "token".
type loginServer struct {
	loginCount atomic.Int64
	err        error
}

func (s *loginServer) logIn(_ context.Context, state *session.State, _ frontier.LeaseID) error {
	number := s.loginCount.Add(1)
	time.Sleep(time.Second)
	state.Keep([]jsonv.Member{{Name: "token", Value: jsonv.Int(number)}})
	return s.err
}

// newPool returns one worker's pool of the session "member".
func newPool(store frontier.Frontier, server *loginServer, config session.Config) *session.Pool {
	config.Name, config.HasLogin = "member", true
	return session.NewPool(session.Options{
		Configs: []session.Config{config}, Frontier: store, IsPersistent: true, IsShared: true, LogIn: server.logIn,
	})
}

func getState(t *testing.T, pool *session.Pool, req *request.Request) *session.State {
	t.Helper()
	state, err := pool.GetState(t.Context(), req, time.Now(), func() {})
	if err != nil {
		t.Fatal(err)
	}
	return state
}

func getToken(state *session.State) string { return string(state.Kept().Get("token").AppendJSON(nil)) }

func commitChanges(t *testing.T, pool *session.Pool, store frontier.Frontier, isFinal bool) (recordCount int) {
	t.Helper()
	records, err := pool.TakeChangedRecords(isFinal)
	if err == nil {
		_, err = store.Commit(t.Context(), []frontier.Change{{Records: records}})
	}
	if err != nil {
		t.Fatal(err)
	}
	return len(records)
}

func TestConcurrentRenewalsOnSeveralWorkersLogInOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, server := memory.New(frontier.Options{}), &loginServer{}
		var requests sync.WaitGroup
		var renewals []func()
		for range 3 {
			pool := newPool(store, server, session.Config{})
			expired := getState(t, pool, &request.Request{Session: "member"})
			renew := func() {
				if state, err := pool.Renew(t.Context(), expired); err != nil || getToken(state) != "2" {
					t.Errorf("Renew returned error %v, or not the second login's state", err)
				}
			}
			renewals = append(renewals, renew, renew)
		}
		for _, renew := range renewals {
			requests.Go(renew)
		}
		requests.Wait()
		if count := server.loginCount.Load(); count != 2 {
			t.Errorf("%d logins, expected 2", count)
		}
	})
}

func TestFailedLoginIsNotRepeatedByRunningWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, server := memory.New(frontier.Options{}), &loginServer{err: errors.New("wrong password")}
		var workers sync.WaitGroup
		for range 3 {
			workers.Go(func() {
				err := newPool(store, server, session.Config{Size: 4, MaxAttempts: 2}).LogInAll(t.Context())
				if err == nil || !strings.Contains(err.Error(), "the login of session member failed") {
					t.Errorf("got %v, expected a login failure", err)
				}
			})
		}
		workers.Wait()
		if count := server.loginCount.Load(); count != 2 {
			t.Errorf("%d logins, expected the 2 attempts of one member on one worker", count)
		}
		server.err = nil
		if err := newPool(store, server, session.Config{}).LogInAll(t.Context()); err != nil {
			t.Errorf("a worker that starts later: %v", err)
		}
	})
}

func TestMembersAreAssignedRoundRobinAndKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		accounts := []jsonv.Value{jsonv.String("first"), jsonv.String("second")}
		pool := newPool(memory.New(frontier.Options{}), &loginServer{}, session.Config{Accounts: accounts})
		var actual []string
		for _, member := range []int64{0, 0, 0, 1} {
			actual = append(
				actual, *getState(t, pool, &request.Request{Session: "member", SessionMember: member}).Account.Text(),
			)
		}
		if expected := []string{"first", "second", "first", "first"}; !slices.Equal(actual, expected) {
			t.Errorf("got %v, expected %v", actual, expected)
		}
	})
}

func TestCookiesAreStoredOnlyWhenChangedAndOnlyForTheirJar(t *testing.T) {
	store := memory.New(frontier.Options{})
	pool := newPool(store, nil, session.Config{})
	state := getState(t, pool, &request.Request{JarName: "branch"})
	pool.MarkUsed(state)
	if count := commitChanges(t, pool, store, false); count != 0 {
		t.Errorf("%d records for an unchanged jar, expected 0", count)
	}
	state.Jar.Put(cookies.Cookie{Name: "town", Value: "a", Domain: "shop.test", Path: "/"})
	pool.MarkUsed(state)
	commitChanges(t, pool, store, false)

	resumed := newPool(store, nil, session.Config{})
	for jarName, expected := range map[string]int{"branch": 1, "": 0} {
		if actual := len(getState(t, resumed, &request.Request{JarName: jarName}).Jar.All()); actual != expected {
			t.Errorf("the jar %q has %d cookies, expected %d", jarName, actual, expected)
		}
	}
}

func TestLargeStateIsSavedAtALimitedRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := memory.New(frontier.Options{})
		pool := newPool(store, nil, session.Config{})
		state := getState(t, pool, &request.Request{})
		for index, step := range []struct {
			delay    time.Duration
			isFinal  bool
			expected int
		}{{0, false, 1}, {0, false, 0}, {time.Second, false, 1}, {0, true, 1}} {
			time.Sleep(step.delay)
			state.Keep([]jsonv.Member{{Name: "large", Value: jsonv.String(strings.Repeat("x", 100_000))}})
			pool.MarkUsed(state)
			if actual := commitChanges(t, pool, store, step.isFinal); actual != step.expected {
				t.Errorf("step %d: %d records, expected %d", index, actual, step.expected)
			}
		}
	})
}
