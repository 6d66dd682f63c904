// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestWhatPeopleRead(t *testing.T) {
	for line, wants := range map[string][]string{
		"status":                              {"listens 1, entries 1", "CLOSED", "UNCONFIRMED", "NOT FILTERED: one could not be hooked", "one:1 roce active 1 0 0 0 0 guid:0x0000000000000001"},
		"stats":                               {"one:1 cm-accepted 1", "one:1 smp 1 1 1"},
		"top":                                 {"cm nvme (tcp:4420) 1 1 (100%)"},
		"top --interval 1ms":                  {"PEAK/S CLASS SERVICE"},
		"listen list":                         {"from=192.0.2.0/24,lid:1"},
		"dedup show":                          {"sa 1ms 1"},
		"limit show":                          {"sa 1/s 1 1/s audited 1 192.0.2.7,@one"},
		"export":                              {"[[listen]]", "[[dedup]]", "[[sa-policy]]", "[[mad-limit]]"},
		"sa show":                             {"one:1: type ib, CapMask 0x0001", "notices unsupported deny unsupported"},
		"sa refresh":                          {"one:1: type ib"},
		"sa path --dgid ::1":                  {"one:1: IB PathRecord query", "::1 ::1 1 1 0x0001 1 256"},
		"sa policy set qos deny --device one": {"qos is deny on one"},
		"explain --service nvme --from ::1":   {"by listen two", "audit: listen one would steer"},
		"apply testdata/one.toml":             {"changed listen one: ", "+service=tcp:4420 +action=drop", "1 added, 1 changed, 4 removed"},
		"conn list":                           {"::1 nvme (tcp:4420) -> tcp:4421 accepted 2 established"},
		"conn list --each":                    {"accepted 1 established", "one:1 1 1"},
		"conn kill --from ::1":                {"ended 1 connection", "::1 did not answer for 2 connections"},
		"ban add ::1 --for 1d":                {"banned ::1 until 2"},
		"ban list":                            {"192.0.2.7"},
		"learn":                               {"action = 'steer:4421'", "name = 'others' service = 'any' action = 'reject' audit = true", "[[dedup]]"},
		"apply testdata/one.toml --dry-run --evict": {"would be evicted", "::1 nvme"},
		"monitor": {"connection initiated and opened", "closed by the peer, after 1ms", "a stranger's DREQ was kept from a connection of ::1",
			"ban-added: 192.0.2.7, for 1m0s",
			"lost 1 events", "PathRecord: over the limit of class sa: 1 request dropped", "audit listen one would steer", "(limit), listen one, repeat",
			"refused by ibcm, reason 28", "NVMe: no resources", "refused by the stack, SIDR status 1", "nobody listens there",
			"PathRecord: duplicate suppressed", "one:1 SA: ib", "config: listen-deleted one", "renamed from one"},
	} {
		status, out := newFullModule(t).run(t, line)
		for _, want := range wants {
			if out = strings.Join(strings.Fields(out), " "); status != 0 || !strings.Contains(out, want) {
				t.Errorf("%s: got %d %q; want %q", line, status, out, want)
			}
		}
	}
}

func TestSelftestNamesTheOFED(t *testing.T) {
	compat, driver := "sys/module/mlx_compat/parameters/compat_base", "sys/module/mlx5_core/version"
	for want, files := range map[string]fstest.MapFS{
		"none":        {driver: {Data: []byte("5.0-0\n")}},
		"base-1":      {compat: {Data: []byte("base-1\n")}},
		"25.10-1.7.1": {compat: {Data: []byte("base-1\n")}, driver: {Data: []byte("25.10-1.7.1\n")}},
	} {
		if got := (Host{Root: files}).ofed(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestMonitorFiltersAndCounts(t *testing.T) {
	for line, want := range map[string]int{
		"monitor --kind refusal": 3, "monitor --count 2": 3, "monitor --service nfs,iser": 1,
	} {
		// The report of a loss always passes, and does not count.
		if _, out := newFullModule(t).run(t, line); strings.Count(out, "\n") != want {
			t.Errorf("%s: want %d lines, got\n%s", line, want, out)
		}
	}
}

func TestCaptureIsPrivateAndCanBlankData(t *testing.T) {
	for flag, keeps := range map[string]bool{"": true, "--blank-private-data": false} {
		path := filepath.Join(t.TempDir(), "capture")
		status, _ := newFullModule(t).run(t, "capture -w "+path+" "+flag)
		data, _ := os.ReadFile(path)
		info, err := os.Stat(path)
		if status != 0 || err != nil || info.Mode().Perm() != 0o600 || len(data) < 256 || bytes.Contains(data, []byte("key")) != keeps {
			t.Errorf("%q: status %d, %v, %v, %q", flag, status, err, info, data)
		}
	}
}
