// SPDX-License-Identifier: GPL-2.0

// Package fake stands in for the module and its host, in the tests of the packages that change them.
package fake

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/mdlayher/genetlink"
	"github.com/mdlayher/genetlink/genltest"
	"github.com/mdlayher/netlink"
	"github.com/mdlayher/netlink/nltest"

	release "ibcm"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/uapi"
)

// Conn is a connection of the fake module, to the NVMe service.
type Conn struct {
	Peer       string
	Refused    bool // by every configuration that has a listen
	Held       bool // its queue pair cannot be stopped
	Unknown    bool // so is its service
	PeerSilent bool
	Ended      bool
}

// Module has one RoCE port. It keeps listens, groups and bans as the bytes that it was sent, and matches nothing.
type Module struct {
	Generation          uint32
	Closed, Unconfirmed bool
	Paused, Blind       bool
	Conns               []*Conn
	Inherited           int                     // how many connections a swap has handed over
	Refusals            map[uint8]syscall.Errno // for commands that are to fail
	Before              func(cmd uint8)         // is called before each command

	id                        uint32
	running, staged, fallback []netlink.Attribute
	bans                      []attributes
	banSerial                 uint32
}

var loads atomic.Uint32

type attributes map[uint16][]byte

func parse(data []byte) attributes {
	list, _ := netlink.UnmarshalAttributes(data)
	found := attributes{}
	for _, a := range list {
		found[a.Type&^netlink.Nested] = append([]byte{}, a.Data...)
	}
	return found
}

func (found attributes) bytes() []byte {
	var list []netlink.Attribute
	for kind, data := range found {
		if data != nil {
			list = append(list, netlink.Attribute{Type: kind, Data: data})
		}
	}
	return nltest.MustMarshalAttributes(list)
}

func u32[T int | uint32](n T) []byte { return binary.NativeEndian.AppendUint32(nil, uint32(n)) }
func u64(n uint64) []byte            { return binary.NativeEndian.AppendUint64(nil, n) }

// only leaves an attribute out unless its condition holds. A flag has no data.
func only(condition bool, data ...byte) []byte {
	if !condition {
		return nil
	}
	return append([]byte{}, data...)
}

func (m *Module) section(kind uint16) (replies [][]byte) {
	for _, a := range m.running {
		if a.Type&^netlink.Nested == kind {
			replies = append(replies, a.Data)
		}
	}
	return replies
}

// Listens gives the names of the running listens.
func (m *Module) Listens() []string {
	return lists.Map(m.section(uapi.AConfigListen), func(listen []byte) string {
		return strings.TrimRight(string(parse(listen)[uapi.AListenName]), "\x00")
	})
}

func (m *Module) status() attributes {
	return attributes{
		uapi.AStatusVersion:    []byte(release.Version() + "\x00"),
		uapi.AStatusGeneration: u32(m.Generation),
		uapi.AStatusListens:    u32(len(m.Listens())),
		uapi.AStatusBans:       u32(len(m.bans)),
		uapi.AStatusBanSerial:  u32(m.banSerial),
		uapi.AStatusClosed:     only(m.Closed),
		uapi.AStatusPaused:     only(m.Paused),
		uapi.AStatusTracking:   only(!m.Blind),
		uapi.AStatusConfirmMs:  only(m.Unconfirmed, u32(60_000)...),
	}
}

func (m *Module) commit(request attributes) error {
	if expected := request[uapi.AConfigGeneration]; expected != nil && !bytes.Equal(expected, u32(m.Generation)) {
		return syscall.ESTALE
	}
	m.fallback, m.running = m.running, m.staged
	m.Generation, m.Closed, m.Unconfirmed = m.Generation+1, false, request[uapi.AConfigConfirmMs] != nil
	return nil
}

func (m *Module) settle(keep bool) error {
	if !m.Unconfirmed {
		return syscall.ENOENT
	}
	if m.Generation, m.Unconfirmed = m.Generation+1, false; !keep {
		m.running = m.fallback
	}
	return nil
}

func (m *Module) changeBans(request []byte, add bool) {
	nests, _ := netlink.UnmarshalAttributes(request)
	for _, nest := range nests {
		ban := parse(nest.Data)
		m.bans = slices.DeleteFunc(m.bans, func(old attributes) bool {
			return !slices.ContainsFunc(banKey, func(kind uint16) bool { return !bytes.Equal(old[kind], ban[kind]) })
		})
		if delete(ban, uapi.ABanForce); add {
			m.bans = append(m.bans, ban)
		}
		m.banSerial++
	}
}

var banKey = []uint16{uapi.ABanMember, uapi.ABanVia, uapi.ABanOwner}

func (c *Conn) address() []byte { return new(netip.MustParseAddr(c.Peer).As16())[:] }

func (c *Conn) isIn(member []byte) bool {
	return member[0] == uapi.MemberKindAddress &&
		bytes.Compare(member[1:17], c.address()) <= 0 && bytes.Compare(c.address(), member[17:]) <= 0
}

