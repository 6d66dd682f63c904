// SPDX-License-Identifier: GPL-2.0

package apply

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/bans"
	"ibcm/ctl/internal/conns"
	"ibcm/ctl/internal/fake"
	"ibcm/ctl/internal/uapi"
)

func setUp(t *testing.T) (*fake.Machine, Applier) {
	m := fake.NewMachine(t)
	table := conns.Table{Module: m.Seen, Host: m.Host, Log: m.Log}
	keeper := bans.Keeper{Module: m.Seen, Log: m.Log, Conns: table, StateDir: m.Dir}
	return m, Applier{Module: m.Seen, Log: m.Log, Conns: table, Bans: keeper, StateDir: m.Dir}
}

// withListen is a file that has one listen, for every service.
func withListen(t *testing.T, name, action string) *config.File {
	text := fmt.Sprintf("listen = [{ name = %q, service = 'any', action = %q }]", name, action)
	file, err := config.Read(name, strings.NewReader(text))
	fake.Expect(t, err, "")
	return file
}

func lastGood(t *testing.T, a Applier) string {
	file, err := a.LastGood()
	fake.Expect(t, err, "")
	return file.Listens[0].Name
}

func TestASecondApplyAndADryRunChangeNothing(t *testing.T) {
	m, a := setUp(t)
	first, err := a.File(withListen(t, "one", "reject"), Options{})
	fake.Expect(t, err, "")
	second, _ := a.File(withListen(t, "one", "reject"), Options{})
	dry, _ := a.File(withListen(t, "two", "reject"), Options{DryRun: true})
	fake.Is(t, []any{first.Changed, second.Changed, len(dry.Changes)}, "[true false 2]")
	fake.Is(t, []any{m.Generation, m.Listens(), lastGood(t, a)}, "[2 [one] one]")
}

func TestOnlyForceOpensAFilteredHost(t *testing.T) {
	m, a := setUp(t)
	a.File(withListen(t, "closed", "reject"), Options{})
	_, err := a.File(withListen(t, "open", "accept"), Options{})
	fake.Expect(t, err, "give --force")
	fake.Is(t, m.Listens(), "[closed]")
	a.File(withListen(t, "open", "accept"), Options{Force: true})
	fake.Is(t, m.Listens(), "[open]")
}

func TestOnlyAConfirmedFileBecomesTheLastGood(t *testing.T) {
	m, a := setUp(t)
	a.File(withListen(t, "old", "reject"), Options{})
	a.File(withListen(t, "new", "reject"), Options{ConfirmWithin: time.Minute})
	a.Rollback()
	fake.Is(t, []any{m.Listens(), lastGood(t, a)}, "[[old] old]")
	a.File(withListen(t, "new", "reject"), Options{ConfirmWithin: time.Minute})
	m.Look(t)
	a.Confirm()
	fake.Is(t, []any{m.Listens(), lastGood(t, a)}, "[[new] new]")
}

func TestAnotherWriterMakesApplyLookAgain(t *testing.T) {
	for generation, want := range map[ibcm.Generation]string{0: "", 1: "generation 2 is running"} {
		m, a := setUp(t)
		m.Before = func(cmd uint8) {
			if cmd == uapi.CmdConfigCommit {
				m.Generation, m.Before = m.Generation+1, nil
			}
		}
		_, err := a.File(withListen(t, "one", "reject"), Options{IfGeneration: generation})
		fake.Expect(t, err, want)
		fake.Is(t, len(m.Listens()) == 1, fmt.Sprint(want == ""))
	}
}

func TestRefusedHostsAreNamedAndOnlyEvictEndsThem(t *testing.T) {
	m, a := setUp(t)
	m.Conns = []*fake.Conn{{Peer: "192.0.2.1", Refused: true}, {Peer: "192.0.2.2"}}
	result, _ := a.File(withListen(t, "one", "reject"), Options{})
	fake.Is(t, []any{len(result.Refused), m.Conns[0].Ended}, "[1 false]")
	result, _ = a.File(withListen(t, "one", "reject"), Options{Evict: true})
	fake.Is(t, []any{result.Changed, m.Conns[0].Ended, m.Conns[1].Ended}, "[true true false]")
}
