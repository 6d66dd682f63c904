// SPDX-License-Identifier: GPL-2.0

// Package words makes the pieces of text that several commands print.
package words

import (
	"fmt"
	"os/user"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/lists"
)

// Printable escapes whatever a terminal would act on. Device names and file contents come from others.
func Printable(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		return text
	}
	quoted := strconv.Quote(text)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}

// Shortened keeps the first few of a long list, and counts the rest.
func Shortened(list []string) []string {
	const shown = 3
	if len(list) <= shown+1 {
		return list
	}
	return append(list[:shown:shown], fmt.Sprintf("+%d more", len(list)-shown))
}

// Counted puts a number before a noun, as in "2 bans".
func Counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

var saAttributes = map[ibcm.ServiceID]string{
	0x01: "ClassPortInfo", 0x03: "InformInfo", 0x11: "NodeRecord", 0x12: "PortInfoRecord", 0x18: "SMInfoRecord",
	0x20: "LinkRecord", 0x30: "GuidInfoRecord", 0x31: "ServiceRecord", 0x33: "PKeyTableRecord", 0x35: "PathRecord",
	0x38: "MCMemberRecord", 0x3a: "MultiPathRecord",
}

// Subject names what a MAD of a class asks for: a service for the CM, an attribute for the others.
func Subject(class ibcm.Class, id ibcm.ServiceID) string {
	switch {
	case class == ibcm.ClassCM && id.Name() != "":
		return fmt.Sprintf("%s (%s)", id.Name(), id)
	case class == ibcm.ClassCM:
		return id.String()
	case class == ibcm.ClassSA && saAttributes[id] != "":
		return saAttributes[id]
	}
	return fmt.Sprintf("attribute 0x%04x", uint64(id))
}

// Direction says who asked for a connection.
func Direction(initiated bool) string {
	if initiated {
		return "initiated"
	}
	return "accepted"
}

var users sync.Map

// User names a user, or gives its number.
func User(uid ibcm.UID) string {
	name, known := users.Load(uid)
	if !known {
		name = strconv.FormatUint(uint64(uid), 10)
		if found, err := user.LookupId(name.(string)); err == nil {
			name = found.Username
		}
		users.Store(uid, name)
	}
	return name.(string)
}

// Hosts names the first few of some hosts.
func Hosts[T fmt.Stringer](hosts []T) string {
	return strings.Join(Shortened(lists.Map(hosts, T.String)), ", ")
}

// On follows the name of a host with its via, unless that is the one of a fabric without tenants.
func On(host any, via ibcm.Via) string {
	if via == 0 || via == ibcm.Untagged || via == ibcm.DefaultPKey {
		return fmt.Sprint(host)
	}
	return fmt.Sprintf("%s via %s", host, via)
}
