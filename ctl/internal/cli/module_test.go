// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"context"
	"encoding/binary"
	"io"
	"maps"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/coreos/go-systemd/v22/journal"
	"github.com/mdlayher/genetlink"
	"github.com/mdlayher/netlink"
	"github.com/mdlayher/netlink/nltest"
	"go.yaml.in/yaml/v3"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/host"
	"ibcm/ctl/internal/rdmacm"
	"ibcm/ctl/internal/uapi"
)

// fullModule stands in for a module that has something to say about everything.
// Its answers have every attribute that the netlink spec gives them. So that swapped fields show, each
// number is 10 more than its attribute's, and a text is its attribute's name. An enum has its value 1.
type fullModule struct {
	Sets []struct {
		Name       string
		Attributes []specAttribute
	} `yaml:"attribute-sets"`
}

type specAttribute struct {
	Name, Type, Enum string
	Nested           string `yaml:"nested-attributes"`
	Checks           struct {
		ExactLen int `yaml:"exact-len"`
	}
}

// except gives attributes other values: a uint64, a []byte, or nil to leave one out.
type except map[string]any

const nvmeService = uint64(0x1061144)

func newFullModule(t *testing.T) *fullModule {
	var m fullModule
	text, err := os.ReadFile("../../../docs/netlink/ibcm.yaml")
	if err == nil {
		err = yaml.Unmarshal(text, &m)
	}
	if err != nil {
		t.Fatal(err)
	}
	return &m
}

func (m *fullModule) value(a specAttribute, id uint16, given any) []byte {
	number, ok := given.(uint64)
	switch {
	case ok:
	case a.Enum != "", a.Name == "sections", a.Name == "lmc":
		number = 1
	case a.Name == "port":
		number = 2 // in every set, since the tool joins them by it
	default:
		number = 10 + uint64(id)
	}
	if data, ok := given.([]byte); ok {
		return data
	}
	switch a.Type {
	case "nest":
		return m.message(a.Nested, nil)
	case "string":
		return []byte(a.Name + "\x00")
	case "flag":
		return nil
	case "binary":
		if a.Name == "member" || strings.HasSuffix(a.Name, "members") || a.Name == "exempt" || a.Checks.ExactLen == 33 {
			host := netip.MustParseAddr("::ffff:192.0.2.7").AsSlice()
			return slices.Concat([]byte{uapi.MemberKindAddress}, host, host)
		}
		switch a.Checks.ExactLen {
		case 17:
			return append(netip.MustParseAddr("::ffff:192.0.2.0").AsSlice(), 120)
		case 8:
			return binary.NativeEndian.AppendUint32(binary.NativeEndian.AppendUint32(nil, 1), 3)
		case ibcm.DataLen:
			return append(make([]byte, ibcm.DataLen-1), 1)
		}
		return append(make([]byte, 15), byte(number))
	case "u8":
		return []byte{byte(number)}
	case "u16":
		return binary.NativeEndian.AppendUint16(nil, uint16(number))
	case "u32", "s32":
		return binary.NativeEndian.AppendUint32(nil, uint32(number))
	}
	return binary.NativeEndian.AppendUint64(nil, number)
}

func (m *fullModule) message(set string, others except) []byte {
	var all []netlink.Attribute
	for _, s := range m.Sets {
		for i, a := range s.Attributes {
			if given, named := others[a.Name]; s.Name == set && a.Type != "unused" && (given != nil || !named) {
				all = append(all, netlink.Attribute{Type: uint16(i + 1), Data: m.value(a, uint16(i+1), given)})
			}
		}
	}
	return nltest.MustMarshalAttributes(all)
}

func (m *fullModule) events(request []byte) (events [][]byte) {
	asked, _ := netlink.UnmarshalAttributes(request)
	kinds := binary.NativeEndian.Uint32(asked[0].Data)
	plain := except{"class": uint64(ibcm.ClassCM), "service": nvmeService, "sidr": nil, "lost": nil}
	for _, others := range []except{
		{"kind": uint64(uapi.EventLost), "lost": uint64(1)},
		{"kind": uint64(uapi.EventRequest), "sidr": true, "initiated": nil},
		{"kind": uint64(uapi.EventRequest), "audit": nil, "initiated": nil},
		{"kind": uint64(uapi.EventRequest), "class": nil, "service": nil, "cause": uint64(ibcm.CauseBanned)},
		{"kind": uint64(uapi.EventRefusal), "reason": uint64(28), "data": []byte{0, 0, 6, 0}},
		{"kind": uint64(uapi.EventRefusal), "sidr": true, "ours": nil, "reason": uint64(1)},
		{"kind": uint64(uapi.EventDuplicate), "class": uint64(ibcm.ClassSA), "service": uint64(0x35)},
		{"kind": uint64(uapi.EventMadLimit), "class": uint64(ibcm.ClassSA), "service": uint64(0x35), "audit": nil},
		{"kind": uint64(uapi.EventSA)},
		{"kind": uint64(uapi.EventConfig)},
		{"kind": uint64(uapi.EventRename)},
		{"kind": uint64(uapi.EventOpen), "class": nil},
		{"kind": uint64(uapi.EventClose), "class": nil, "initiated": nil},
		{"kind": uint64(uapi.EventStranger), "class": nil, "message": uint64(0x15)},
		{"kind": uint64(uapi.EventBan), "class": nil, "service": nil, "change": uint64(uapi.ChangeBanAdded),
			"duration-ms": uint64(60000)},
		{"kind": uint64(uapi.EventMad),
			"data": append([]byte{1, 7, 2, 3, 17: 0x10, 200: 'k', 'e', 'y'}, make([]byte, 53)...)},
	} {
		event := maps.Clone(plain)
		maps.Copy(event, others)
		if kind := others["kind"].(uint64); kind == uapi.EventLost || kinds&(1<<kind) != 0 {
			events = append(events, m.message("event", event))
		}
	}
	return events
}

