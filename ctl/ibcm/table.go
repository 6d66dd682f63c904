// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"context"
	"time"

	"github.com/mdlayher/netlink"

	"ibcm/ctl/internal/uapi"
)

func (l Listen) encode(e encoder) {
	if l.Incomplete {
		e.fail(ErrNewerModule)
	}
	e.String(uapi.AListenName, l.Name)
	e.service(uapi.AListenServiceFirst, uapi.AListenServiceLast, l.Service)
	for _, source := range l.From {
		switch {
		case source.GUID != 0:
			e.Uint64(uapi.AListenFromGuid, uint64(source.GUID))
		case source.Group != "":
			e.String(uapi.AListenFromGroup, source.Group)
		case source.FirstAddress.IsValid():
			for _, prefix := range source.Prefixes() {
				e.prefix(uapi.AListenFrom, prefix)
			}
		default:
			e.source(uapi.AListenFrom, uapi.AListenFromLID, source)
		}
	}
	for _, prefix := range l.To {
		e.prefix(uapi.AListenTo, prefix)
	}
	for _, prefix := range l.ClaimedFrom {
		e.prefix(uapi.AListenClaimedFrom, prefix)
	}
	if l.Data != nil {
		e.Bytes(uapi.AListenData, l.Data.Value[:])
		e.Bytes(uapi.AListenDataMask, l.Data.Mask[:])
	}
	e.device(uapi.AListenDevice, uapi.AListenPort, l.Device)
	e.Int32(uapi.AListenPriority, l.Priority)
	e.Uint8(uapi.AListenAction, uint8(l.Action.Verdict))
	if l.Action.Verdict == Steer {
		e.service(uapi.AListenSteerFirst, uapi.AListenSteerLast, l.Action.Targets)
	}
	if l.Action.Reason != 0 {
		e.Uint16(uapi.AListenRejectReason, uint16(l.Action.Reason))
	}
	if len(l.RejectData) > 0 {
		e.Bytes(uapi.AListenRejectData, l.RejectData)
	}
	e.rate(uapi.AListenLimit, uapi.AListenLimitPeriod, l.Limit)
	if l.Burst != 0 {
		e.Uint32(uapi.AListenBurst, l.Burst)
	}
	e.Flag(uapi.AListenAudit, l.Audit)
	for _, service := range l.MoreServices {
		e.serviceRange(uapi.AListenMoreService, service)
	}
	for _, device := range l.MoreDevices {
		e.nest(uapi.AListenMoreDevice, func(e encoder) { e.device(uapi.AScopeDevice, uapi.AScopePort, device) })
	}
	if l.LimitPrefix4 != 0 {
		e.Uint8(uapi.AListenLimitPrefix4, l.LimitPrefix4)
	}
	if l.LimitPrefix6 != 0 {
		e.Uint8(uapi.AListenLimitPrefix6, l.LimitPrefix6)
	}
	if l.MaxConnections != 0 {
		e.Uint32(uapi.AListenMaxConnections, l.MaxConnections)
	}
	e.Flag(uapi.AListenClaimedSame, l.ClaimedSame)
}

