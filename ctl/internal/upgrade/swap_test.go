// SPDX-License-Identifier: GPL-2.0

package upgrade

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	release "ibcm"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/fake"
)

// These tests stop short of loading or unloading anything. The selftests do that, in a guest.

func setUp(t *testing.T) (*fake.Machine, *swap) {
	m := fake.NewMachine(t)
	m.Host.ModuleField = func(string, string) string { return release.Version() }
	return m, &swap{Swapper: Swapper{Module: m.Seen, Log: m.Log, Host: m.Host, SwapDir: m.Dir}}
}

func commit(t *testing.T, s *swap, name string, within time.Duration) {
	stage, err := s.stage(fmt.Sprintf("listen = [{ name = %q, service = 'any', action = 'reject' }]", name))
	fake.Expect(t, err, "")
	fake.Expect(t, stage.Commit(0, within), "")
}

// handOver takes a snapshot, and fills a new module from its file, as the run after an interrupted one would.
func handOver(t *testing.T, m *fake.Machine, s *swap) {
	fake.Expect(t, s.takeSnapshot(), "")
	m.Load(t, true)
	next := &swap{Swapper: s.Swapper}
	fake.Expect(t, errors.Join(next.readSnapshot(), next.takeSnapshot(), next.fill()), "")
}

func TestTheNewModuleGetsRulesBansAndConnections(t *testing.T) {
	m, s := setUp(t)
	commit(t, s, "closed", 0)
	s.Client.Ban(ibcm.Ban{Hosts: fake.Hosts("192.0.2.1")[0], Reason: "why", Left: time.Hour})
	m.Conns = slices.Repeat([]*fake.Conn{{Peer: "192.0.2.2"}}, 100)
	handOver(t, m, s)
	bans, _ := s.Client.Bans()
	fake.Is(t, []any{m.Listens(), m.Closed, m.Paused, m.Inherited}, "[[closed] false true 100]")
	fake.Is(t, []any{bans[0].Whom(), bans[0].Reason, bans[0].Left.Round(time.Minute)}, "[192.0.2.1 why 1h0m0s]")
}

func TestTheWayBackSurvivesASwap(t *testing.T) {
	m, s := setUp(t)
	commit(t, s, "old", 0)
	commit(t, s, "new", time.Minute)
	handOver(t, m, s)
	fake.Is(t, []any{m.Listens(), m.Unconfirmed}, "[[new] true]")
	fake.Expect(t, s.Client.Rollback(), "")
	fake.Is(t, m.Listens(), "[old]")
}

func TestAClosedHostStaysClosed(t *testing.T) {
	m, s := setUp(t)
	m.Load(t, true)
	handOver(t, m, s)
	fake.Is(t, m.Closed, "true")
}

func TestNothingChangesWhileASnapshotExists(t *testing.T) {
	_, s := setUp(t)
	lock, err := s.Exclude(false)
	fake.Expect(t, errors.Join(err, lock.Close(), s.takeSnapshot()), "")
	_, err = s.Exclude(false)
	fake.Expect(t, err, "a swap has not finished")
}
