// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"github.com/mdlayher/netlink"

	"ibcm/ctl/internal/uapi"
)

// Generation numbers the states of the configuration.
type Generation uint32

// Blindness is why the module follows no connection.
type Blindness uint8

// Outcome is what became of a commit that had to be confirmed.
type Outcome uint8

// Status describes the module.
type Status struct {
	Version         string
	Generation      Generation
	Listens         uint32
	Entries         uint32
	ConsumerListens uint32
	DedupEntries    uint32
	Closed          bool // requests are dropped until the first apply
	Unconfirmed     bool
	RollbackIn      time.Duration // if Unconfirmed

	Tracking                       bool   // connections are followed and guarded
	Established, HalfOpen, Closing uint32 // connections
	Ending                         uint32 // connections whose ends are still being told
	TableBytes                     uint64 // the memory that the table of connections has
	Forgotten                      uint64 // records that History has lost
	Bans                           uint32
	Groups, Members                uint32

	Blindness Blindness // why Tracking is false
	Unhooked  uint32    // devices whose requests are all dropped under any rule

	Unscanned bool // some device's older queue pairs could not be looked for yet
	EvictDue  bool // Confirm will end the connections that are refused

	Outcome Outcome // of the last commit
	Paused  bool    // a swap is under way, or was interrupted

	DEVX        DEVX
	DEVXRefused bool // new DEVX contexts and DC queue pairs are refused now

	HostLimits uint32
	FloodAge   time.Duration // since a limit last dropped a management request; 0 if none has

	banSerial uint32
	epoch     uint32
	sections  uint32
}

// IsEmpty reports whether the running configuration sets nothing at all.
func (s Status) IsEmpty() bool { return s.sections == 0 }

// Flooded reports whether a limit has dropped management requests in the last five minutes.
func (s Status) Flooded() bool { return s.FloodAge != 0 && s.FloodAge < 5*time.Minute }

// Unhooked is a device to which the module could not attach.
type Unhooked struct {
	Device Device
	Errno  syscall.Errno
}

// Port is a hooked port with its counters.
type Port struct {
	Device      Device
	Link        Link
	Active      bool
	ForeignHook bool // another module sees MADs first
	LID         LID
	Counters    map[Counter]uint64
	Classes     []ClassCount
	GUID        GUID       // the device's
	GID         netip.Addr // the port's first; not valid on RoCE
	LMC         uint8      // each port of the subnet has 1<<LMC LIDs
	GRHRequired bool       // packets carry a GID even within the subnet
	Driver      string     // its module's name; empty if it is built in
	Firmware    string

	QP1Dead      bool   // it can send and receive no CM message
	DEVXContexts uint32 // how many of its device's contexts and queue pairs are out of reach; Bypasses lists them

	FormerNames []string // of its device; the rules that have them still apply

	Networks   []Network // the first 1,024
	HidesVLANs bool      // its driver does not say on which VLAN a packet has come
	DEVX       bool      // its driver lets programs make queue pairs that the module does not see
	DEVXSeen   bool      // the module sees which programs ask for that, and can refuse them
}

// Network is an address of a RoCE port with its VLAN, or only a partition of any other port.
type Network struct {
	Address netip.Addr
	Via     Via
}

// Vias gives the VLANs or the partitions on which p is.
func (p Port) Vias() []Via {
	vias := formatAll(p.Networks, func(n Network) Via { return n.Via })
	slices.Sort(vias)
	return slices.DeleteFunc(slices.Compact(vias), func(v Via) bool { return v == 0 })
}

// UsualVia is that of a packet on p where there are no tenants.
func (p Port) UsualVia() Via {
	switch {
	case p.HidesVLANs:
		return 0
	case p.Link == LinkRoCE:
		return Untagged
	}
	return DefaultPKey
}

// In reports whether p is one of d's ports, by its name, a former one or its GUID.
func (p Port) In(d Device) bool {
	named := func(name string) bool { return d.Contains(Device{Name: name, Port: p.Device.Port}) }
	return named(p.Device.Name) || named(p.GUID.String()) || slices.ContainsFunc(p.FormerNames, named)
}

// ClassCount counts the MADs of one class that a port received.
type ClassCount struct {
	Class     Class  `json:"class"`
	Requests  uint64 `json:"requests"`
	Responses uint64 `json:"responses"`
	Neither   uint64 `json:"neither"`
}

// Talker counts one source's requests for one service.
type Talker struct {
	Device     Device
	Source     Peer
	Class      Class
	Service    ServiceID // for any class but ClassCM, an attribute ID
	Requests   uint64
	Duplicates uint64
	Peak       uint32 // the most requests in one second
	Via        Via
}

type count struct {
	ID    Counter
	Value uint64
}

func (s *Status) decodeRest(a decoder) {
	s.Unconfirmed, s.RollbackIn = true, a.milliseconds32()
}

func (p *Port) decodeRest(a decoder) {
	if a.Type() == uapi.APortNetworks {
		const size = 18
		for packed := a.Bytes(); len(packed) >= size; packed = packed[size:] {
			n := Network{netip.AddrFrom16([16]byte(packed)).Unmap(), Via(binary.NativeEndian.Uint16(packed[16:]))}
			if n.Address.IsUnspecified() {
				n.Address = netip.Addr{}
			}
			p.Networks = append(p.Networks, n)
		}
		return
	}
	if p.Counters == nil {
		p.Counters = map[Counter]uint64{}
	}
	c := nested(a, (*count).decode)
	// A number that is no longer used has an empty name.
	if int(c.ID) >= len(uapi.CounterNames) || uapi.CounterNames[c.ID] != "" {
		p.Counters[c.ID] = c.Value
	}
}

// Status describes the module.
func (c *Client) Status() (Status, error) { return askOne(c, uapi.CmdStatusGet, nil, (*Status).decode) }

// Ports lists the hooked ports.
func (c *Client) Ports() ([]Port, error) {
	return ask(c, uapi.CmdPortGet, netlink.Dump, nil, (*Port).decode)
}

// Unhooked lists the devices that Status counts under that name.
func (c *Client) Unhooked() ([]Unhooked, error) {
	return ask(c, uapi.CmdUnhookedGet, netlink.Dump, nil, (*Unhooked).decode)
}

// Talkers lists each port's busiest pairs of source and service since the port was hooked.
func (c *Client) Talkers() ([]Talker, error) {
	return ask(c, uapi.CmdTalkerGet, netlink.Dump, nil, (*Talker).decode)
}
