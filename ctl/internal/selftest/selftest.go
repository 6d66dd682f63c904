// SPDX-License-Identifier: GPL-2.0

// Package selftest shows, on a live host, that the module admits, lists, refuses, steers, ends and cuts a
// connection through a port. All that it makes belongs to the module's socket, and goes with it.
package selftest

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"ibcm/ctl/ibcm"
)

// Module is the part of ibcm.Client that a test uses.
type Module interface {
	StartLoop(ibcm.Device, ibcm.Verdict) error
	Loop(ibcm.Device) (ibcm.Loop, error)
	Conns(ibcm.Selection) ([]ibcm.Conn, error)
	End(ibcm.Selection) (int, error)
}

// Outcome is how a step went.
type Outcome string

// The outcomes.
const (
	OK   Outcome = "ok"
	Fail Outcome = "fail"
	Skip Outcome = "skip"
)

// Result is one step on one port.
type Result struct {
	Step    string
	Outcome Outcome
	Detail  string
}

// Test is the test of one port.
type Test struct {
	Module   Module
	Port     ibcm.Device
	Patience time.Duration // for each thing that it waits for

	loop ibcm.Loop // as it was last seen
}

// unreachable is the error of a port that cannot reach itself.
type unreachable struct{ error }

const rejectConsumer = 28

var steps = []struct {
	name string
	run  func(*Test, context.Context) (string, error)
}{
	{"connect", (*Test).connect}, {"list", (*Test).list}, {"refuse", (*Test).refuse}, {"steer", (*Test).steer},
	{"end", (*Test).end},
	{"cut", (*Test).cut},
}

// All gives every step the same result, for a port that cannot be tested.
func All(outcome Outcome, detail string) (results []Result) {
	for _, step := range steps {
		results = append(results, Result{step.name, outcome, detail})
	}
	return results
}

// Run takes the steps in order.
func (t *Test) Run(ctx context.Context) (results []Result) {
	for _, step := range steps {
		detail, err := step.run(t, ctx)
		switch {
		case err == nil:
			results = append(results, Result{step.name, OK, detail})
		case results == nil && errors.As(err, new(unreachable)):
			return All(Skip, err.Error())
		default:
			results = append(results, Result{step.name, Fail, err.Error()})
		}
	}
	return results
}