// answer gives the payloads of the replies to a command, and whether an ACK follows them.
func (m *fullModule) answer(cmd uint8, request []byte) (replies [][]byte, ack bool) {
	switch cmd {
	case uapi.CmdStatusGet:
		return [][]byte{m.message("status", except{"outcome": nil})}, false
	case uapi.CmdListenAdd:
		return [][]byte{m.message("listen", except{"more-service": nil, "hidden": nil, "verbs": nil, "outgoing": nil})},
			false
	case uapi.CmdListenGet, uapi.CmdListenFind:
		return [][]byte{m.message("listen", except{"more-service": nil, "owner": nil, "hidden": nil, "verbs": nil,
			"outgoing": nil}), m.message("listen", nil)}, false
	case uapi.CmdExplain:
		// The one candidate is an audit listen, and another listen decides.
		winner := m.message("candidate", except{"name": []byte("two\x00"), "audit": nil})
		return [][]byte{m.message("explain",
			except{"closed": nil, "winner": winner, "ban": nil, "unknown": nil, "unknown-via": nil})}, false
	case uapi.CmdConnGet, uapi.CmdHistoryGet:
		conn := except{"service": nvmeService, "target": nvmeService + 1, "lid": nil, "initiated": nil,
			"local-lid": nil, "guid": nil,
			"state": uint64(uapi.ConnStateEstablished), "kind": uint64(uapi.ConnKindCm)}
		return [][]byte{m.message("conn", conn), m.message("conn", conn)}, false
	case uapi.CmdBanGet:
		if asked, _ := netlink.UnmarshalAttributes(request); len(asked) > 0 && asked[0].Type == uapi.ABanClass {
			return [][]byte{m.message("ban", except{"class": uint64(ibcm.ClassSA), "via": nil, "owner": nil})}, false
		}
		return [][]byte{m.message("ban", except{"class": nil})}, false
	case uapi.CmdGroupGet:
		return [][]byte{m.message("group", except{"with-members": nil})}, false
	case uapi.CmdGroupHas:
		return [][]byte{m.message("group", except{"with-members": nil})}, true
	case uapi.CmdDedupGet:
		return [][]byte{m.message("dedup", except{"class": uint64(ibcm.ClassSA)})}, false
	case uapi.CmdMadLimitGet:
		return [][]byte{m.message("mad-limit",
			except{"class": uint64(ibcm.ClassSA), "auto": nil, "from": nil, "from-group": nil})}, false
	case uapi.CmdServerGet:
		return [][]byte{m.message("server", except{"class": uint64(ibcm.ClassSA)})}, false
	case uapi.CmdTalkerGet:
		return [][]byte{m.message("talker", except{"class": uint64(ibcm.ClassCM), "service": nvmeService})}, false
	case uapi.CmdPathQuery:
		return [][]byte{m.message("path", except{"fault": nil})}, true
	case uapi.CmdSubscribe:
		return m.events(request), true
	}
	sets := map[uint8]string{uapi.CmdPortGet: "port", uapi.CmdPolicyGet: "policy", uapi.CmdSAGet: "sa",
		uapi.CmdConnEnd: "selection", uapi.CmdBanAdd: "bans", uapi.CmdNetworkGet: "network",
		uapi.CmdUnhookedGet: "unhooked"}
	if set := sets[cmd]; set != "" {
		return [][]byte{m.message(set, nil)}, false
	}
	return nil, true
}

func testPaths(t *testing.T) Paths {
	return Paths{BootFile: t.TempDir() + "/ibcm.toml", StateDir: t.TempDir(), NamesDir: t.TempDir(),
		SwapDir: t.TempDir(), MemoDir: t.TempDir()}
}

func noJournal(string, journal.Priority, map[string]string) error { return os.ErrNotExist }

func noRDMA() (rdmacm.Client, error) { return rdmacm.Client{}, os.ErrNotExist }

// run gives a command's exit status and standard output. Reading past the last event interrupts it.
func (m *fullModule) run(t *testing.T, line string) (int, string) {
	const controller, familyID, familyName = 0x10, 1, 2
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	serve := func(requests []netlink.Message) (replies []netlink.Message, err error) {
		if len(requests) == 0 {
			interrupt()
			return nil, os.ErrDeadlineExceeded
		}
		request := requests[0]
		payloads, ack := [][]byte{nltest.MustMarshalAttributes([]netlink.Attribute{
			{Type: familyID, Data: binary.NativeEndian.AppendUint16(nil, 40)},
			{Type: familyName, Data: []byte("ibcm\x00")},
		})}, false
		if request.Header.Type != controller {
			payloads, ack = m.answer(request.Data[0], request.Data[4:])
		}
		header := netlink.Header{Type: request.Header.Type, Sequence: request.Header.Sequence, PID: request.Header.PID}
		for _, payload := range payloads {
			replies = append(replies, netlink.Message{Header: header, Data: slices.Concat(request.Data[:4], payload)})
		}
		if ack {
			header.Type = netlink.Error
			replies = append(replies, netlink.Message{Header: header, Data: make([]byte, 20)})
		}
		return replies, nil
	}
	var out strings.Builder
	status := Run(ctx, Env{Stdout: &out, Stderr: io.Discard, Host: host.Host{Root: fstest.MapFS{}, DialRDMA: noRDMA},
		Paths: testPaths(t), Journal: noJournal, Open: func() (*ibcm.Client, error) {
			return ibcm.OpenWith(func() (*genetlink.Conn, error) { return genetlink.NewConn(nltest.Dial(serve)), nil })
		}}, strings.Fields(line))
	return status, out.String()
}
