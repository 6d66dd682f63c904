// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"net/netip"
	"time"

	"github.com/mdlayher/netlink"

	"ibcm/ctl/internal/uapi"
)

// Generation numbers the states of the configuration.
type Generation uint32

// Status describes the module.
type Status struct {
	Version         string
	Generation      Generation
	Listens         uint32
	Entries         uint32
	ConsumerListens uint32
	DedupEntries    uint32
	Closed          bool // requests are dropped until the first apply
	SendTap         bool // outgoing MADs are seen
	Unconfirmed     bool
	RollbackIn      time.Duration // if Unconfirmed
	CMGate          bool          // MADs of other classes are stopped as they enter ib_cm

	epoch    uint32
	sections uint32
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
}

// In reports whether p is one of d's ports, by its name or by its GUID.
func (p Port) In(d Device) bool {
	return d.Contains(p.Device) || d.Contains(Device{Name: p.GUID.String(), Port: p.Device.Port})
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
	Service    ServiceID // for ClassSA, an attribute ID
	Requests   uint64
	Duplicates uint64
}

func (s *Status) decode(a decoder) {
	switch a.Type() {
	case uapi.AStatusVersion:
		s.Version = a.String()
	case uapi.AStatusGeneration:
		s.Generation = Generation(a.Uint32())
	case uapi.AStatusEpoch:
		s.epoch = a.Uint32()
	case uapi.AStatusListens:
		s.Listens = a.Uint32()
	case uapi.AStatusEntries:
		s.Entries = a.Uint32()
	case uapi.AStatusConsumerListens:
		s.ConsumerListens = a.Uint32()
	case uapi.AStatusDedupEntries:
		s.DedupEntries = a.Uint32()
	case uapi.AStatusClosed:
		s.Closed = a.Flag()
	case uapi.AStatusSendTap:
		s.SendTap = a.Flag()
	case uapi.AStatusCmGate:
		s.CMGate = a.Flag()
	case uapi.AStatusSections:
		s.sections = a.Uint32()
	case uapi.AStatusConfirmMs:
		s.Unconfirmed, s.RollbackIn = true, time.Duration(a.Uint32())*time.Millisecond
	}
}

type count struct {
	id    Counter
	value uint64
}

func (c *count) decode(a decoder) {
	switch a.Type() {
	case uapi.ACountID:
		c.id = Counter(a.Uint32())
	case uapi.ACountValue:
		c.value = a.Uint64()
	}
}

func (c *ClassCount) decode(a decoder) {
	switch a.Type() {
	case uapi.AClassID:
		c.Class = Class(a.Uint8())
	case uapi.AClassRequests:
		c.Requests = a.Uint64()
	case uapi.AClassResponses:
		c.Responses = a.Uint64()
	case uapi.AClassNeither:
		c.Neither = a.Uint64()
	}
}

func (p *Port) decode(a decoder) {
	switch a.Type() {
	case uapi.APortLink:
		p.Link = Link(a.Uint8())
	case uapi.APortActive:
		p.Active = a.Flag()
	case uapi.APortForeignHook:
		p.ForeignHook = a.Flag()
	case uapi.APortLID:
		p.LID = LID(a.Uint32())
	case uapi.APortGuid:
		p.GUID = GUID(a.Uint64())
	case uapi.APortGid:
		p.GID = a.gid()
	case uapi.APortLmc:
		p.LMC = a.Uint8()
	case uapi.APortGrhRequired:
		p.GRHRequired = a.Flag()
	case uapi.APortCount:
		if p.Counters == nil {
			p.Counters = map[Counter]uint64{}
		}
		c := nested(a, (*count).decode)
		p.Counters[c.id] = c.value
	case uapi.APortClass:
		p.Classes = append(p.Classes, nested(a, (*ClassCount).decode))
	default:
		a.device(&p.Device)
	}
}

func (t *Talker) decode(a decoder) {
	switch a.Type() {
	case uapi.ATalkerClass:
		t.Class = Class(a.Uint8())
	case uapi.ATalkerService:
		t.Service = ServiceID(a.Uint64())
	case uapi.ATalkerRequests:
		t.Requests = a.Uint64()
	case uapi.ATalkerDuplicates:
		t.Duplicates = a.Uint64()
	default:
		a.ends(&t.Device, &t.Source)
	}
}

// Status describes the module.
func (c *Client) Status() (Status, error) { return askOne(c, uapi.CmdStatusGet, nil, (*Status).decode) }

// Ports lists the hooked ports.
func (c *Client) Ports() ([]Port, error) {
	return ask(c, uapi.CmdPortGet, netlink.Dump, nil, (*Port).decode)
}

// Talkers lists each port's busiest pairs of source and service since the port was hooked.
func (c *Client) Talkers() ([]Talker, error) {
	return ask(c, uapi.CmdTalkerGet, netlink.Dump, nil, (*Talker).decode)
}
