// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"cmp"
	"context"

	"github.com/mdlayher/netlink"

	"ibcm/ctl/internal/uapi"
)

type listenName struct{ Name string }

func (l Listen) encodeRest(e encoder) {
	if err := l.CheckWhole(); err != nil {
		e.fail(err)
	}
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
		case source.Prefix.IsValid():
			e.prefix(uapi.AListenFrom, source.Prefix)
		default:
			e.span(uapi.AListenFromLID, uint32(source.FirstLID), uint32(source.LastLID))
		}
	}
	for _, via := range l.Vias {
		e.Uint16(uapi.AListenVia, uint16(via))
	}
	for _, users := range l.Users {
		e.span(uapi.AListenUser, uint32(users.First), uint32(users.Last))
	}
	if l.Data != nil {
		e.Bytes(uapi.AListenData, l.Data.Value[:])
		e.Bytes(uapi.AListenDataMask, l.Data.Mask[:])
	}
	if l.Action.Verdict == Steer {
		e.Uint64(uapi.AListenSteerFirst, uint64(l.Action.Targets.First))
		e.Uint64(uapi.AListenSteerLast, uint64(l.Action.Targets.Last))
	}
	for _, device := range l.MoreDevices {
		e.nest(uapi.AListenMoreDevice, device.encode)
	}
}

func (l *Listen) decodeRest(a decoder) {
	switch a.Type() {
	case uapi.AListenFrom:
		l.From = append(l.From, Source{Prefix: a.prefix()})
	case uapi.AListenFromLID:
		first, last := a.Span()
		l.From = append(l.From, Source{FirstLID: LID(first), LastLID: LID(last)})
	case uapi.AListenUser:
		first, last := a.Span()
		l.Users = append(l.Users, Users{UID(first), UID(last)})
	case uapi.AListenVia:
		l.Vias = append(l.Vias, Via(a.Uint16()))
	case uapi.AListenFromGuid:
		l.From = append(l.From, Source{GUID: GUID(a.Uint64())})
	case uapi.AListenFromGroup:
		l.From = append(l.From, Source{Group: a.String()})
	case uapi.AListenData:
		l.Data = cmp.Or(l.Data, new(Data))
		a.exactly(l.Data.Value[:])
	case uapi.AListenDataMask:
		l.Data = cmp.Or(l.Data, new(Data))
		a.exactly(l.Data.Mask[:])
	case uapi.AListenSteerFirst:
		l.Action.Targets.First = ServiceID(a.Uint64())
	case uapi.AListenSteerLast:
		l.Action.Targets.Last = ServiceID(a.Uint64())
	case uapi.AListenMoreDevice:
		l.MoreDevices = append(l.MoreDevices, nested(a, func(device *Device, a decoder) {
			l.Incomplete = l.Incomplete || a.Type() > uapi.AScopeMax
			device.decode(a)
		}))
	}
}

// decodeNoting is decode, but notes an attribute that is not known. Such a listen can still be shown.
func (l *Listen) decodeNoting(a decoder) {
	l.Incomplete = l.Incomplete || a.Type() > uapi.AListenMax
	l.decode(a)
}

// finished follows the last attribute.
func (l Listen) finished() Listen {
	l.Incomplete = l.Incomplete || l.Hidden || int(l.Action.Verdict) >= len(uapi.ActionNames)
	l.SortLists()
	return l
}

// CheckWhole says why l is Incomplete, if it is.
func (l Listen) CheckWhole() error {
	switch {
	case l.Hidden:
		return ErrHidden
	case l.Incomplete:
		return ErrNewerModule
	}
	return nil
}

// AddListen adds a listen, and returns it as the module holds it.
func (c *Client) AddListen(l Listen) (Listen, error) {
	added, err := askOne(c, uapi.CmdListenAdd, l.encode, (*Listen).decodeNoting)
	return added.finished(), err
}

// DeleteListen deletes one of the administrator's listens.
func (c *Client) DeleteListen(name string) error {
	return c.do(uapi.CmdListenDel, listenName{name}.encode)
}

// FlushListens deletes all of the administrator's listens at once.
func (c *Client) FlushListens() error { return c.do(uapi.CmdListenFlush, nil) }

// ListenFilter chooses the listens that meet all of its fields that are set.
type ListenFilter struct {
	Name      string
	Service   *ServiceID // it is for this service, or steers to it
	ForAnyone bool       // it names no source
	Most      int        // stop after so many
}

// FindListens lists some listens. Among many, that is much quicker than ListensContext.
func (c *Client) FindListens(f ListenFilter) ([]Listen, error) {
	return c.askListens(uapi.CmdListenFind, f.encode)
}

func (c *Client) dumpListens() ([]Listen, error) { return c.askListens(uapi.CmdListenGet, nil) }

func (c *Client) askListens(cmd uint8, fill func(encoder)) ([]Listen, error) {
	listens, err := ask(c, cmd, netlink.Dump, fill, (*Listen).decodeNoting)
	for i := range listens {
		listens[i] = listens[i].finished()
	}
	return listens, err
}

// ListensContext lists the administrator's listens by name, then the consumers', and gives up when ctx ends.
// The list never mixes two applied configurations. A listen that is added or deleted
// meanwhile may or may not be in it; every other one is, once.
func (c *Client) ListensContext(ctx context.Context) (listens []Listen, err error) {
	err = c.onOwnSocket(ctx, func(own *Client) error {
		_, err := own.consistently(readTries, func(s Status) uint32 { return s.epoch }, func() (err error) {
			listens, err = own.dumpListens()
			return err
		})
		return err
	})
	return listens, err
}
