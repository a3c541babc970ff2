// Package session holds a crawl's cookie jars and the values that its pages `keep`. Each member of
// a session logs in once, however many requests and workers find it expired at the same time.
package session

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/secret"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// Config is an entry of the spec's sessions.
type Config struct {
	At, Name    string
	HasLogin    bool
	MaxAttempts int64         // of a login
	Size        int64         // the number of members, unless there are Accounts
	Accounts    []jsonv.Value // one for each member
}

func (c *Config) memberCount() int64 {
	if len(c.Accounts) > 0 {
		return int64(len(c.Accounts))
	}
	return max(c.Size, 1)
}

// Options are the dependencies of a Pool.
type Options struct {
	Configs  []Config
	Frontier frontier.Frontier
	// IsPersistent stores the states in the frontier.
	IsPersistent bool
	// IsShared reloads a state that another worker may have changed.
	IsShared bool
	// Secrets, which may be nil, are concealed in the stored states.
	Secrets *secret.Vault
	// LogIn runs one login into a new state, while the frontier's lock is held.
	LogIn func(ctx context.Context, state *State, lock frontier.LeaseID) error
}

// Pool holds the members of every session of a crawl. It is safe for concurrent use.
type Pool struct {
	options Options

	mu          sync.Mutex
	members     map[memberKey]*Member
	assignCount map[string]int64    // by session name, for round-robin assignment
	usedStates  map[*State]struct{} // since they were last saved
}

type memberKey struct {
	session string
	number  int64
	jar     string
}

// Member is a member of a named session, a private jar, or the jar of requests with no session.
type Member struct {
	Config  *Config // nil unless the session is a named one
	Number  int64   // from 1
	Account jsonv.Value
	// ID is unique among members, and empty for requests with no session.
	ID string

	recordName string
	lock       *semaphore.Weighted // held to load or to log in; guards the fields below
	state      *State
	loadTime   time.Time
	loginErr   error // once set, the login is not tried again
	// initialFailureCount is the number of failed logins on all workers when this one first checked.
	initialFailureCount *int64
}

// NewPool returns a pool in which no member has logged in.
func NewPool(options Options) *Pool {
	return &Pool{
		options:     options,
		members:     map[memberKey]*Member{},
		assignCount: map[string]int64{},
		usedStates:  map[*State]struct{}{},
	}
}

// GetState returns the state to send req with, loaded no earlier than notBefore and logged in. A
// request that names a session and no member is assigned one. If GetState has to wait for another
// request's login, it first calls onWait.
func (p *Pool) GetState(ctx context.Context, req *request.Request, notBefore time.Time, onWait func()) (*State, error) {
	member := p.assignMember(req)
	if !member.lock.TryAcquire(1) {
		if member.Config != nil {
			onWait()
		}
		if err := member.lock.Acquire(ctx, 1); err != nil {
			return nil, err
		}
	}
	defer member.lock.Release(1)
	if p.options.IsPersistent && member.loadTime.IsZero() || p.options.IsShared && member.loadTime.Before(notBefore) {
		if err := p.loadState(ctx, member); err != nil {
			return nil, err
		}
	}
	if !member.HasLogin() {
		return member.state, nil
	}
	return p.ensureLoginAfter(ctx, member, 0)
}

// HasLogin reports whether the member's session can log in.
func (m *Member) HasLogin() bool { return m.Config != nil && m.Config.HasLogin }

func (p *Pool) assignMember(req *request.Request) *Member {
	p.mu.Lock()
	defer p.mu.Unlock()
	var config *Config
	if index := slices.IndexFunc(p.options.Configs, func(c Config) bool { return c.Name == req.Session }); index >= 0 {
		config = &p.options.Configs[index]
		if req.SessionMember < 1 || req.SessionMember > config.memberCount() {
			req.SessionMember = p.assignCount[config.Name]%config.memberCount() + 1
			p.assignCount[config.Name]++
		}
	}
	key := memberKey{req.Session, req.SessionMember, req.JarName}
	member := p.members[key]
	if member == nil {
		member = newMember(config, key)
		p.members[key] = member
	}
	return member
}

func newMember(config *Config, key memberKey) *Member {
	member := &Member{
		Config:     config,
		Number:     key.number,
		recordName: fmt.Sprintf("session/%s/%d/%s", key.session, key.number, key.jar),
		lock:       semaphore.NewWeighted(1),
	}
	if key != (memberKey{}) {
		member.ID = member.recordName
	}
	if config != nil && len(config.Accounts) > 0 {
		member.Account = config.Accounts[key.number-1]
	}
	member.state = newState(member, 0)
	return member
}
