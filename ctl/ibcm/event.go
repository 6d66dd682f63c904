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

	Named Peer // with CausePath, the end in the request's body that is refused

	OldName                string // of a renamed device
	RulesLost, RulesGained uint32 // listens and SA policies that stopped and started to apply to the port
}

func (f Filter) encode(e encoder) {
	var kinds uint32
	for _, kind := range f.Kinds {
		kinds |= 1 << kind
	}
	e.Uint32(uapi.AFilterEvents, kinds)
	e.device(uapi.AFilterDevice, uapi.AFilterPort, f.Device)
	if f.Service != nil {
		e.service(uapi.AFilterServiceFirst, uapi.AFilterServiceLast, *f.Service)
	}
	if f.Source != nil {
		e.source(uapi.AFilterFrom, uapi.AFilterFromLID, *f.Source)
	}
	if f.Listen != "" {
		e.String(uapi.AFilterListen, f.Listen)
	}
	if f.Verdict != nil {
		e.Uint8(uapi.AFilterAction, uint8(*f.Verdict))
	}
}

func (v *Event) decode(a decoder) {
	switch a.Type() {
	case uapi.AEventKind:
		v.Kind = EventKind(a.Uint8())
	case uapi.AEventTimeNs:
		v.Time = time.Unix(0, int64(a.Uint64()))
	case uapi.AEventLost:
		v.Lost = a.Uint64()
	case uapi.AEventClass:
		v.Class = Class(a.Uint8())
	case uapi.AEventTID:
		v.TID = a.Uint64()
	case uapi.AEventService:
		v.Service = new(ServiceID(a.Uint64()))
	case uapi.AEventTarget:
		v.Target = new(ServiceID(a.Uint64()))
	case uapi.AEventListen:
		v.Listen = a.String()
	case uapi.AEventAction:
		v.Verdict = Verdict(a.Uint8())
	case uapi.AEventCause:
		v.Cause = Cause(a.Uint8())
	case uapi.AEventReason:
		v.Reason = Reason(a.Uint16())
	case uapi.AEventAudit:
		v.Audit = a.Flag()
	case uapi.AEventSIDR:
		v.SIDR = a.Flag()
	case uapi.AEventRepeat:
		v.Repeat = a.Flag()
	case uapi.AEventSent:
		v.Sent = a.Flag()
	case uapi.AEventOurs:
		v.Ours = a.Flag()
	case uapi.AEventData:
		v.Data = a.Bytes()
	case uapi.AEventChange:
		v.Change = Change(a.Uint8())
	case uapi.AEventGeneration:
		v.Generation = Generation(a.Uint32())
	case uapi.AEventSAType:
		v.SAType = SAType(a.Uint8())
	case uapi.AEventCapMask:
		v.CapMask = a.Uint16()
	case uapi.AEventCapMask2:
		v.CapMask2 = a.Uint32()
	case uapi.AEventFault:
		v.Fault = Fault(a.Uint8())
	case uapi.AEventNamedAddress:
		v.Named.Address = a.gid().Unmap()
	case uapi.AEventNamedLID:
		v.Named.LID = LID(a.Uint32())
	case uapi.AEventOldName:
		v.OldName = a.String()
	case uapi.AEventRulesLost:
		v.RulesLost = a.Uint32()
	case uapi.AEventRulesGained:
		v.RulesGained = a.Uint32()
	default:
		a.ends(&v.Device, &v.Peer)
	}
}

// Subscription is a stream of events, for one goroutine.
type Subscription struct{ stream *stream }

// Subscribe starts a stream of events. None is missed once it returns, unless reported as lost.
func (c *Client) Subscribe(f Filter) (*Subscription, error) {
	s, err := c.openStream(uapi.CmdSubscribe, f.encode)
	if err != nil {
		return nil, err
	}
	return &Subscription{s}, nil
}

// Next waits for an event. After any error, only Close is left.
func (s *Subscription) Next(ctx context.Context) (Event, error) {
	data, err := s.stream.next(ctx)
	if err != nil {
		return Event{}, err
	}
	event, err := decode(data, (*Event).decode)
	if err == nil && event.Kind == uapi.EventUnload {
		err = ErrUnloaded
	}
	return event, err
}

// Close ends the stream.
func (s *Subscription) Close() error { return s.stream.Close() }
