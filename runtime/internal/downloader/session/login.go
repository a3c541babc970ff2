package session

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/wait"
)

// loginPollInterval is how often a worker checks whether another has finished logging in.
const loginPollInterval = 100 * time.Millisecond

// LogInAll logs in each member that has not logged in. It is sequential, so that a wrong password
// is tried once.
func (p *Pool) LogInAll(ctx context.Context) error {
	for _, config := range p.options.Configs {
		for index := range config.memberCount() {
			req := &request.Request{Session: config.Name, SessionMember: index + 1}
			if _, err := p.GetState(ctx, req, time.Now(), func() {}); err != nil {
				return err
			}
		}
	}
	return nil
}

// Renew returns the state that replaces an expired one. It logs in unless another request already did.
func (p *Pool) Renew(ctx context.Context, expired *State) (*State, error) {
	if err := expired.lock.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer expired.lock.Release(1)
	return p.ensureLoginAfter(ctx, expired.Member, expired.generation)
}

// ensureLoginAfter returns a state that is newer than generation. It requires member.lock.
func (p *Pool) ensureLoginAfter(ctx context.Context, member *Member, generation int64) (*State, error) {
	for member.state.generation <= generation {
		if member.loginErr != nil {
			return nil, member.loginErr
		}
		lock, err := p.options.Frontier.TryLock(ctx, member.recordName)
		if err != nil {
			return nil, err
		}
		if err := cmp.Or(p.loadState(ctx, member), p.loadLoginFailure(ctx, member)); err != nil {
			return nil, err
		}
		if lock != 0 {
			err = p.logInAndUnlock(ctx, member, generation, lock)
		} else if member.state.generation <= generation {
			err = wait.Sleep(ctx, loginPollInterval)
		}
		if err != nil {
			return nil, err
		}
	}
	return member.state, nil
}

// logInAndUnlock commits the new state, or the failure, together with the release of lock.
func (p *Pool) logInAndUnlock(ctx context.Context, member *Member, generation int64, lock frontier.LeaseID) error {
	unlock := frontier.Change{Lease: lock}
	if member.state.generation <= generation && member.loginErr == nil {
		state, err := p.logInWithRetries(ctx, member, generation+1, lock)
		if err == nil {
			record, err := state.encodeRecord(p.options.Secrets)
			if err != nil {
				return err
			}
			member.state = state
			unlock.Records = []frontier.Record{record}
		} else {
			member.loginErr = fmt.Errorf(
				"%s: the login of session %s failed: %w", member.Config.At, member.Config.Name, err,
			)
			if p.options.IsShared && ctx.Err() == nil {
				failureCount := *member.initialFailureCount + 1
				unlock.Records = []frontier.Record{
					{Name: member.failureRecordName(), Value: []byte{1}, Version: failureCount},
				}
			}
		}
	}
	_, err := p.options.Frontier.Commit(ctx, []frontier.Change{unlock})
	return cmp.Or(member.loginErr, err)
}

func (p *Pool) logInWithRetries(
	ctx context.Context, member *Member, generation int64, lock frontier.LeaseID,
) (*State, error) {
	for attempt := int64(1); ; attempt++ {
		state := newState(member, generation)
		err := p.options.LogIn(ctx, state, lock)
		if err == nil || attempt >= member.Config.MaxAttempts || ctx.Err() != nil {
			return state, err
		}
	}
}

func (m *Member) failureRecordName() string { return "failed/" + m.recordName }

// loadLoginFailure adopts a login failure that another worker had since this one started, so that a
// wrong password is not tried once for each worker. A worker that starts later may have the right one.
func (p *Pool) loadLoginFailure(ctx context.Context, member *Member) error {
	if !p.options.IsShared {
		return nil
	}
	record, err := p.options.Frontier.GetRecord(ctx, member.failureRecordName())
	if member.initialFailureCount == nil {
		member.initialFailureCount = &record.Version
	}
	if record.Version > *member.initialFailureCount {
		member.loginErr = fmt.Errorf("%s: the login of session %s failed on another worker; see its log for the cause",
			member.Config.At, member.Config.Name)
	}
	return err
}