func (l *Listen) decode(a decoder) {
	if l.Data == nil && (a.Type() == uapi.AListenData || a.Type() == uapi.AListenDataMask) {
		l.Data = new(Data)
	}
	switch a.Type() {
	case uapi.AListenName:
		l.Name = a.String()
	case uapi.AListenServiceFirst:
		l.Service.First = ServiceID(a.Uint64())
	case uapi.AListenServiceLast:
		l.Service.Last = ServiceID(a.Uint64())
	case uapi.AListenFrom:
		l.From = append(l.From, Source{Prefix: a.prefix()})
	case uapi.AListenFromLID:
		l.From = append(l.From, a.lids())
	case uapi.AListenFromGuid:
		l.From = append(l.From, Source{GUID: GUID(a.Uint64())})
	case uapi.AListenFromGroup:
		l.From = append(l.From, Source{Group: a.String()})
	case uapi.AListenTo:
		l.To = append(l.To, a.prefix())
	case uapi.AListenClaimedFrom:
		l.ClaimedFrom = append(l.ClaimedFrom, a.prefix())
	case uapi.AListenData:
		a.exactly(l.Data.Value[:])
	case uapi.AListenDataMask:
		a.exactly(l.Data.Mask[:])
	case uapi.AListenDevice:
		l.Device.Name = a.String()
	case uapi.AListenPort:
		l.Device.Port = a.Uint8()
	case uapi.AListenPriority:
		l.Priority = a.Int32()
	case uapi.AListenAction, uapi.AListenExtendedAction:
		if verdict := Verdict(a.Uint8()); verdict != uapi.ActionExtended {
			l.Action.Verdict = verdict
			l.Incomplete = l.Incomplete || verdict > Drop
		}
	case uapi.AListenRejectReason:
		l.Action.Reason = Reason(a.Uint16())
	case uapi.AListenRejectData:
		l.RejectData = a.Bytes()
	case uapi.AListenSteerFirst:
		l.Action.Targets.First = ServiceID(a.Uint64())
	case uapi.AListenSteerLast:
		l.Action.Targets.Last = ServiceID(a.Uint64())
	case uapi.AListenLimit:
		l.Limit.Count = a.Uint32()
	case uapi.AListenLimitPeriod:
		l.Limit.Period = time.Duration(a.Uint16()) * time.Second
	case uapi.AListenBurst:
		l.Burst = a.Uint32()
	case uapi.AListenAudit:
		l.Audit = a.Flag()
	case uapi.AListenHits:
		l.Hits = a.Uint64()
	case uapi.AListenOwner:
		l.Owner = a.String()
	case uapi.AListenMoreService:
		l.MoreServices = append(l.MoreServices, a.serviceRange())
	case uapi.AListenMoreDevice:
		l.MoreDevices = append(l.MoreDevices, nested(a, l.decodeScope))
	case uapi.AListenLimitPrefix4:
		l.LimitPrefix4 = a.Uint8()
	case uapi.AListenLimitPrefix6:
		l.LimitPrefix6 = a.Uint8()
	case uapi.AListenMaxConnections:
		l.MaxConnections = a.Uint32()
	case uapi.AListenClaimedSame:
		l.ClaimedSame = a.Flag()
	case uapi.AListenGeneration:
	default:
		l.Incomplete = true
	}
}

func (l *Listen) decodeScope(device *Device, a decoder) {
	switch a.Type() {
	case uapi.AScopeDevice:
		device.Name = a.String()
	case uapi.AScopePort:
		device.Port = a.Uint8()
	default:
		l.Incomplete = true
	}
}

// AddListen adds a listen, and returns it as the module holds it.
func (c *Client) AddListen(l Listen) (Listen, error) {
	added, err := askOne(c, uapi.CmdListenAdd, l.encode, (*Listen).decode)
	added.sortLists()
	return added, err
}

// DeleteListen deletes one of the administrator's listens.
func (c *Client) DeleteListen(name string) error {
	return c.do(uapi.CmdListenDel, func(e encoder) { e.String(uapi.AListenName, name) })
}

// FlushListens deletes all of the administrator's listens at once.
func (c *Client) FlushListens() error { return c.do(uapi.CmdListenFlush, nil) }

func (c *Client) dumpListens() ([]Listen, error) {
	listens, err := ask(c, uapi.CmdListenGet, netlink.Dump, nil, (*Listen).decode)
	for i := range listens {
		listens[i].sortLists()
	}
	return listens, err
}

// Listens lists the administrator's listens by name, then the consumers'. The
// list never mixes two applied configurations. A listen that is added or deleted
// meanwhile may or may not be in it; every other one is, once.
func (c *Client) Listens() (listens []Listen, err error) {
	_, err = c.consistently(readTries, func(s Status) uint32 { return s.epoch }, func() (err error) {
		listens, err = c.dumpListens()
		return err
	})
	return listens, err
}

// ListensContext is Listens, but gives up when ctx ends.
func (c *Client) ListensContext(ctx context.Context) (listens []Listen, err error) {
	err = c.onOwnSocket(ctx, func(own *Client) (err error) {
		listens, err = own.Listens()
		return err
	})
	return listens, err
}
