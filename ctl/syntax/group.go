// SPDX-License-Identifier: GPL-2.0

package syntax

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/scan"
	"ibcm/ctl/internal/uapi"
)

// ParseGroupName checks a group's name, which may have its @ in front.
func ParseGroupName(text string) (string, error) {
	return ParseName(strings.TrimPrefix(strings.TrimSpace(text), "@"))
}

// AddMember reads one host, and leaves the members unsorted.
func AddMember(g *ibcm.Group, text string) error {
	// Duplicates count here. They are few in any file that is meant well.
	if len(g.Members) == ibcm.MaxMembers+ibcm.MaxMembers/4 {
		return fmt.Errorf("the groups have at most %d members", ibcm.MaxMembers)
	}
	source, err := ibcm.ParseSource(text)
	g.Members = append(g.Members, source)
	return err
}

// ParseGroup makes a group from the values of its keys. Reading members-file is left to the caller. Any error is a
// *KeyError.
func ParseGroup(values Values, known Names) (ibcm.Group, error) {
	room := min(len(values["members"]), ibcm.MaxMembers)
	g, err := parseValues([]key[ibcm.Group]{
		{name: "name", required: true, set: func(g *ibcm.Group, text string) (err error) {
			g.Members = make([]ibcm.Source, 0, room)
			g.Name, err = ParseGroupName(text)
			return err
		}},
		{name: "members", list: true, hosts: true, mayBeEmpty: true, set: AddMember},
		{name: "members-file", list: true, mayBeEmpty: true, set: func(*ibcm.Group, string) error { return nil }},
	}, values, known)
	g.Members = ibcm.SortSources(g.Members)
	g.Count = len(g.Members)
	return g, err
}

// ParseReason checks the reason for a ban.
func ParseReason(text string) (string, error) {
	if text = strings.TrimSpace(text); len(text) > uapi.NoteMax || !utf8.ValidString(text) {
		return "", fmt.Errorf("a reason is UTF-8 text of at most %d bytes", uapi.NoteMax)
	}
	return text, nil
}

// ParseBanTime reads 90s, 1h30m or 7d.
func ParseBanTime(text string) (time.Duration, error) {
	left, err := ParseDuration(text, ibcm.MaxBan)
	if number, inDays := strings.CutSuffix(scan.Fold(text), "d"); inDays {
		var days uint64
		days, err = scan.Number(number, "", 1, uapi.BanMaxDays)
		left = time.Duration(days) * 24 * time.Hour
	}
	if err != nil {
		return 0, fmt.Errorf("%q is not a time of up to %dd; write it with a unit, as in 90s, 1h or 7d", text,
			uapi.BanMaxDays)
	}
	return left, nil
}

// Administrator is the owner of a ban that names none. In an ibcm.Ban it is "".
const Administrator = "admin"

// ParseOwner checks the owner of a ban, in which letter case makes no difference.
func ParseOwner(text string) (string, error) {
	owner, err := ParseName(scan.Fold(text))
	if owner == Administrator {
		return "", nil
	}
	return owner, err
}
