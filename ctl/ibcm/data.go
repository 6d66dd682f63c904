// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"ibcm/ctl/internal/scan"
	"ibcm/ctl/internal/uapi"
)

// DataLen is how many bytes of a request's private data can be matched.
const DataLen = uapi.DataLen

// The IP CM header, which rdma_cm puts at the start of private data.
const (
	headerIPVersion   = 1
	headerSource      = 4
	headerDestination = 20
)

// Data demands that the bits of private data which are set in Mask equal those of Value.
type Data struct{ Value, Mask [DataLen]byte }

// demand adds bits to d. It fails if d already demands the opposite of one.
func (d *Data) demand(offset int, value, mask []byte) bool {
	for i := range value {
		if (d.Value[offset+i]^value[i])&d.Mask[offset+i]&mask[i] != 0 {
			return false
		}
		d.Value[offset+i] |= value[i] & mask[i]
		d.Mask[offset+i] |= mask[i]
	}
	return true
}

// Add reads OFFSET:HEX or OFFSET:HEX/HEXMASK, and adds it to what d demands.
func (d *Data) Add(text string) error {
	position, rest, ok := scan.Cut(text, ":")
	if !ok {
		return fmt.Errorf("%q is not OFFSET:HEX or OFFSET:HEX/HEXMASK", text)
	}
	offset, err := scan.Number(position, "an offset", 0, DataLen-1)
	if err != nil {
		return err
	}
	valueText, maskText, hasMask := scan.Cut(rest, "/")
	value, err := scan.Hex(valueText)
	if err != nil {
		return err
	}
	mask := slices.Repeat([]byte{0xff}, len(value))
	if hasMask {
		if mask, err = scan.Hex(maskText); err != nil {
			return err
		}
	}
	switch {
	case len(mask) != len(value):
		return fmt.Errorf("in %q the value and the mask differ in length", text)
	case int(offset)+len(value) > DataLen:
		return fmt.Errorf("%q reaches past the %d bytes of private data", text, DataLen)
	case slices.Max(mask) == 0:
		return fmt.Errorf("the mask of %q compares nothing", text)
	case !d.demand(int(offset), value, mask):
		return fmt.Errorf("%q contradicts other data", text)
	}
	return nil
}

// Strings returns one value in Add's syntax for each run of compared bytes.
func (d *Data) Strings() (runs []string) {
	for start, end := 0, 0; d != nil && start < DataLen; start = end + 1 {
		for end = start; end < DataLen && d.Mask[end] != 0; {
			end++
		}
		if end == start {
			continue
		}
		run := fmt.Sprintf("%d:%x", start, d.Value[start:end])
		if slices.Min(d.Mask[start:end]) != 0xff {
			run += fmt.Sprintf("/%x", d.Mask[start:end])
		}
		runs = append(runs, run)
	}
	return runs
}

func (d *Data) demandHeader(offset int, p netip.Prefix) bool {
	if !p.IsValid() {
		return true
	}
	address, version := p.Addr().AsSlice(), byte(0x60)
	if p.Addr().Is4() {
		offset, version = offset+mappedBits/8, 0x40
	}
	mask := make([]byte, len(address))
	for bit := range p.Bits() {
		mask[bit/8] |= 0x80 >> (bit % 8)
	}
	return d.demand(headerIPVersion, []byte{version}, []byte{0xf0}) && d.demand(offset, address, mask)
}

// ErrContradiction is about a listen that no request could match.
var ErrContradiction = errors.New("to, claimed-from and data contradict each other")

// WithHeader returns d, which may be nil, with the addresses of the IP CM header
// added. A prefix that is not valid is left out.
func (d *Data) WithHeader(claimedFrom, to netip.Prefix) (Data, error) {
	var all Data
	if d != nil {
		all = *d
	}
	if !all.demandHeader(headerSource, claimedFrom) || !all.demandHeader(headerDestination, to) {
		return Data{}, ErrContradiction
	}
	return all, nil
}
