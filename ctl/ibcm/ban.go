// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"cmp"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/mdlayher/netlink"

	"ibcm/ctl/internal/uapi"
)

const (
	// MaxBan is the longest that a ban with an end may last.
	MaxBan = uapi.BanMaxDays * day
	// MaxBans is how many bans there may be.
	MaxBans = uapi.BansMax
	// MaxBanLabel is how many bytes the Owner and the Name of a ban may have.
	MaxBanLabel = uapi.BanLabelMax

	day = 24 * time.Hour
)

// ErrTooManyBans is about bans that are more than MaxBans all by themselves.
var ErrTooManyBans error = &Error{Errno: syscall.ENOSPC,
	Message: fmt.Sprintf("there are at most %d bans; ban a prefix in place of its hosts", MaxBans)}

// Ban refuses hosts whatever the listens say. The module keeps it until it is unloaded, and the package saved for
// longer.
type Ban struct {
	Hosts  Source
	Left   time.Duration // 0 if it has no end
	Reason string        // if this is empty, a ban that exists keeps its own
	Author *UID          // if this is nil, the module takes the caller's login
	Hits   uint64        // how often it has refused
	Force  bool          // a ban that exists may be shortened
	Via    Via           // on which alone it holds; 0 is all
	Owner  string        // bans of one host by different owners stack; "" is the administrator
	Name   string        // under which the host was banned; if this is empty, a ban that exists keeps its own
}

// Banned is what tells one ban from another.
type Banned struct {
	Hosts Source
	Via   Via
	Owner string
}

// Whom says whom b bans.
func (b Ban) Whom() Banned { return Banned{b.Hosts, b.Via, b.Owner} }

func (b Banned) String() string {
	if b.Via == 0 {
		return b.Hosts.String()
	}
	return b.Hosts.String() + " via " + b.Via.String()
}

// Compare orders bans by their hosts.
func (b Banned) Compare(other Banned) int {
	return cmp.Or(b.Hosts.Compare(other.Hosts), cmp.Compare(b.Via, other.Via), cmp.Compare(b.Owner, other.Owner))
}

// Overlaps reports whether some host is in both, whoever their owners are.
func (b Banned) Overlaps(other Banned) bool {
	return (b.Via.Covers(other.Via) || other.Via == 0) && b.Hosts.Overlaps(other.Hosts)
}

// UID is the number of a user.
type UID uint32

// Outlasts reports whether b ends later than other, by more than the module's rounding.
func (b Ban) Outlasts(other Ban) bool {
	return other.Left != 0 && (b.Left == 0 || b.Left > other.Left+2*time.Second)
}

// banList is the request of ban-add and ban-del, and the answer of the first.
type banList struct {
	Bans  []Ban
	Count int
}

// Ban adds bans, or makes those that exist last longer. It starts to end the connections of all banned
// hosts, and returns how many those are; AwaitEnd can wait for them. The bans take effect together or not at all.
func (c *Client) Ban(bans ...Ban) (ending int, err error) {
	if len(bans) == 0 {
		return 0, nil
	} else if len(bans) > MaxBans {
		return 0, ErrTooManyBans
	}
	answer, err := askOne(c, uapi.CmdBanAdd, banList{Bans: bans}.encode, (*banList).decode)
	return answer.Count, err
}

// Unban lifts the bans of exactly these hosts, together or not at all.
func (c *Client) Unban(hosts ...Banned) error {
	if len(hosts) == 0 {
		return nil
	}
	return c.do(uapi.CmdBanDel,
		banList{Bans: formatAll(hosts,
			func(b Banned) Ban { return Ban{Hosts: b.Hosts, Via: b.Via, Owner: b.Owner} })}.encode)
}

// Bans lists the bans, in order.
func (c *Client) Bans() (bans []Ban, err error) {
	_, err = c.consistently(readTries, func(s Status) uint32 { return s.banSerial }, func() (err error) {
		bans, err = ask(c, uapi.CmdBanGet, netlink.Dump, nil, (*Ban).decode)
		return err
	})
	slices.SortFunc(bans, func(a, b Ban) int { return a.Whom().Compare(b.Whom()) })
	return bans, err
}
