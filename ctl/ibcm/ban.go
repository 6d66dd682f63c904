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

	// With a Class, this is a host limit. It leaves connections alone, and limits the management requests of that
	// class as a MADLimit with From does. It has no Via and no Owner.
	Class Class
	Limit Rate
	Burst uint32
	Audit bool
}

// Banned is what tells one ban from another.
type Banned struct {
	Hosts Source
	Via   Via
	Owner string
	Class Class
}

// Whom says whom b bans.
func (b Ban) Whom() Banned { return Banned{b.Hosts, b.Via, b.Owner, b.Class} }

// MADLimit gives a host limit in the form of a limit of the configuration.
func (b Ban) MADLimit() MADLimit {
	l := MADLimit{Class: b.Class, From: []Source{b.Hosts}, Audit: b.Audit, Limited: b.Hits}
	if b.Limit.Count != 0 {
		l.Limit, l.Burst = b.Limit, cmp.Or(b.Burst, b.Limit.Count)
	}
	return l
}

// HasRateOf reports whether two host limits allow the same. Two bans always do.
func (b Ban) HasRateOf(other Ban) bool {
	if b.Class == 0 {
		return true
	}
	ours, theirs := b.MADLimit(), other.MADLimit()
	return ours.Limit == theirs.Limit && ours.Burst == theirs.Burst && ours.Audit == theirs.Audit
}

func (b Banned) String() string {
	if b.Via == 0 {
		return b.Hosts.String()
	}
	return b.Hosts.String() + " via " + b.Via.String()
}

// Compare orders bans by their hosts.
func (b Banned) Compare(other Banned) int {
	return cmp.Or(b.Hosts.Compare(other.Hosts), cmp.Compare(b.Via, other.Via), cmp.Compare(b.Owner, other.Owner),
		cmp.Compare(b.Class, other.Class))
}

// Overlaps reports whether some host is in both, whoever their owners are.
func (b Banned) Overlaps(other Banned) bool {
	return b.Class == other.Class && (b.Via.Covers(other.Via) || other.Via == 0) && b.Hosts.Overlaps(other.Hosts)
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

// byKind separates bans from host limits, since one request cannot have both.
func byKind(all []Ban) (lists [][]Ban) {
	for _, limits := range []bool{false, true} {
		if some := slices.DeleteFunc(slices.Clone(all),
			func(b Ban) bool { return b.Class != 0 != limits }); len(some) > 0 {
			lists = append(lists, some)
		}
	}
	return lists
}

// Ban adds bans, or makes those that exist last longer. It starts to end the connections of all banned
// hosts, and returns how many those are; AwaitEnd can wait for them. The bans take effect together or not at all,
// and so do any host limits after them.
func (c *Client) Ban(bans ...Ban) (ending int, err error) {
	if len(bans) > MaxBans {
		return 0, ErrTooManyBans
	}
	for _, some := range byKind(bans) {
		answer, err := askOne(c, uapi.CmdBanAdd, banList{Bans: some}.encode, (*banList).decode)
		if ending += answer.Count; err != nil {
			return ending, err
		}
	}
	return ending, nil
}

// Unban lifts the bans of exactly these hosts, together or not at all.
func (c *Client) Unban(hosts ...Banned) error {
	bans := formatAll(hosts,
		func(b Banned) Ban { return Ban{Hosts: b.Hosts, Via: b.Via, Owner: b.Owner, Class: b.Class} })
	for _, some := range byKind(bans) {
		if err := c.do(uapi.CmdBanDel, banList{Bans: some}.encode); err != nil {
			return err
		}
	}
	return nil
}

// banFilter is the request of ban-get. Any Class asks for all host limits.
type banFilter struct {
	Hosts *Source
	Via   Via
	Class Class
}

func (c *Client) listBans(filters ...banFilter) (bans []Ban, err error) {
	_, err = c.consistently(readTries, func(s Status) uint32 { return s.banSerial }, func() error {
		bans = nil
		for _, filter := range filters {
			found, err := ask(c, uapi.CmdBanGet, netlink.Dump, filter.encode, (*Ban).decode)
			if err != nil {
				return err
			}
			bans = append(bans, found...)
		}
		return nil
	})
	slices.SortFunc(bans, func(a, b Ban) int { return a.Whom().Compare(b.Whom()) })
	return bans, err
}

// Bans lists the bans, in order.
func (c *Client) Bans() ([]Ban, error) { return c.listBans(banFilter{}) }

// BansOf lists the bans of exactly these hosts on via, by any owner. For a few hosts, its time does not grow with the
// number of bans.
func (c *Client) BansOf(via Via, hosts ...Source) ([]Ban, error) {
	const few = 256
	filters, wanted := []banFilter{{}}, map[Source]bool{}
	if len(hosts) <= few {
		filters = formatAll(hosts, func(host Source) banFilter { return banFilter{Hosts: &host, Via: via} })
	}
	for _, host := range hosts {
		wanted[host] = true
	}
	bans, err := c.listBans(filters...)
	return slices.DeleteFunc(bans, func(b Ban) bool { return b.Via != via || !wanted[b.Hosts] }), err
}

// HostLimits lists the host limits, in order.
func (c *Client) HostLimits() ([]Ban, error) {
	if status, err := c.Status(); err != nil || status.HostLimits == 0 {
		return nil, err
	}
	return c.listBans(banFilter{Class: ClassSA})
}

// BansAndHostLimits is Bans, followed by HostLimits.
func (c *Client) BansAndHostLimits() ([]Ban, error) {
	bans, bansErr := c.Bans()
	limits, err := c.HostLimits()
	return append(bans, limits...), cmp.Or(bansErr, err)
}
