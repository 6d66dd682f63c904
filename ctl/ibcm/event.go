// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"context"
	"errors"
	"time"

	"ibcm/ctl/internal/uapi"
)

// ErrUnloaded ends a Subscription.
var ErrUnloaded = errors.New("the ibcm module was unloaded")

// Filter selects events, in the kernel. An event that lacks what a field asks
// about does not pass. Reports of loss always do.
type Filter struct {
	Kinds   []EventKind
	Device  Device
	Service *Service // the one asked for, or the one steered to
	Source  *Source
	Listen  string
	Verdict *Verdict
	Notable bool // leave out admitted requests, and connections that open and close by themselves

	Connections bool // with Notable, keep those connections
}

// Event is something that happened. Only the fields that suit its Kind are set.
type Event struct {
	Kind   EventKind
	Time   time.Time
	Lost   uint64 // events since the last such report
	Device Device
	Peer   Peer
	Class  Class
	TID    uint64

	Service *ServiceID // nil if a refusal's request was not seen; for a duplicate, the attribute ID
	Target  *ServiceID // if the request was steered
	Listen  string
	Verdict Verdict
	Cause   Cause
	Reason  Reason // for SIDR refusals, the status
	Audit   bool   // the listen only would have done this
	SIDR    bool
	Repeat  bool
	Sent    bool   // by this host
	Ours    bool   // sent by ibcm
	Data    []byte // a whole MAD, or a refusal's private data

	Change     Change
	Generation Generation

	SAType   SAType
	CapMask  uint16
	CapMask2 uint32
	Fault    Fault

	Named Peer // the end in a request's body that is refused; or the peer of the connection that a stranger aimed at

	OldName                string // of a renamed device
	RulesKept, RulesGained uint32 // the listens and SA policies for the port that have the old name, and the new one

	Initiated bool          // this host asked for the connection
	Duration  time.Duration // of a connection that closed, or of a new ban that has an end
	Closer    Closer
	Message   uint16 // the attribute ID of a stranger's CM message
	Banned    Source // or the host of a host limit that changed

	GUID        GUID   // of the peer's port, if the module knows it
	Description string // of the peer's node, which chooses these bytes
	Group       string // that changed

	Count uint32 // the source's requests that were over a limit, since its last such event

	PID      int    // of the process here that was judged, or that made a change; 0 for the kernel
	Owner    string // its name, which it chooses, or the module's
	UID      *UID   // of that process
	LoginUID *UID   // of the user who logged in to run it, if anyone did

	AddedMembers, RemovedMembers []Source // of Group
	Note                         string   // the reason for a ban
	BanOwner                     string

	Via, NamedVia Via // of Peer or of a ban that changed, and of Named

	Limit Rate // of a host limit that changed

	Bypass ConnKind // of EventDEVX: what was refused, KindDEVX or KindDC
}

func (f Filter) encodeRest(e encoder) {
	var kinds uint32
	for _, kind := range f.Kinds {
		kinds |= 1 << kind
	}
	e.Uint32(uapi.AFilterEvents, kinds)
}

// Subscription is a stream of events, for one goroutine.
type Subscription struct{ stream *stream }

// Subscribe starts a stream of events. Once it has returned, each event that passes the filter
// is either delivered or counted in a later EventLost. The exception is an unload of the
// module: what does not fit into the socket then is lost unreported. The notice of the
// unload always arrives. After a reload, subscribe again.
func (c *Client) Subscribe(f Filter) (*Subscription, error) {
	s, err := c.openStream(uapi.CmdSubscribe, f.encode)
	if err != nil {
		return nil, err
	}
	return &Subscription{s}, nil
}

// Next waits for an event. If ctx ends first, it returns ctx's error and may be called again.
// After any other error, only Close is left.
func (s *Subscription) Next(ctx context.Context) (Event, error) {
	data, err := s.stream.next(ctx)
	if err != nil {
		return Event{}, err
	}
	event, err := decode(data, (*Event).decode)
	if err == nil && event.Kind == EventUnload {
		err = ErrUnloaded
	}
	return event, err
}

// Close ends the stream.
func (s *Subscription) Close() error { return s.stream.Close() }
