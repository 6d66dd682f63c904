// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"encoding/hex"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ibcm/ctl/internal/scan"
	"ibcm/ctl/internal/uapi"
)

// This file reads hosts as people write them. A form that can mean only one thing is
// taken. Any other gets a message that shows what to write.

var (
	// A GUID as ibstat, ibv_devinfo, srp_daemon and "ip link" print it.
	guidDigits = regexp.MustCompile(
		`^(?:0x([0-9a-f]{1,16})|([0-9a-f]{16}|(?:[0-9a-f]{4}:){3}[0-9a-f]{4}|(?:[0-9a-f]{2}:){7}[0-9a-f]{2}))$`,
	)
	hostName = regexp.MustCompile(`^[a-z][-a-z0-9_.,\[\]]*$`)
)

func parseGUID(digits string) (GUID, bool) {
	parts := guidDigits.FindStringSubmatch(digits)
	if parts == nil {
		return 0, false
	}
	guid, err := strconv.ParseUint(strings.ReplaceAll(parts[1]+parts[2], ":", ""), 16, 64)
	return GUID(guid), err == nil
}

// IsColonGUID reports whether text is as in 0002:c903:0000:0020 or 00:02:c9:03:00:00:00:20.
// The second is an IPv6 address too, but one that no host can have.
func IsColonGUID(text string) bool {
	colons := strings.Count(text, ":")
	return (colons == 3 || colons == 7) && guidDigits.MatchString(scan.Fold(text))
}

// isWholeGUID reports whether text has the 16 digits of a GUID, which no LID and no address has.
func isWholeGUID(text string) bool {
	digits := strings.TrimPrefix(scan.Fold(text), "0x")
	return len(digits) == 16 && strings.Trim(digits, "0123456789abcdef") == ""
}

// parseAddress reads an IP address, perhaps in brackets, or a GID, perhaps without its colons.
func parseAddress(text string) (netip.Addr, bool) {
	if inner, ok := strings.CutPrefix(text, "["); ok {
		text = strings.TrimSuffix(inner, "]")
	}
	addr, err := netip.ParseAddr(text)
	if err != nil {
		if raw, err := hex.DecodeString(strings.TrimPrefix(text, "0x")); err == nil && len(raw) == 16 {
			return netip.AddrFrom16([16]byte(raw)), true
		}
	}
	return addr, err == nil && addr.Zone() == ""
}

// adviceFor says what to write in place of a text that is no address.
func adviceFor(text string) string {
	before := func(separator string) string {
		host, _, found := scan.Cut(text, separator)
		if _, ok := parseAddress(host); found && ok {
			return host
		}
		return ""
	}
	number, numberErr := strconv.ParseUint(text, 0, 32)
	guid, isGUID := parseGUID(text)
	hardware, _ := net.ParseMAC(text)
	withPort, portErr := netip.ParseAddrPort(text)
	label := scan.Labelled.FindStringSubmatch(text)
	member, membership, _ := scan.Cut(text, "=")
	memberGUID, isMember := parseGUID(strings.TrimPrefix(member, guidPrefix))
	switch {
	case isMember && slices.Contains([]string{"full", "limited", "both"}, membership):
		return fmt.Sprintf("write %s without the membership of its partitions.conf; via names the partition",
			memberGUID)
	case numberErr == nil && number > 0 && number <= uapi.LIDMax:
		return fmt.Sprintf("for a LID, write lid:%d", number)
	case isGUID:
		return "for the GUID of a port, write " + guid.String()
	case len(hardware) == 20:
		return "for this IPoIB address, write guid:0x" + hex.EncodeToString(hardware[12:])
	case len(hardware) == 6:
		return "ibcm does not match MAC addresses; write the host's IP address"
	case portErr == nil:
		return fmt.Sprintf("write the address %s, and give the port as the service", withPort.Addr())
	case before("%") != "":
		return fmt.Sprintf("write %s, and name the RDMA device with device", before("%"))
	case before("@") != "":
		return fmt.Sprintf("write the address %s without its Lustre network", before("@"))
	case strings.Index(text, "@") > 0:
		return fmt.Sprintf("write %s without its Lustre network, or a group as @NAME", text[:strings.Index(text, "@")])
	case text == "any" || text == "all" || text == "*":
		return "to match every host, leave from out of the listen"
	case label != nil && strings.HasSuffix(label[1], "guid"):
		return "for the GUID of a port, write guid:" + label[2]
	case label != nil && strings.HasSuffix(label[1], "lid"):
		return "for a LID, write lid:" + label[2]
	case label != nil:
		return "write only the address, " + label[2]
	case hostName.MatchString(text):
		return "this takes no name; write an address, such as 192.0.2.9"
	case strings.ContainsAny(text, " ;\n"):
		return "this takes one host"
	case strings.ContainsAny(text, `"'`):
		return "write it without quotes"
	}
	return "write 192.0.2.9, 192.0.2.0/24, 192.0.2.10-192.0.2.50 or 2001:db8::/64, without leading zeros in IPv4"
}

