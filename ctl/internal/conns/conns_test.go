// SPDX-License-Identifier: GPL-2.0

package conns

import (
	"syscall"
	"testing"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/fake"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/uapi"
)

func setUp(t *testing.T, conns ...*fake.Conn) (*fake.Machine, Table) {
	m := fake.NewMachine(t)
	m.Conns = conns
	return m, Table{Module: m.Seen, Host: m.Host, Log: m.Log}
}

func from(host string) ibcm.Selection { return ibcm.Selection{From: &fake.Hosts(host)[0]} }

func TestAConnectionInTwoSelectionsIsListedOnce(t *testing.T) {
	_, table := setUp(t, &fake.Conn{Peer: "192.0.2.1"}, &fake.Conn{Peer: "192.0.2.1"}, &fake.Conn{Peer: "192.0.2.2"})
	rows, err := table.List(false, from("192.0.2.1"), from("192.0.2.0/24"))
	fake.Expect(t, err, "")
	fake.Is(t, lists.Map(rows, func(r Row) any { return []any{r.Peer, r.Count} }), "[[192.0.2.1 2] [192.0.2.2 1]]")
}

func TestEndingSparesOtherHostsAndNamesASilentPeer(t *testing.T) {
	m, table := setUp(t, &fake.Conn{Peer: "192.0.2.1", PeerSilent: true}, &fake.Conn{Peer: "192.0.2.2"})
	outcome, err := table.End(from("192.0.2.1"))
	fake.Expect(t, err, "")
	fake.Is(t, []any{outcome.Ended, len(outcome.PeerSilent), m.Conns[0].Ended, m.Conns[1].Ended}, "[1 1 true false]")
}

func TestEndingFailsWhileDataMayMove(t *testing.T) {
	nvme, _ := ibcm.ParseService("nvme")
	for want, test := range map[string]struct {
		conn      fake.Conn
		selection ibcm.Selection
		refused   uint8
	}{
		"the driver did not stop":               {fake.Conn{Held: true}, from("192.0.2.1"), 0},
		"may be among those that were meant":    {fake.Conn{Unknown: true}, ibcm.Selection{Service: &nvme}, 0},
		"it is not known whether data still mo": {fake.Conn{}, from("192.0.2.1"), uapi.CmdConnGet},
	} {
		test.conn.Peer = "192.0.2.1"
		m, table := setUp(t, &test.conn)
		m.Refusals[test.refused] = syscall.ENOMEM
		_, err := table.End(test.selection)
		fake.Expect(t, err, want)
	}
}

func TestABlindModuleEvictsNobody(t *testing.T) {
	m, table := setUp(t)
	fake.Expect(t, table.CanEvict(), "")
	m.Blind = true
	m.Look(t)
	fake.Expect(t, table.CanEvict(), "nothing was changed")
}