// await asks until done is true or the patience runs out, and says which it was.
func (t *Test) await(ctx context.Context, done func() (bool, error)) (bool, error) {
	for deadline := time.Now().Add(t.Patience); ; {
		if is, err := done(); is || err != nil || time.Now().After(deadline) {
			return is, err
		}
		select {
		case <-ctx.Done():
			return false, errors.New("interrupted")
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func (t *Test) awaitLoop(ctx context.Context, done func(ibcm.Loop) bool) (bool, error) {
	return t.await(ctx, func() (_ bool, err error) {
		t.loop, err = t.Module.Loop(t.Port)
		return done(t.loop), err
	})
}

func (t *Test) ends() string {
	client := t.loop.Client.String()
	if t.loop.Client == ibcm.LoopRejected {
		client += fmt.Sprintf(" with reason %d", t.loop.Reason)
	}
	return fmt.Sprintf("the client is %s and the server is %s", client, t.loop.Server)
}

// ask starts a connection, and waits until it has carried data or has come to nothing.
func (t *Test) ask(ctx context.Context, verdict ibcm.Verdict) error {
	t.loop = ibcm.Loop{}
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	if err := t.Module.StartLoop(t.Port, verdict); errors.Is(err, syscall.EHOSTUNREACH) {
		return unreachable{err}
	} else if err != nil {
		return err
	}
	_, err := t.awaitLoop(ctx, func(l ibcm.Loop) bool {
		return l.Data != ibcm.LoopDataWaiting || l.Client > ibcm.LoopEstablished || l.Server > ibcm.LoopEstablished
	})
	if err == nil && !t.loop.Arrived && t.loop.Client == ibcm.LoopWaiting && t.loop.Server == ibcm.LoopIdle {
		return unreachable{fmt.Errorf("the port's request to itself did not come back within %v", t.Patience)}
	}
	return err
}

func (t *Test) establish(ctx context.Context, verdict ibcm.Verdict) error {
	switch err := t.ask(ctx, verdict); {
	case err != nil:
		return err
	case t.loop.Client != ibcm.LoopEstablished || t.loop.Server != ibcm.LoopEstablished:
		return fmt.Errorf("no connection: %s", t.ends())
	case !t.loop.Arrived:
		return errors.New("the request reached its listener without passing the hook")
	case t.loop.Data == ibcm.LoopDataFailed || t.loop.Data == ibcm.LoopDataWaiting:
		return errors.New("both ends are established, but a write did not complete")
	}
	return nil
}

func (t *Test) connect(ctx context.Context) (string, error) {
	err := t.establish(ctx, ibcm.Accept)
	if t.loop.Data == ibcm.LoopDataUnsupported {
		return "both ends are established; this adapter carries no data", err
	}
	return "both ends are established, and a write completes", err
}

func (t *Test) selection() ibcm.Selection {
	return ibcm.Selection{Service: &ibcm.Service{First: t.loop.Service, Last: t.loop.Service}}
}

func (t *Test) list(context.Context) (string, error) {
	if t.loop.Server != ibcm.LoopEstablished {
		return "", errors.New("there is no connection to list")
	}
	conns, err := t.Module.Conns(t.selection())
	established := map[bool]int{}
	for _, conn := range conns {
		if conn.State == ibcm.ConnEstablished && conn.Device == t.Port {
			established[conn.Initiated]++
		}
	}
	if err == nil && (established[true] != 1 || established[false] != 1) {
		err = fmt.Errorf("the table has %d of the 2 ends as established", established[true]+established[false])
	}
	return "both ends are in the table", err
}

func (t *Test) refuse(ctx context.Context) (string, error) {
	err := t.ask(ctx, ibcm.Reject)
	if err == nil &&
		(t.loop.Client != ibcm.LoopRejected || t.loop.Reason != rejectConsumer || t.loop.Server != ibcm.LoopIdle) {
		err = fmt.Errorf("no refusal: %s", t.ends())
	}
	return "the client is rejected, and the listener is not asked", err
}

func (t *Test) steer(ctx context.Context) (string, error) {
	return "the request reaches the listener of another service ID", t.establish(ctx, ibcm.Steer)
}

func (t *Test) end(ctx context.Context) (string, error) {
	if err := t.establish(ctx, ibcm.Accept); err != nil {
		return "", err
	}
	count, err := t.Module.End(t.selection())
	if err != nil {
		return "", err
	} else if count == 0 {
		return "", errors.New("the module does not know the connection, and cannot end it")
	}
	told, err := t.awaitLoop(ctx,
		func(l ibcm.Loop) bool { return l.Client == ibcm.LoopDisconnected && l.Server == l.Client })
	if err != nil {
		return "", err
	} else if !told {
		return "", fmt.Errorf("not ended: %s", t.ends())
	}
	gone, err := t.await(ctx, func() (bool, error) {
		conns, err := t.Module.Conns(t.selection())
		return len(conns) == 0, err
	})
	if err == nil && !gone {
		err = errors.New("both ends are disconnected, but the table still lists the connection")
	}
	return "both ends are disconnected, and have left the table", err
}

// cut relies on the test's two ends being as stubborn as some targets: they answer a disconnect, and keep their queue
// pairs.
func (t *Test) cut(ctx context.Context) (string, error) {
	err := t.establish(ctx, ibcm.Accept)
	if err == nil && t.loop.Stopped {
		err = errors.New("the queue pairs have stopped by themselves")
	}
	if err == nil {
		_, err = t.Module.End(t.selection())
	}
	if err == nil {
		t.loop, err = t.Module.Loop(t.Port)
	}
	if err == nil && !t.loop.Stopped {
		err = errors.New("the driver does not report both queue pairs as stopped")
	}
	return "both queue pairs stop at once, without their owner's help", err
}