func notAnAddress(text string) error {
	return fmt.Errorf("%q is not an address; %s", text, adviceFor(scan.Fold(text)))
}

func parsePrefixLength(text string, addr netip.Addr) (int, error) {
	mask, err := netip.ParseAddr(text)
	if err != nil || !mask.Is4() || !addr.Is4() {
		count, err := scan.Number(text, "a prefix length", 0, uint64(addr.BitLen()))
		return int(count), err
	}
	count, size := net.IPMask(mask.AsSlice()).Size()
	if size == 0 {
		return 0, fmt.Errorf("%s is not a netmask, whose ones all come first, as in 255.255.255.0", mask)
	}
	return count, nil
}

// ParsePrefix reads an IP address or a GID, with or without a prefix length or a netmask.
func ParsePrefix(text string) (netip.Prefix, error) {
	host, length, hasLength := scan.Cut(scan.Fold(text), "/")
	addr, ok := parseAddress(host)
	if !ok || strings.Contains(length, "(") {
		return netip.Prefix{}, notAnAddress(text)
	}
	prefix := netip.PrefixFrom(addr, addr.BitLen())
	if hasLength {
		count, err := parsePrefixLength(length, addr)
		if err != nil {
			return netip.Prefix{}, err
		}
		prefix = netip.PrefixFrom(addr, count)
	}
	if prefix != prefix.Masked() {
		return netip.Prefix{},
			fmt.Errorf("%q has bits set past its prefix; write %s for the network or %s for the host",
				text, prefix.Masked(), addr)
	}
	return unmap(prefix), nil
}

// ParseAddresses reads what ParsePrefix does, or a range.
func ParseAddresses(text string) (Source, error) {
	folded := scan.Fold(text)
	if !strings.ContainsAny(folded, "-*") && !strings.Contains(folded, ".[") {
		prefix, err := ParsePrefix(text)
		return Source{Prefix: prefix}, err
	}
	if first, last, ok, err := scan.IPv4Pattern(folded); ok && err != nil {
		return Source{}, fmt.Errorf("%q %w", text, err)
	} else if ok {
		return addressRange(netip.AddrFrom4(first), netip.AddrFrom4(last)), nil
	}
	low, high, _ := scan.Cut(folded, "-")
	first, firstOK := parseAddress(low)
	last, lastOK := parseAddress(high)
	switch first, last = first.Unmap(), last.Unmap(); {
	case IsColonGUID(low) && IsColonGUID(high):
		return Source{}, fmt.Errorf("%q is a range of GUIDs, and this takes one host", text)
	case !firstOK || !lastOK:
		return Source{}, notAnAddress(text)
	case first.Is4() != last.Is4():
		return Source{}, fmt.Errorf("the range %q has an IPv4 and an IPv6 end", text)
	case last.Less(first):
		return Source{}, fmt.Errorf("the range %q runs backward", text)
	}
	return addressRange(first, last), nil
}

// ParseSource reads what ParsePrefix does; a range such as 192.0.2.10-192.0.2.50, 192.0.2.[10-50]
// or 192.0.2.*; lid:12 or lid:16-31; or a GUID, as guid:0x0002c90300000020 or with colons.
func ParseSource(text string) (Source, error) {
	if IsColonGUID(text) || isWholeGUID(text) {
		text = guidPrefix + text
	}
	switch kind, rest, _ := scan.Cut(scan.Fold(text), ":"); {
	case kind == "lid":
		first, last, err := scan.Range(rest, "a LID", 1, uapi.LIDMax)
		return Source{FirstLID: LID(first), LastLID: LID(last)}, err
	case kind == "guid":
		guid, ok := parseGUID(rest)
		if !ok || guid == 0 {
			return Source{},
				fmt.Errorf("%q is not a GUID; write guid:0x0002c90300000020 or guid:0002:c903:0000:0020", text)
		}
		return Source{GUID: guid}, nil
	case kind == "gid":
		return ParseAddresses(rest)
	case strings.HasPrefix(kind, "@"):
		return Source{}, fmt.Errorf("%q is a group, and a group cannot stand here", text)
	}
	return ParseAddresses(text)
}
