// SPDX-License-Identifier: GPL-2.0

package ibcm

import "ibcm/ctl/internal/uapi"

// Request is an imagined connection request.
type Request struct {
	Service ServiceID
	Source  Peer
	Data    [DataLen]byte
	Device  Device // with none, no listen that names a device matches
	GUID    GUID   // of the source's port; with 0, the module looks its LID up
	Via     Via
	// As in a Listen, Source is the far host for these too. This host's address is the destination in the IP CM header
	// of Data.
	Outgoing, Verbs bool
	UID             UID
}

// Candidate is a listen that matches a request, with what precedence is decided by.
type Candidate struct {
	Name     string
	Service  Service
	Priority int32
	Bits     uint16
	Audit    bool
	Action   Action // for Steer, with the one target that this source gets
	Group    string // and its Member, if that is how it matches
	Member   Source
}

// Explanation is the module's verdict on a Request. Rate limits play no part in it.
type Explanation struct {
	Winner     *Candidate  // nil if no listen decides, which means accept
	Candidates []Candidate // the first few that match, audit listens too, in order of precedence
	Consumer   string      // the kernel consumer's listen that would get the request
	Closed     bool        // every request is dropped until the first apply
	Ban        *Ban        // if there is one, it rejects the request whatever Winner says
	GUID       GUID        // of the source's port, if it is known
	Unknown    bool        // the verdict depends on that, so the request is dropped until it is
	Rival      string      // the next listen after Winner that could decide
	WinsBy     Precedence  // the rule that puts Winner before it
	UnknownVia bool        // some listen for the service has a via, and the request has none, so it is dropped
}

func (c *Candidate) decodeRest(a decoder) {
	target := ServiceID(a.Uint64())
	c.Action.Targets = Service{First: target, Last: target}
}

// Explain asks what would become of a request. No counter moves.
func (c *Client) Explain(r Request) (Explanation, error) {
	return askOne(c, uapi.CmdExplain, r.encode, (*Explanation).decode)
}
