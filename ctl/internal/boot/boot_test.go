// SPDX-License-Identifier: GPL-2.0

package boot

import (
	"strings"
	"testing"

	"ibcm/ctl/internal/apply"
	"ibcm/ctl/internal/bans"
	"ibcm/ctl/internal/conns"
	"ibcm/ctl/internal/fake"
)

const closed = `listen = [{ name = "closed", service = "any", action = "reject" }]`

// boot loads a closed module, and restores a boot file with this text.
func boot(t *testing.T, m *fake.Machine, text string) (Boot, Restored, error) {
	m.Load(t, true)
	table := conns.Table{Module: m.Seen, Host: m.Host, Log: m.Log}
	keeper := bans.Keeper{Module: m.Seen, Log: m.Log, Conns: table, StateDir: m.Dir}
	applier := apply.Applier{Module: m.Seen, Log: m.Log, Conns: table, Bans: keeper, StateDir: m.Dir}
	b := Boot{Module: m.Seen, Log: m.Log, Host: m.Host, Bans: keeper, Applier: applier}
	b.BootFile = m.Write(t, "ibcm.toml", text)
	restored, err := b.Restore(b.BootFile, true)
	m.Look(t)
	return b, restored, err
}

func TestABadFileFallsToTheLastGoodOne(t *testing.T) {
	for _, bad := range []string{"", closed[:20], "# cut off after its first line", "listen = [{ name = 'a' }]"} {
		m := fake.NewMachine(t)
		boot(t, m, closed)
		_, restored, err := boot(t, m, bad)
		fake.Expect(t, err, "the last good configuration is in force")
		fake.Is(t, []any{restored.LastGood, m.Closed, m.Listens()}, "[true false [closed]]")
	}
}

func TestWithNothingToFallToTheHostStaysClosed(t *testing.T) {
	m := fake.NewMachine(t)
	_, _, err := boot(t, m, closed[:20])
	fake.Expect(t, err, "STAYS CLOSED")
	fake.Is(t, m.Closed, "true")
}

func TestDamagedBansKeepTheHostClosed(t *testing.T) {
	m := fake.NewMachine(t)
	m.Write(t, "bans.toml", "[[ban")
	_, _, err := boot(t, m, closed)
	fake.Expect(t, err, "this host stays closed")
	fake.Is(t, m.Closed, "true")
}

func TestAnEditedBootFileShowsAsDrift(t *testing.T) {
	m := fake.NewMachine(t)
	b, _, err := boot(t, m, closed)
	fake.Expect(t, err, "")
	before, _ := b.Foresee()
	m.Write(t, "ibcm.toml", strings.Replace(closed, "reject", "drop", 1))
	after, _ := b.Foresee()
	fake.Is(t, []any{before.Drifted, after.Drifted, after.Fault}, "[false true <nil>]")
}
