// SPDX-License-Identifier: GPL-2.0

package nodes

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"testing"
	"testing/fstest"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/bans"
	"ibcm/ctl/internal/conns"
	"ibcm/ctl/internal/fake"
	"ibcm/ctl/internal/lists"
)

func setUp(t *testing.T) (*fake.Machine, Fence) {
	m := fake.NewMachine(t)
	m.Root["proc/net/tcp"] = &fstest.MapFile{}
	table := conns.Table{Module: m.Seen, Host: m.Host, Log: m.Log}
	keeper := bans.Keeper{Module: m.Seen, Log: m.Log, Conns: table, StateDir: m.Dir}
	return m, Fence{Module: m.Seen, Host: m.Host, Conns: table, Bans: keeper}
}

func register(f Fence, name string, addresses ...string) error {
	_, err := f.Register(name, Node{fake.Hosts(addresses...), []netip.Addr{netip.MustParseAddr("198.51.100.77")}})
	return err
}

func off(t *testing.T, f Fence, name string) (Victim, error) {
	victim, err := f.Find(name, nil)
	fake.Expect(t, err, "")
	_, err = f.Off(victim)
	return victim, err
}

func TestOffBansAllThatIsRegisteredOrNamed(t *testing.T) {
	m, f := setUp(t)
	m.Write(t, "hosts", "192.0.2.107 node7")
	_, err := f.Find("node8", nil)
	fake.Expect(t, err, "not known on this target")
	fake.Expect(t, errors.Join(register(f, "node7", "192.0.2.7", "192.0.2.17"), register(f, "node7", "192.0.2.7")), "")
	victim, err := off(t, f, "node7")
	fake.Expect(t, err, "")
	inForce, _ := f.Client.Bans()
	fake.Is(t, lists.Map(inForce, func(b ibcm.Ban) string { return b.Hosts.String() + " " + b.Owner }),
		"[192.0.2.7 fence 192.0.2.17 fence 192.0.2.107 fence]")

	f.Bans.Add(victim.Hosts[:1], ibcm.Ban{Reason: "keep out"})
	_, err = f.On(victim)
	fake.Expect(t, err, "192.0.2.7 is still refused")
	inForce, _ = f.Client.Bans()
	isOff, _ := f.IsOff(victim)
	fake.Is(t, []any{len(inForce), inForce[0].Reason, isOff}, "[1 keep out false]")
}

func TestARegistrationTakesNothingOver(t *testing.T) {
	m, f := setUp(t)
	m.Write(t, "hosts", "192.0.2.107 node7")
	fake.Expect(t, register(f, "node7", "192.0.2.7"), "")
	fake.Expect(t, register(f, "node7", "192.0.2.8"), "the name node7 belongs to")
	fake.Expect(t, register(f, "node8", "192.0.2.8", "192.0.2.7"), "belongs to the node node7")
	fake.Expect(t, register(f, "node8", "192.0.2.107"), "give to the node node7")
	fake.Expect(t, register(f, "node8", "guid:0x20"), "could not be fenced")
	f.Forget("node7")
	fake.Expect(t, register(f, "node7", "192.0.2.8"), "")
}

func TestANodeWithATCPConnectionIsNotOff(t *testing.T) {
	hex := func(address string, port int) string {
		return fmt.Sprintf("%08X:%04X", binary.NativeEndian.Uint32(netip.MustParseAddr(address).AsSlice()), port)
	}
	for _, test := range []struct {
		peer  string
		port  int
		state string
		want  string
	}{
		{"192.0.2.7", 2049, "01", "NFS from 192.0.2.7:700"},
		{"198.51.100.77", 3260, "01", "iSCSI from 198.51.100.77:700"},
		{"192.0.2.7", 2049, "06", ""},
		{"192.0.2.7", 22, "01", ""},
		{"192.0.2.8", 2049, "01", ""},
	} {
		m, f := setUp(t)
		m.Root["proc/net/tcp"].Data = fmt.Appendln(nil, "0:", hex("192.0.2.1", test.port), hex(test.peer, 700),
			test.state)
		register(f, "node7", "192.0.2.7")
		victim, err := off(t, f, "node7")
		fake.Expect(t, err, test.want)
		isOff, err := f.IsOff(victim)
		fake.Expect(t, err, test.want)
		fake.Is(t, isOff, fmt.Sprint(test.want == ""))
	}
}
