// SPDX-License-Identifier: GPL-2.0

package ibcm

import "ibcm/ctl/internal/uapi"

// Request is an imagined connection request.
type Request struct {
	Service ServiceID
	Source  Peer
	Data    [DataLen]byte
	Device  Device // with none, no listen that names a device matches
}

// Candidate is a listen that matches a request, with what precedence is decided by.
type Candidate struct {
	Name     string
	Service  Service
	Priority int32
	Bits     uint16
	Audit    bool
	Action   Action // for Steer, with the one target that this source gets
}

// Explanation is the module's verdict on a Request. Rate limits play no part in it.
type Explanation struct {
	Winner     *Candidate  // nil if no listen decides, which means accept
	Candidates []Candidate // the first few that match, audit listens too, in order of precedence
	Consumer   string      // the kernel consumer's listen that would get the request
	Closed     bool        // every request is dropped until the first apply
}

func (c *Candidate) decode(a decoder) {
	switch a.Type() {
	case uapi.ACandidateName:
		c.Name = a.String()
	case uapi.ACandidateServiceFirst:
		c.Service.First = ServiceID(a.Uint64())
	case uapi.ACandidateServiceLast:
		c.Service.Last = ServiceID(a.Uint64())
	case uapi.ACandidatePriority:
		c.Priority = a.Int32()
	case uapi.ACandidateBits:
		c.Bits = a.Uint16()
	case uapi.ACandidateAudit:
		c.Audit = a.Flag()
	case uapi.ACandidateAction:
		c.Action.Verdict = Verdict(a.Uint8())
	case uapi.ACandidateRejectReason:
		c.Action.Reason = Reason(a.Uint16())
	case uapi.ACandidateTarget:
		target := ServiceID(a.Uint64())
		c.Action.Targets = Service{target, target}
	}
}

func (x *Explanation) decode(a decoder) {
	switch a.Type() {
	case uapi.AExplainWinner:
		x.Winner = new(nested(a, (*Candidate).decode))
	case uapi.AExplainCandidate:
		x.Candidates = append(x.Candidates, nested(a, (*Candidate).decode))
	case uapi.AExplainConsumer:
		x.Consumer = a.String()
	case uapi.AExplainClosed:
		x.Closed = a.Flag()
	}
}

// Explain asks what would become of a request. No counter moves.
func (c *Client) Explain(r Request) (Explanation, error) {
	return askOne(c, uapi.CmdExplain, func(e encoder) {
		e.Uint64(uapi.AExplainService, uint64(r.Service))
		e.address(uapi.AExplainAddress, r.Source.Address)
		e.Uint32(uapi.AExplainLID, uint32(r.Source.LID))
		e.Bytes(uapi.AExplainData, r.Data[:])
		e.device(uapi.AExplainDevice, uapi.AExplainPort, r.Device)
	}, (*Explanation).decode)
}
