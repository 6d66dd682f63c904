// SPDX-License-Identifier: GPL-2.0

package bans

import (
	"errors"
	"slices"
	"testing"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/conns"
	"ibcm/ctl/internal/fake"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/names"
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
	changed, _, err = k.Lift(Lifting{Hosts: named("", host)})
	return changed, err
}

func named(name string, addresses ...string) []Host {
	return lists.Map(fake.Hosts(addresses...), func(s ibcm.Source) Host { return Host{s, name} })
}

func TestABanEndsConnectionsAndOutlastsAReboot(t *testing.T) {
	m, k := setUp(t)
	m.Conns = []*fake.Conn{{Peer: "192.0.2.1"}, {Peer: "192.0.2.2"}}
	added, err := k.Add(named("", "192.0.2.1"), ibcm.Ban{})
	fake.Expect(t, err, "")
	fake.Is(t, []any{added.Changed, added.Ended, m.Conns[1].Ended}, "[true 1 false]")
	added, _ = k.Add(named("", "192.0.2.1"), ibcm.Ban{})
	fake.Is(t, added.Changed, "false")

	m.Load(t, true)
	_, err = k.Restore()
	fake.Expect(t, err, "")
	fake.Is(t, inForce(t, k), "[192.0.2.1]")
}

func TestALiftedBanDoesNotReturn(t *testing.T) {
	m, k := setUp(t)
	k.Add(named("", "192.0.2.1", "192.0.2.8/30"), ibcm.Ban{})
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
	_, err := k.Add(named("", "192.0.2.1"), ibcm.Ban{})
	fake.Expect(t, err, "a reboot would end it")
	fake.Is(t, inForce(t, k), "[192.0.2.1]")
}

func TestABanThatCutsNobodyOffFails(t *testing.T) {
	m, k := setUp(t)
	_, err := k.Add(named("", "lid:7"), ibcm.Ban{})
	fake.Expect(t, err, "it cuts nobody off")
	m.Conns = []*fake.Conn{{Peer: "192.0.2.1", Held: true}}
	_, err = k.Add(named("", "192.0.2.1"), ibcm.Ban{})
	fake.Expect(t, err, "may still carry data")
}

func TestAHostIsFreeWhenItsLastBanGoes(t *testing.T) {
	m, k := setUp(t)
	k.Add(named("", "192.0.2.1"), ibcm.Ban{Reason: "keep out"})
	k.Add(named("", "192.0.2.1"), ibcm.Ban{Owner: "fence"})
	m.Load(t, true)
	k.Restore()
	_, still, err := k.Lift(Lifting{Hosts: named("", "192.0.2.1")})
	fake.Expect(t, err, "")
	fake.Expect(t, errors.Join(still...), "by the ban of 192.0.2.1 (owner fence)")
	off, _ := k.IsCutOff(named("", "192.0.2.1"))
	_, still, _ = k.Lift(Lifting{Hosts: named("", "192.0.2.1"), Owner: "fence"})
	fake.Is(t, []any{off, still, inForce(t, k)}, "[true [] []]")
}

func TestANameIsLiftedAsItWasBanned(t *testing.T) {
	m, k := setUp(t)
	k.Add(named("Node7", "192.0.2.7", "2001:db8::7"), ibcm.Ban{})
	k.Add(named("node8", "192.0.2.8"), ibcm.Ban{})
	m.Load(t, true)
	k.Restore()
	gone := map[string]error{"NODE7": names.ErrUnknown}
	_, _, err := k.Lift(Lifting{Names: gone})
	fake.Expect(t, err, "")
	fake.Is(t, inForce(t, k), "[192.0.2.8]")
	_, _, err = k.Lift(Lifting{Names: gone})
	fake.Expect(t, err, "no host has the name")
}

func TestABanOfAHostThatWasNeverSeenSaysSo(t *testing.T) {
	m, k := setUp(t)
	m.Conns = []*fake.Conn{{Peer: "192.0.2.12", Held: true}}
	k.Add(slices.Concat(named("node12", "192.0.2.12", "192.0.2.112"), named("", "192.0.21.2")), ibcm.Ban{})
	fake.Is(t, m.Log.Warnings,
		"[never seen here since the module was loaded, so check for a typing mistake: 192.0.21.2]")
}

func TestEachNameMustBeCutOff(t *testing.T) {
	m, k := setUp(t)
	m.Write(t, "hosts", "192.0.2.7 both\n0x0002c90300000070 both\n")
	fake.Expect(t, k.Check(named("both", "192.0.2.7", "guid:0x0002c90300000070"), 0), "")
	fake.Is(t, m.Log.Warnings, "[]")
	fake.Expect(t, k.Check(append(named("a", "192.0.2.7"), named("b", "guid:0x20")...), 0), "no address of b can match")
}
