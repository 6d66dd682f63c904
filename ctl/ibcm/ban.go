// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mdlayher/netlink"

	"ibcm/ctl/internal/uapi"
)

// MaxBan is the longest that a ban with an end may last.
const MaxBan = uapi.BanMaxDays * day

const (
	day = 24 * time.Hour
	// bansAtOnce fill most of a message.
	bansAtOnce = 1024
)

// Ban refuses hosts whatever the listens say. The module keeps it until it is unloaded.
type Ban struct {
	Hosts Source
	Left  time.Duration // 0 if it has no end
}

// ParseBanTime reads 90s, 1h30m or 7d.
func ParseBanTime(text string) (time.Duration, error) {
	left, err := ParseDuration(text, MaxBan)
	if number, inDays := strings.CutSuffix(fold(text), "d"); inDays {
		var days uint64
		days, err = parseNumber(number, "", 1, uapi.BanMaxDays)
		left = time.Duration(days) * day
	}
	if err != nil {
		return 0, fmt.Errorf("%q is not a time of up to %dd; write it with a unit, as in 90s, 1h or 7d", text, uapi.BanMaxDays)
	}
	return left, nil
}

// banList is the request of ban-add and ban-del, and the answer of the first.
type banList struct {
	Bans  []Ban
	Count int
}

// Ban adds bans, or gives those that exist a new end. It starts to end the connections of all banned
// hosts, and returns how many those are; AwaitEnd can wait for them. Up to 1,024 bans take effect
// together or not at all.
func (c *Client) Ban(bans ...Ban) (ending int, err error) {
	for some := range slices.Chunk(bans, bansAtOnce) {
		answer, err := askOne(c, uapi.CmdBanAdd, banList{Bans: some}.encode, (*banList).decode)
		if ending = max(ending, answer.Count); err != nil {
			return ending, err
		}
	}
	return ending, nil
}

// Unban lifts the bans of exactly these hosts.
func (c *Client) Unban(hosts ...Source) error {
	for some := range slices.Chunk(hosts, bansAtOnce) {
		bans := make([]Ban, len(some))
		for i := range some {
			bans[i].Hosts = some[i]
		}
		if err := c.do(uapi.CmdBanDel, banList{Bans: bans}.encode); err != nil {
			return err
		}
	}
	return nil
}

// Bans lists the bans, in order.
func (c *Client) Bans() (bans []Ban, err error) {
	_, err = c.consistently(readTries, func(s Status) uint32 { return s.banSerial }, func() (err error) {
		bans, err = ask(c, uapi.CmdBanGet, netlink.Dump, nil, (*Ban).decode)
		return err
	})
	slices.SortFunc(bans, func(a, b Ban) int { return a.Hosts.Compare(b.Hosts) })
	return bans, err
}
