// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"context"
	"fmt"
	"net/netip"
	"time"

	"github.com/mdlayher/netlink"

	"ibcm/ctl/internal/uapi"
)

// MaxPathTimeout is the longest that a path query may wait.
const MaxPathTimeout = uapi.PathTimeoutMaxMs * time.Millisecond

// SA is what the module knows of one port's subnet administrator.
type SA struct {
	Device       Device
	Type         SAType
	CapMask      uint16 // these three are set if Cached
	CapMask2     uint32
	Age          time.Duration
	Failure      SAError // of the last query, if its Fault is not FaultNone
	Capabilities []Capability

	Nodes        uint32        // ports of the subnet whose GUIDs are known
	NodesAge     time.Duration // since the SA last gave all of them
	NodesFault   Fault         // of the last query for them
	NodesPending bool
}

// Cached reports whether the module holds the SA's ClassPortInfo.
func (s SA) Cached() bool { return s.Type == SAIB || s.Type == SAOPA }

// Capability is one feature of one SA.
type Capability struct {
	Feature    Feature `json:"feature"`
	Advertised Support `json:"advertised"`
	Policy     Policy  `json:"policy"`
	Result     Support `json:"result"`
}

// SAError is a failed query to the SA.
type SAError struct {
	Fault     Fault
	MADStatus uint16
}

func (e SAError) Error() string {
	switch e.Fault {
	case FaultNoSM:
		return "the port is not active, or has no subnet manager"
	case FaultTimeout:
		return "timeout: the SA did not answer"
	case FaultBusy:
		return "the SA is busy"
	case FaultRedirect:
		return "the SA answered with a redirect, which ibcm does not follow"
	case FaultStatus:
		return fmt.Sprintf("the SA answered with error status 0x%04x", e.MADStatus)
	case FaultShort:
		return "the SA's answer was short or malformed"
	case FaultNoPath:
		return "no path: the SA knows none to this GID"
	}
	return "the query could not be sent, or its device went away"
}

// PathQuery asks for paths from a port's first GID.
type PathQuery struct {
	Device  Device // the first matching port that has an SA is used
	DGID    netip.Addr
	PKey    uint16        // 0 for any
	All     bool          // up to 127 paths, not one
	Timeout time.Duration // 0 for four seconds
}

// Path is a PathRecord. MTU, Rate and Lifetime are the codes on the wire, without their selectors.
type Path struct {
	DGID         netip.Addr `json:"dgid"`
	SGID         netip.Addr `json:"sgid"`
	DLID         LID        `json:"dlid"`
	SLID         LID        `json:"slid"`
	FlowLabel    uint32     `json:"flow_label"`
	PKey         uint16     `json:"pkey"`
	HopLimit     uint8      `json:"hop_limit"`
	TrafficClass uint8      `json:"traffic_class"`
	SL           uint8      `json:"sl"`
	MTU          uint8      `json:"mtu"`
	Rate         uint8      `json:"rate"`
	Lifetime     uint8      `json:"lifetime"`
	Preference   uint8      `json:"preference"`
	Reversible   bool       `json:"reversible"`
}

// PathResult is the answer to a PathQuery.
type PathResult struct {
	Device Device
	Type   SAType // of the query that was sent
	Paths  []Path

	failure SAError
}

// SAs lists every port, those without an SA too.
func (c *Client) SAs() ([]SA, error) { return ask(c, uapi.CmdSAGet, netlink.Dump, nil, (*SA).decode) }

type saRefresh struct{ Device Device }

// RefreshSA makes the module forget what it has cached and ask again. It does not wait for the answer.
func (c *Client) RefreshSA(device Device) error {
	return c.do(uapi.CmdSARefresh, saRefresh{device}.encode)
}

// Paths queries the SA. If the SA gives no path, the error is an SAError and the
// result still says what was asked. Cancelling ctx cancels the query.
func (c *Client) Paths(ctx context.Context, q PathQuery) (PathResult, error) {
	s, err := c.openStream(uapi.CmdPathQuery, q.encode)
	if err != nil {
		return PathResult{}, err
	}
	defer s.Close()
	// No answer comes if the module is unloaded, or short of memory.
	ctx, cancel := context.WithTimeout(ctx, 4*max(q.Timeout, 4*time.Second)+time.Minute)
	defer cancel()
	data, err := s.next(ctx)
	if err != nil {
		return PathResult{}, err
	}
	result, err := decode(data, (*PathResult).decode)
	if err == nil && result.failure.Fault != FaultNone {
		err = result.failure
	}
	return result, err
}
