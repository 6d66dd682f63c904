// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"ibcm/ctl/internal/host"
)

func TestWhatPeopleRead(t *testing.T) {
	for line, wants := range map[string][]string{
		"status": {"listens 14, entries 15, consumers' listens 16",
			"connections 75, of which 25 are half-open; bans 30", "SWAPPING", "UNCONFIRMED",
			"NOT HOOKED: device could not be hooked", "device:2 roce active 12 0 0 0 0 guid:0x0000000000000013"},
		"status --json": {`"generation": 12`, `"dedup_entries": 20`, `"rollback_in_ms": 19`, `"lid": 16`,
			`"table_bytes": 34`},
		"metrics": {`state="closing"} 26`, `state="established"} 24`, "ibcm_connections_ending 27",
			"ibcm_group_members 33", "ibcm_groups 32", "ibcm_devices_unhooked 38", `owner="owner"} 32`},
		"stats":              {"device:2 cm-accepted 12", "device:2 0x0b 12 13 14"},
		"top":                {"cm ::d via vlan:20 17 18 (106%) 19", "cm nvme (tcp:4420) 17 18"},
		"top --interval 1ms": {"PEAK/S CLASS SERVICE"},
		"listen list":        {"from=192.0.2.0/24,lid:1-3"},
		"dedup show":         {"sa 12ms 13"},
		"limit show": {"sa 12/13s 14 15/16s audited 20 192.0.2.7,@exempt-group",
			"sa device:2 14 15µs 16µs 17"},
		"export": {"[[listen]]", "[[dedup]]", "[[sa-policy]]", "[[mad-limit]]"},
		"sa show": {"device:2: type ib, CapMask 0x000e, CapMask2 0x0000000f",
			"GUIDs of 20 ports", "notices unsupported deny unsupported"},
		"sa refresh":         {"device:2: type ib"},
		"sa path --dgid ::1": {"device:2: IB PathRecord query", "::b ::c 13 14 0x0010 19 10240 21 22"},
		"sa path --dgid ::1 --json": {`"flow_label": 15, "pkey": 16, "hop_limit": 17, "traffic_class": 18`,
			`"preference": 23`},
		"sa policy set qos deny --device one": {"qos is deny on one"},
		"explain --service nvme --from ::1": {"steer:0x0000000000000013, by listen two: " +
			"it has a higher priority than rival",
			"of the group group", "audit: listen name would steer", "consumer's listen consumer"},
		"apply testdata/one.toml": {"changed listen name: -service=0x000000000000000c/63",
			"-from=guid:0x000000000000002a -from=@from-group",
			"-priority=22 -action=steer:0x000000000000001a/63",
			"-limit=28/29s -burst=30 -limit-prefix4=37 -limit-prefix6=38 -max-connections=40",
			"+service=tcp:4420 +action=drop", "1 added, 2 changed, 4 removed"},
		"conn list":        {"::d nvme (tcp:4420) -> tcp:4421 accepted 2 established"},
		"conn list --each": {"accepted 1 established", "listen ::1d vlan:40 owner[32] device:2 22 24 27"},
		"conn list --each --json": {`"id": 27, "qpn": 22, "peer_id": 23, "peer_qpn": 24, "older": true, "pid": ` +
			`32, "uid": 33`},
		"conn kill --id 1 --dry-run": {"would end 2 connections"},
		"ban list":                   {"unsaved 15 owner 14 note"},
		"learn": {"action = 'steer:4421'",
			"name = 'others' service = 'any' action = 'reject' audit = true", "[[dedup]]"},
		"apply testdata/one.toml --dry-run --evict": {"would be evicted", "::d nvme"},
		"monitor": {"connection initiated and opened", "closed by the peer, after 44ms",
			"a stranger's DREQ was kept from a connection of ::26",
			`a queue pair: "owner[52]" may not connect: 192.0.2.7 is banned`, "ban-added: 192.0.2.7 via vlan:60",
			"owner ban-owner, for 1m0s", "lost 1 events", "PathRecord: over the limit of class sa: 51 requests dropped",
			"audit listen listen would steer", "(limit), listen listen, repeat",
			`::d (guid:0x0000000000000030 "description")`,
			"refused by ibcm, reason 28", "NVMe: no resources", "refused by the stack, SIDR status 1",
			"nobody listens there",
			"PathRecord: duplicate suppressed, class sa, TID 0x1e",
			"device:2 SA: ib, CapMask 0x0023, CapMask2 0x00000024",
			`config: listen-deleted listengroup cm (added 192.0.2.7) (removed 192.0.2.7), generation 33, ` +
				`by 55 with "owner[52]"`,
			"renamed from old-name; rules with the old name, which still apply: 59; with the new one: 42"},
	} {
		status, out := newFullModule(t).run(t, line)
		for _, want := range wants {
			if out = strings.Join(strings.Fields(out), " "); status != 0 || !strings.Contains(out, want) {
				t.Errorf("%s: got %d %q; want %q", line, status, out, want)
			}
		}
	}
}

// This module has a device that is not hooked, a program on mlx5, and an answer to every question about connections.
func TestEndingFailsForEachDoubt(t *testing.T) {
	for line, wants := range map[string][]string{
		"conn kill --from ::1": {"ended 18 connections", "::d did not answer for 2 connections", "Too little is known"},
		"ban add ::1 --for 1d": {"banned ::1 until 2", "ended 12 connections"},
		"ban add ::1 --json": {`"held": [], "unsure": [ {`, "device has 26 contexts", "short of memory",
			"device could not be hooked"},
		"confirm": {"These hosts were connected", "ended 2 connections"},
	} {
		status, out := newFullModule(t).run(t, line)
		for _, want := range wants {
			if out = strings.Join(strings.Fields(out), " "); status != exitFailed || !strings.Contains(out, want) {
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
		if got := (host.Host{Root: files}).OFED(); got != want {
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
		if status != 0 || err != nil || info.Mode().Perm() != 0o600 || len(data) < 256 ||
			bytes.Contains(data, []byte("key")) != keeps {
			t.Errorf("%q: status %d, %v, %v, %q", flag, status, err, info, data)
		}
	}
}