func (m *Module) selects(s attributes, c *Conn) bool {
	has := func(kind uint16) bool { return s[kind] != nil }
	banned := slices.ContainsFunc(m.bans, func(ban attributes) bool { return c.isIn(ban[uapi.ABanMember]) })
	unsure := c.Unknown && (has(uapi.ASelectionServiceFirst) || has(uapi.ASelectionRefused))
	switch {
	case has(uapi.ASelectionFrom) && !c.isIn(s[uapi.ASelectionFrom]), has(uapi.ASelectionBanned) && !banned,
		has(uapi.ASelectionVerbs), unsure != has(uapi.ASelectionUnsure),
		has(uapi.ASelectionRefused) && !unsure && !(c.Refused && len(m.Listens()) > 0),
		has(uapi.ASelectionStaged) && !c.Refused:
		return false
	case has(uapi.ASelectionEnded):
		return c.Ended && (c.Held || c.PeerSilent)
	}
	return !c.Ended || c.Held
}

func (m *Module) list(selection attributes) (replies [][]byte) {
	const nvme = 0x1061144
	for i, c := range m.Conns {
		state := byte(uapi.ConnStateEstablished)
		if c.Ended && c.Held {
			state = uapi.ConnStateHeld
		}
		if m.selects(selection, c) {
			replies = append(replies, attributes{
				uapi.AConnAddress: c.address(), uapi.AConnService: u64(nvme), uapi.AConnTarget: u64(nvme),
				uapi.AConnHandle: u64(uint64(i)), uapi.AConnKind: {uapi.ConnKindCm}, uapi.AConnState: {state},
				uapi.AConnPeerSilent: only(c.Ended && c.PeerSilent), uapi.AConnDevice: []byte("rxe0\x00"),
			}.bytes())
		}
	}
	return replies
}

func (m *Module) end(selection attributes) (count int) {
	for _, c := range m.Conns {
		if m.selects(selection, c) {
			c.Ended, count = true, count+1
		}
	}
	return count
}

func (m *Module) answer(cmd uint8, request []byte) (replies [][]byte, err error) {
	one := func(a attributes) ([][]byte, error) { return [][]byte{a.bytes()}, nil }
	list, _ := netlink.UnmarshalAttributes(request)
	switch cmd {
	case uapi.CmdStatusGet:
		return one(m.status())
	case uapi.CmdPortGet:
		return one(attributes{uapi.APortDevice: []byte("rxe0\x00"), uapi.APortPort: {1},
			uapi.APortLink: {uapi.LinkRoce}})
	case uapi.CmdListenGet:
		return m.section(uapi.AConfigListen), nil
	case uapi.CmdGroupGet:
		return m.section(uapi.AConfigGroup), nil
	case uapi.CmdConfigBegin:
		m.staged = nil
	case uapi.CmdConfigAdd:
		m.staged = append(m.staged, list...)
	case uapi.CmdConfigCommit:
		return nil, m.commit(parse(request))
	case uapi.CmdConfigConfirm, uapi.CmdConfigRollback:
		return nil, m.settle(cmd == uapi.CmdConfigConfirm)
	case uapi.CmdBanAdd:
		m.changeBans(request, true)
		return one(attributes{uapi.ABansCount: u32(m.end(attributes{uapi.ASelectionBanned: {}}))})
	case uapi.CmdBanDel:
		m.changeBans(request, false)
	case uapi.CmdBanGet:
		return lists.Map(m.bans, attributes.bytes), nil
	case uapi.CmdConnGet:
		return m.list(parse(request)), nil
	case uapi.CmdConnEnd:
		return one(attributes{uapi.ASelectionCount: u32(m.end(parse(request)))})
	case uapi.CmdSwapPause, uapi.CmdSwapResume:
		m.Paused = cmd == uapi.CmdSwapPause
	case uapi.CmdSwapInherit:
		m.Inherited += len(slices.DeleteFunc(list, func(a netlink.Attribute) bool {
			return a.Type&^netlink.Nested != uapi.ASwapConn
		}))
	}
	return nil, nil
}

func (m *Module) serve(request genetlink.Message, _ netlink.Message) ([]genetlink.Message, error) {
	cmd := request.Header.Command
	if m.Before != nil {
		m.Before(cmd)
	}
	if errno := m.Refusals[cmd]; errno != 0 {
		return nil, genltest.Error(int(errno))
	}
	replies, err := m.answer(cmd, request.Data)
	if errno, refused := errors.AsType[syscall.Errno](err); refused {
		return nil, genltest.Error(int(errno))
	} else if len(replies) == 0 {
		return nil, io.EOF // which genltest takes for an empty answer
	}
	return lists.Map(replies, func(data []byte) genetlink.Message { return genetlink.Message{Data: data} }), nil
}

// Open connects to it.
func (m *Module) Open() (*ibcm.Client, error) {
	family := genetlink.Family{ID: uint16(100 + m.id), Name: uapi.Family}
	return ibcm.OpenWith(func() (*genetlink.Conn, error) {
		return genltest.Dial(genltest.ServeFamily(family, m.serve)), nil
	})
}
