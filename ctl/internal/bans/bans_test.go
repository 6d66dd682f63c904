// SPDX-License-Identifier: GPL-2.0

package bans

import (
	"testing"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/conns"
	"ibcm/ctl/internal/fake"
	"ibcm/ctl/internal/lists"
)

func setUp(t *testing.T) (*fake.Machine, Keeper) {
	m := fake.NewMachine(t)
	table := conns.Table{Module: m.Seen, Host: m.Host, Log: m.Log}
	return m, Keeper{Module: m.Seen, Log: m.Log, Conns: table, StateDir: m.Dir}
}

func inForce(t *testing.T, k Keeper) []ibcm.Banned {
	bans, err := k.Client.Bans()
	fake.Expect(t, err, "")
	return lists.Map(bans, ibcm.Ban.Whom)
}

func lift(k Keeper, host string) (changed bool, err error) {
	return k.Lift([]ibcm.Banned{{Hosts: fake.Hosts(host)[0]}})
}

func TestABanEndsConnectionsAndOutlastsAReboot(t *testing.T) {
	m, k := setUp(t)
	m.Conns = []*fake.Conn{{Peer: "192.0.2.1"}, {Peer: "192.0.2.2"}}
	added, err := k.Add(fake.Hosts("192.0.2.1"), ibcm.Ban{})
	fake.Expect(t, err, "")
	fake.Is(t, []any{added.Changed, added.Ended, m.Conns[1].Ended}, "[true 1 false]")
	added, _ = k.Add(fake.Hosts("192.0.2.1"), ibcm.Ban{})
	fake.Is(t, added.Changed, "false")

	m.Load(t, true)
	_, err = k.Restore()
	fake.Expect(t, err, "")
	fake.Is(t, inForce(t, k), "[192.0.2.1]")
}

func TestALiftedBanDoesNotReturn(t *testing.T) {
	m, k := setUp(t)
	k.Add(fake.Hosts("192.0.2.1", "192.0.2.8/30"), ibcm.Ban{})
	_, err := lift(k, "192.0.2.9")
	fake.Expect(t, err, "can only be lifted whole")
	changed, err := lift(k, "192.0.2.1")
	fake.Expect(t, err, "")
	m.Load(t, true)
	k.Restore()
	fake.Is(t, []any{changed, inForce(t, k)}, "[true [192.0.2.8/30]]")
}

func TestABanThatCannotBeSavedIsInForceAndFails(t *testing.T) {
	m, k := setUp(t)
	k.StateDir = m.Write(t, "file", "") + "/folder"
	_, err := k.Add(fake.Hosts("192.0.2.1"), ibcm.Ban{})
	fake.Expect(t, err, "a reboot would end it")
	fake.Is(t, inForce(t, k), "[192.0.2.1]")
}

func TestABanThatCutsNobodyOffFails(t *testing.T) {
	m, k := setUp(t)
	_, err := k.Add(fake.Hosts("lid:7"), ibcm.Ban{})
	fake.Expect(t, err, "it cuts nobody off")
	m.Conns = []*fake.Conn{{Peer: "192.0.2.1", Held: true}}
	_, err = k.Add(fake.Hosts("192.0.2.1"), ibcm.Ban{})
	fake.Expect(t, err, "may still carry data")
}
