// SPDX-License-Identifier: GPL-2.0

package saved

import (
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"ibcm/ctl/internal/host"
)

const (
	day  = 24 * time.Hour
	year = 365 * day
)

// moment is a time by every clock that we have.
type moment struct {
	Boot         string    `toml:"boot"`
	UptimeMs     int64     `toml:"uptime-ms"`
	Time         time.Time `toml:"time"`
	Synchronized bool      `toml:"synchronized"`
}

var now = func() moment {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	state, err := unix.Adjtimex(new(unix.Timex))
	return moment{strings.TrimSpace(string(boot)), host.Uptime().Milliseconds(),
		time.Now().UTC().Truncate(time.Millisecond),
		err == nil && state != unix.TIME_ERROR}
}

// since says how much time has surely passed since then. Within one boot, that takes no time of day.
// Otherwise it takes one that is synchronized. Any other can be off by a time zone, or by years.
func (m moment) since(then moment) time.Duration {
	uptime, byClock := time.Duration(m.UptimeMs)*time.Millisecond, m.Time.Sub(then.Time)
	switch {
	case m.Boot != "" && m.Boot == then.Boot:
		return uptime - time.Duration(then.UptimeMs)*time.Millisecond
	case m.Synchronized && then.Synchronized:
		return max(uptime, byClock)
	case byClock > year:
		return uptime
	}
	return max(uptime, byClock-day)
}

// left is for format 1, which has only the time of day at which a ban ends. Unless the clock
// is believable, the ban is taken as it was when its file was written.
func (m moment) left(until, written time.Time) time.Duration {
	if age := m.Time.Sub(written); !m.Synchronized && (age < 0 || age > year) {
		return until.Sub(written)
	}
	return until.Sub(m.Time)
}
