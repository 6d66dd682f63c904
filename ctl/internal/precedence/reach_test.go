// SPDX-License-Identifier: GPL-2.0

package precedence_test

import (
	"fmt"
	"strings"
	"testing"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/precedence"
)

func TestWhoMayReachAService(t *testing.T) {
	const reject = "service='nvme', action='reject'"
	for listens, want := range map[string]string{
		"service='4421', action='reject'":                              "[] true",
		reject + ", audit=true":                                        "[] true",
		reject + ", from='10.0.0.1'":                                   "[] true",
		reject + ", device='other'":                                    "[] true",
		reject + ", device='own'":                                      "[] false",
		"service='any', action='drop'|service='nvme', action='accept'": "[] true",
		reject + "|service='nvme', from='10.0.0.1', action='accept'":   "[1] false",
		reject + "|service='any', from='10.0.0.1', action='accept'":    "[] false",
		reject + "|service='nvme', data='36:01', action='accept'":      "[1] false",
		reject + "|service='5000', action='steer:4420'":                "[1] false",
		"service='nvme', action='steer:4421'":                          "[] false",
	} {
		var text string
		for i, listen := range strings.Split(listens, "|") {
			text += fmt.Sprintf("{name='%d', %s},", i, listen)
		}
		file, err := config.Read("f", strings.NewReader("listen=["+text+"]"))
		if err != nil {
			t.Fatal(err)
		}
		admitting, open := precedence.Reach(precedence.Listener{Service: 0x1061144,
			Port: ibcm.Port{Device: ibcm.Device{Name: "own", Port: 1}}, Via: ibcm.Untagged}, file.Listens)
		if got := fmt.Sprint(lists.Map(admitting, func(l *ibcm.Listen) string { return l.Name }), open); got != want {
			t.Errorf("%s: got %s; want %s", listens, got, want)
		}
	}
}
