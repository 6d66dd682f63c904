// SPDX-License-Identifier: GPL-2.0

package syntax_test

import (
	"strings"
	"testing"

	"ibcm/ctl/internal/fake"
)

var goodListens = map[string]string{
	"service=udp:1 action=steer:7": "service=udp:1 action=steer:7",
	"from=@b,guid:0x20,@a,@B,10.0.0.1-3": "service=tcp:4420 " +
		"from=10.0.0.1,10.0.0.2/31,guid:0x0000000000000020,@a,@b action=drop",
	"claimed-from=SAME action=accept max-connections=9": "service=tcp:4420 claimed-from=same action=accept " +
		"max-connections=9",
	"service=NFS":                                  "service=tcp:20049 action=drop",
	"service=0x01061144":                           "service=tcp:4420 action=drop",
	"service=tcp:010":                              "service=tcp:10 action=drop",
	"service=0x013f0000/48":                        "service=ib:any action=drop",
	"service=0x0/0":                                "service=any action=drop",
	"service=0x10-0x1e":                            "service=0x0000000000000010-0x000000000000001e action=drop",
	"service=0x1000000000000000/40":                "service=0x1000000000000000/40 action=drop",
	"service=udp:1-9 action=steer:70-74":           "service=udp:1-9 action=steer:70-74",
	"service=any action=steer:tcp:7":               "service=any action=steer:tcp:7",
	"action=steer:0x1":                             "service=tcp:4420 action=steer:0x0000000000000001",
	"action=Reject:28 reject-data=0xC0FFEE":        "service=tcp:4420 action=reject reject-data=c0ffee",
	"from=LID:9-12,::ffff:10.0.0.0/104,10.0.0.0/8": "service=tcp:4420 from=10.0.0.0/8,lid:9-12 action=drop",
	"to=2001:DB8::/32 claimed-from=::/0,1.2.3.4": "service=tcp:4420 to=2001:db8::/32 claimed-from=1.2.3.4,::/0 " +
		"action=drop",
	"data=37:ff/0f,36:01,91:00":                    "service=tcp:4420 data=36:010f/ff0f,91:00 action=drop",
	"device=Mlx5_0:2 priority=-3":                  "service=tcp:4420 device=Mlx5_0:2 priority=-3 action=drop",
	"service=smb":                                  "service=tcp:445,tcp:5445 action=drop",
	"service=nfs,nvme action=steer:7":              "service=tcp:4420,tcp:20049 action=steer:7",
	"device=mlx5_2/1":                              "service=tcp:4420 device=mlx5_2:1 action=drop",
	"device=mlx5_4,mlx5_1/2":                       "service=tcp:4420 device=mlx5_1:2,mlx5_4 action=drop",
	"device=0002:C903:0000:0020":                   "service=tcp:4420 device=guid:0x0002c90300000020 action=drop",
	"device=guid:0x2c90300000020:2":                "service=tcp:4420 device=guid:0x0002c90300000020:2 action=drop",
	"limit=1/s limit-prefix4=32 limit-prefix6=/64": "service=tcp:4420 action=drop limit=1/s limit-prefix6=64",
	"limit=5/60s burst=5 audit=TRUE":               "service=tcp:4420 action=drop limit=5/m audit=true",
}

func TestValuesHaveOneCanonicalForm(t *testing.T) {
	for settings, want := range goodListens {
		if l, err := fake.ParseListen(settings); err != nil || l.Text().String() != want {
			t.Errorf("%s: got %q, %v; want %q", settings, l.Text(), err, want)
		}
	}
}

func TestBadValuesNameTheKeyAndTheCause(t *testing.T) {
	for settings, want := range map[string]string{
		"service=nvmet":                   "service: \"nvmet\" is not a service; write tcp:4420",
		"service=tcp:65536":               "is not a port",
		"service=tcp:9-1":                 "runs backward",
		"service=0x11/60":                 "did you mean 0x0000000000000010/60",
		"from=192.0.2.1/24":               "write 192.0.2.0/24 for the network",
		"from=lid:0":                      "is not a LID",
		"from=fe80::1%eth0":               "is not an address",
		"to=lid:1":                        "to: ",
		"to=1.2.3.4 claimed-from=::1":     "contradict",
		"data=91:0000":                    "reaches past",
		"data=1:00/ffff":                  "differ in length",
		"data=1:00,1:01":                  "contradicts",
		"data=1:1":                        "two digits each",
		"device=a:0":                      "port number",
		"priority=2147483648":             "32 bits",
		"action=allow":                    "use one of accept",
		"action=reject:4":                 "ignore reject reason 4",
		"action=accept:1":                 "takes no argument",
		"action=steer":                    "is not a target",
		"service=any action=steer:7":      "steer:tcp:7",
		"action=steer:0x0-0x10000":        "at most 65536 targets",
		"reject-data=00":                  "only with the action reject",
		"limit=5":                         "is not a rate",
		"burst=5":                         "only with a limit",
		"name=a\x1bb":                     "is not a name",
		"name=" + strings.Repeat("x", 64): "1 to 63 bytes",
		"colour=red":                      "colour: unknown key",
		"priority=1 priority=2":           "takes one value",
		"service=tcp:1-5,tcp:5":           "tcp:1-5 and tcp:5 overlap",
		"limit-prefix6=64":                "only with a limit",
		"limit=1/s limit-prefix4=33":      "a prefix length from 1 to 32",
	} {
		if _, err := fake.ParseListen(settings); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v; want %q", settings, err, want)
		}
	}
}

func TestEntries(t *testing.T) {
	for settings, want := range map[string]int{
		"service=any": 1, "service=tcp:5000-5999": 9, "service=0x1-0xfffffffffffffffe": 126,
		"from=lid:1-3,::1 to=::1,1.1.1.1 claimed-from=::2,::3": 6,
	} {
		if l, err := fake.ParseListen(settings); err != nil || l.Entries() != want {
			t.Errorf("%s: got %d, %v; want %d", settings, l.Entries(), err, want)
		}
	}
}
