// SPDX-License-Identifier: GPL-2.0

package fence

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	release "ibcm"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/fake"
)

// run gives the agent's exit status, the arguments with which it ran ibcmctl, and all that it printed.
func run(t *testing.T, input string, args ...string) (status int, ran, said string) {
	self := filepath.Join(t.TempDir(), "ibcmctl")
	script := "#!/bin/sh\nprintf %s \"$*\" >$0.args\necho 'warning: odd' >&2\necho '{\"cut_off\": true}'\n"
	if err := os.WriteFile(self, []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	machine := Machine{self, func() []ibcm.Source { return fake.Hosts("192.0.2.9", "guid:0x90") },
		func() []netip.Addr { return []netip.Addr{netip.MustParseAddr("198.51.100.9")} }}
	var out strings.Builder
	status = machine.Run(t.Context(), args, strings.NewReader(input), &out, &out)
	text, _ := os.ReadFile(self + ".args")
	return status, strings.TrimSuffix(strings.TrimPrefix(string(text), "fence "), " --json"), out.String()
}

func TestOptionsBecomeOneCommand(t *testing.T) {
	const registers = "on --register=192.0.2.9,guid:0x0000000000000090 --tcp=198.51.100.9 node9"
	for input, want := range map[string]string{
		"plug=node9\nnodename=node9\npower_wait=0s":           "off node9",
		"plug=192.0.2.9\nnodename=node9":                      "off node9 192.0.2.9",
		"\ufeffAction = OFF\r\n# note\r\nport=lid:7, ::1\r\n": "off lid:7 ::1",
		`plug=guid\:0x90,2001\:db8\:\:9,0x0002c90300000020`: "off guid:0x0000000000000090 2001:db8::9 " +
			"guid:0x0002c90300000020",
		"action=on\nplug=node9":                      registers,
		"action=on\nplug=192.0.2.9\nnodename=node9":  registers + " 192.0.2.9",
		"action=on\nplug=192.0.2.8":                  "on 192.0.2.8",
		"action=validate-all\nplug=192.0.2.9":        "off --dry-run 192.0.2.9",
		"action=monitor":                             "list",
		"action=on\nplug=192.0.21.2\nnodename=node9": "",
		"action=validate-all\nplug=192.0.2.300":      "",
		"plug=192.0.2.9;reboot":                      "",
		"nodename=$(reboot)":                         "",
		"plug=--force":                               "",
		"plug=node9\ndelay=soon":                     "",
		"plug=node9\ntargets=":                       "",
		"action=reboot\nplug=192.0.2.9":              "",
		"":                                           "",
	} {
		if input != "" && input[0] > '~' {
			input += "targets= Local \r\n"
		} else {
			input = "targets=local\n" + input
		}
		status, ran, said := run(t, input)
		if ran != want || (status == 0) != (want != "") ||
			(status == 0) != (said == "fence_ibcm: "+strings.Fields(said)[1]+" warning: odd\n") {
			t.Errorf("%q: status %d, ran %q, said %q", input, status, ran, said)
		}
	}
}

func TestTheCommandLineIsThatOfOtherAgents(t *testing.T) {
	for line, want := range map[string]string{
		"--help":                             "0 -o, --action",
		"-o metadata":                        `0 on_target="1"`,
		"-V":                                 "0 " + release.Version(),
		"-o status -n node1 --targets local": "2 Status: OFF",
		"--action=off --plug=node1 --targets=local -v": "0 running ",
		"--colour": "1 see --help",
	} {
		status, _, said := run(t, "", strings.Fields(line)...)
		if fmt.Sprint(status) != want[:1] || !strings.Contains(said, want[2:]) {
			t.Errorf("%s: status %d, said %q", line, status, said)
		}
	}
}
