// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"ibcm/ctl/internal/scan"
	"ibcm/ctl/internal/uapi"
)

// Via is the network that a packet travels on: a VLAN on RoCE, and a partition on InfiniBand and
// Omni-Path. 0 is not known, or in a rule, any.
type Via uint16

// The vias of a fabric that has no tenants.
const (
	Untagged    Via = uapi.ViaUntagged
	DefaultPKey Via = 0xffff
)

// VLAN gives the via of a VLAN ID. A tag with the ID 0 only carries a priority.
func VLAN(id uint16) Via { return cmp.Or(Via(id), Untagged) }

// PKey gives the via of a partition, whose full and limited members differ in the top bit.
func PKey(key uint16) Via { return Via(key) | uapi.ViaPkey }

// IsPKey reports whether v is a partition.
func (v Via) IsPKey() bool { return v >= uapi.ViaPkey }

// Covers reports whether a rule for v holds on other.
func (v Via) Covers(other Via) bool { return v == 0 || v == other }

func (v Via) String() string {
	switch {
	case v == 0:
		return ""
	case v == Untagged:
		return "untagged"
	case v.IsPKey():
		return fmt.Sprintf("pkey:0x%04x", uint16(v))
	}
	return "vlan:" + strconv.Itoa(int(v))
}

// MarshalText writes what String returns.
func (v Via) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (v *Via) UnmarshalText(text []byte) (err error) {
	if *v = 0; len(text) > 0 {
		*v, err = ParseVia(string(text))
	}
	return err
}

// IsInterface reports whether a value of via is the name of a network interface, which ParseVia does not take.
func IsInterface(text string) bool {
	folded := scan.Fold(text)
	return folded != "untagged" && folded != "" && !strings.ContainsAny(folded, ":/= \t") &&
		strings.Trim(folded, "0123456789.") != "" && !strings.HasPrefix(folded, "0x")
}

// ParseVia reads vlan:100, untagged or pkey:0x8001.
func ParseVia(text string) (Via, error) {
	switch kind, value, _ := scan.Cut(scan.Fold(text), ":"); {
	case scan.Fold(text) == "untagged":
		return Untagged, nil
	case kind == "vlan" && value == "0":
		return 0, fmt.Errorf("%q is no VLAN; for packets without one, write untagged", text)
	case kind == "vlan":
		id, err := scan.Number(value, "a VLAN ID", 1, uapi.VlanMax)
		return Via(id), err
	case kind == "pkey" || kind == "p_key":
		digits, isHex := strings.CutPrefix(value, "0x")
		key, err := strconv.ParseUint(digits, 16, 16)
		if !isHex || err != nil || PKey(uint16(key)) == uapi.ViaPkey {
			return 0, fmt.Errorf("%q is not a P_Key; write it in hexadecimal, from pkey:0x8001 to pkey:0xffff", text)
		}
		return PKey(uint16(key)), nil
	}
	return 0, fmt.Errorf("%q is not a network; write vlan:100, untagged, pkey:0x8001 or the name of an interface", text)
}

// Users is a range of user IDs, both ends included.
type Users struct{ First, Last UID }

func (u Users) String() string { return scan.FormatRange(uint64(u.First), uint64(u.Last)) }

func compareUsers(a, b Users) int {
	return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(a.Last, b.Last))
}
