// SPDX-License-Identifier: GPL-2.0

package fence

import (
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOptionsBecomeOneCommand(t *testing.T) {
	self := filepath.Join(t.TempDir(), "ibcmctl")
	if err := os.WriteFile(self, []byte("#!/bin/sh\necho \"$@\" >$0.args\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	for input, want := range map[string]string{
		"action=off\ntargets=local\nplug=192.0.2.9\nnodename=node9\n":            "ban add 192.0.2.9\n",
		"\ufeffAction = OFF\r\n# note\r\ntargets= Local \r\nport=lid:7, ::1\r\n": "ban add lid:7 ::1\n",
		"targets=local\nplug=192.0.2.9;reboot\n":                                 "",
		"targets=local\nnodename=node9\n":                                        "",
		"targets=local\n":                                                        "",
		"plug=192.0.2.9\n":                                                       "",
		"action=reboot\ntargets=local\nplug=192.0.2.9\n":                         "",
	} {
		os.Remove(self + ".args")
		var said strings.Builder
		status := Run(t.Context(), self, nil, strings.NewReader(input), io.Discard, &said)
		if got, _ := os.ReadFile(self + ".args"); string(got) != want || (status == 0) != (want != "") ||
			(said.Len() == 0) != (status == 0) {
			t.Errorf("%q: status %d, ran %q, said %q", input, status, got, said.String())
		}
	}
}

func TestTheMetadataHasEachAction(t *testing.T) {
	var agent struct {
		Actions []struct {
			Name string `xml:"name,attr"`
		} `xml:"actions>action"`
	}
	if err := xml.Unmarshal([]byte(metadata), &agent); err != nil || len(agent.Actions) != len(actions)+1 {
		t.Fatalf("%v, %v", agent, err)
	}
	for _, action := range agent.Actions {
		if actions[action.Name] == nil && action.Name != "metadata" {
			t.Errorf("there is no action %s", action.Name)
		}
	}
}
