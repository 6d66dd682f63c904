// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"encoding/binary"
	"errors"
	"math"
	"net/netip"
	"time"

	"github.com/mdlayher/netlink"

	"ibcm/ctl/internal/uapi"
)

// encoder and decoder add ibcm's own types to those of the netlink package.
type (
	encoder struct{ *netlink.AttributeEncoder }
	decoder struct{ *netlink.AttributeDecoder }
)

var errLength = errors.New("an attribute has the wrong length")

func encode(fill func(encoder)) ([]byte, error) {
	e := encoder{netlink.NewAttributeEncoder()}
	if fill != nil {
		fill(e)
	}
	return e.Encode()
}

func (e encoder) nest(attr uint16, fill func(encoder)) {
	e.Nested(attr, func(inner *netlink.AttributeEncoder) error {
		fill(encoder{inner})
		return nil
	})
}

func (e encoder) fail(err error) { e.Do(0, func() ([]byte, error) { return nil, err }) }

func isZero[T comparable](value T) bool { return value == *new(T) }

// wholeMilliseconds rounds down, but never to 0, which to the module means "off".
func (e encoder) wholeMilliseconds(d time.Duration, most int64) int64 {
	if d < 0 || d.Milliseconds() > most {
		e.fail(errors.New("a time is out of range"))
	}
	if d > 0 {
		d = max(d, time.Millisecond)
	}
	return d.Milliseconds()
}

func (e encoder) milliseconds32(attr uint16, d time.Duration) {
	e.Uint32(attr, uint32(e.wholeMilliseconds(d, math.MaxUint32)))
}

func (e encoder) milliseconds64(attr uint16, d time.Duration) {
	e.Uint64(attr, uint64(e.wholeMilliseconds(d, math.MaxInt64)))
}

func (e encoder) seconds(attr uint16, period time.Duration) {
	if period < 0 || period > uapi.PeriodMax*time.Second || period%time.Second != 0 {
		e.fail(errors.New("a limit's period is whole seconds, up to an hour"))
	}
	e.Uint16(attr, uint16(period/time.Second))
}

func (e encoder) service(attr uint16, s Service) {
	order := binary.NativeEndian
	e.Bytes(attr, order.AppendUint64(order.AppendUint64(nil, uint64(s.First)), uint64(s.Last)))
}

func (e encoder) gid(attr uint16, addr netip.Addr) {
	bytes := addr.As16()
	e.Bytes(attr, bytes[:])
}

func (e encoder) address(attr uint16, addr netip.Addr) { e.gid(attr, addr) }

func (e encoder) prefix(attr uint16, p netip.Prefix) {
	if !p.IsValid() {
		e.fail(errors.New("a prefix is not valid"))
	}
	p = Mapped(p)
	bytes := p.Addr().As16()
	e.Bytes(attr, append(bytes[:], byte(p.Bits())))
}

func (e encoder) span(attr uint16, first, last uint32) {
	order := binary.NativeEndian
	e.Bytes(attr, order.AppendUint32(order.AppendUint32(nil, first), last))
}

// decode calls field for each attribute. Those that it does not know are a newer module's.
func decode[T any](data []byte, field func(*T, decoder)) (result T, err error) {
	d, err := netlink.NewAttributeDecoder(data)
	if err != nil {
		return result, err
	}
	for d.Next() {
		field(&result, decoder{d})
	}
	return result, d.Err()
}

func nested[T any](d decoder, field func(*T, decoder)) (result T) {
	d.Do(func(data []byte) (err error) {
		result, err = decode(data, field)
		return err
	})
	return result
}

// whole makes a decoder fail on any attribute past the last one known. Leaving that out could widen a rule.
func whole[T any](last uint16, field func(*T, decoder)) func(*T, decoder) {
	return func(item *T, a decoder) {
		if a.Type() > last {
			a.Do(func([]byte) error { return ErrNewerModule })
		}
		field(item, a)
	}
}

// exactly fills bytes from an attribute of the same length.
func (d decoder) exactly(bytes []byte) {
	d.Do(func(data []byte) error {
		if len(data) != len(bytes) {
			return errLength
		}
		copy(bytes, data)
		return nil
	})
}

func (d decoder) gid() netip.Addr {
	var bytes [16]byte
	d.exactly(bytes[:])
	return netip.AddrFrom16(bytes)
}

func (d decoder) address() netip.Addr { return d.gid().Unmap() }

func (d decoder) milliseconds32() time.Duration { return time.Duration(d.Uint32()) * time.Millisecond }
func (d decoder) milliseconds64() time.Duration { return time.Duration(d.Uint64()) * time.Millisecond }
func (d decoder) seconds() time.Duration        { return time.Duration(d.Uint16()) * time.Second }
func (d decoder) time() time.Time               { return time.Unix(0, int64(d.Uint64())) }

func (d decoder) prefix() netip.Prefix {
	var bytes [17]byte
	d.exactly(bytes[:])
	return unmap(netip.PrefixFrom(netip.AddrFrom16([16]byte(bytes[:16])), int(bytes[16])))
}

func (d decoder) service() Service {
	var bytes [16]byte
	d.exactly(bytes[:])
	return Service{ServiceID(binary.NativeEndian.Uint64(bytes[:])), ServiceID(binary.NativeEndian.Uint64(bytes[8:]))}
}

func (d decoder) Span() (first, last uint32) {
	var bytes [8]byte
	d.exactly(bytes[:])
	return binary.NativeEndian.Uint32(bytes[:]), binary.NativeEndian.Uint32(bytes[4:])
}

type number interface {
	~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr | ~int32 | ~int
}

func setNumber[T, V number](field *T, value V) { *field = T(value) }

func setOptional[T, V number](field **T, value V) { *field = new(T(value)) }
