// SPDX-License-Identifier: GPL-2.0

package warn

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/fake"
	"ibcm/ctl/syntax"
)

// expectWarning wants a warning that holds want, or with an empty want, none.
func expectWarning(t *testing.T, about string, got []*syntax.KeyError, want string) {
	t.Helper()
	if (want == "") != (got == nil) || !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("%s: got %v; want %q", about, got, want)
	}
}

func mustParse(t *testing.T, settings string) ibcm.Listen {
	t.Helper()
	l, err := fake.ParseListen(settings)
	if err != nil {
		t.Fatalf("%s: %v", settings, err)
	}
	return l
}

func TestValuesThatMisleadDrawAWarning(t *testing.T) {
	for settings, want := range map[string]string{
		"service=udp:4791":             "carries all of RoCE v2",
		"service=tcp:2049":             "did you mean nfs (tcp:20049)",
		"service=tcp:988":              "did you mean lustre (tcp:987)",
		"service=0x0CBC":               "did you mean iser (tcp:3260)",
		"service=udp:4420":             "did you mean nvme (tcp:4420)",
		"service=tcp:445":              "tcp:5445",
		"service=smb":                  "",
		"service=tcp:2000-2100":        "",
		"to=00:02:c9:03:00:00:00:20":   "guid:0x0002c90300000020",
		"from=::2:c903:0:20":           "guid:0x0002c90300000020",
		"from=::2,2001:db8::9":         "",
		"from=0.0.0.0/0":               "only IPv4",
		"from=::/0":                    "not InfiniBand",
		"from=0.0.0.0/0 action=accept": "",
		"to=::/0":                      "only IPv6",
		"claimed-from=0.0.0.0/0":       "only IPv4",
		"to=::/0,0.0.0.0/0":            "",
	} {
		expectWarning(t, settings, Anywhere(mustParse(t, settings)), want)
	}
	expectWarning(t, "bits outside the mask", Text(syntax.Values{"data": {"37:ff/0f"}}), "it means 37:0f/0f")
	expectWarning(t, "bits inside the mask", Text(syntax.Values{"data": {"37:0f/0f"}}), "")
}

func TestListensThatMissThisHostDrawAWarning(t *testing.T) {
	ports := []ibcm.Port{
		{Device: ibcm.Device{Name: "rxe1", Port: 1}, Link: ibcm.LinkRoCE, GUID: 0x0002c90300000010},
		{Device: ibcm.Device{Name: "mlx5_0", Port: 1}, Link: ibcm.LinkIB, GUID: 0x0002c90300000020, LMC: 2,
			GID: netip.MustParseAddr("fe80::2:c903:0:20")},
	}
	for settings, want := range map[string]string{
		"device=ib0":                     "there are rxe1:1 (guid:0x0002c90300000010), mlx5_0:1",
		"device==mlx5_0:1":               "=mlx5_0:1 matches nothing",
		"device=rxe1:2":                  "rxe1:2 matches nothing",
		"device=rxe1,mlx5_9":             "mlx5_9 matches nothing",
		"device=rxe1/1,0002c90300000020": "",
		"from=fe80::2:c903:0:30/124":     "carry no GID",
		"from=192.0.2.0/24":              "no IP source",
		"from=192.0.2.0/24 device=rxe1":  "",
		"from=lid:4-7 device=rxe1":       "have no LID",
		"from=lid:5":                     "write lid:4-7",
		"from=lid:4-7":                   "",
	} {
		expectWarning(t, settings, On(mustParse(t, settings), ports), want)
	}
}

func TestAValueThatCanNeverMatchWarns(t *testing.T) {
	for _, test := range [][2]string{{"from", "0.0.0.0"}, {"to", "::"}, {"from", "224.0.0.1"}, {"from", "lid:65535"},
		{"from", "127.0.0.1"}, {"to", "ff12::/16"}, {"service", "0"}} {
		if l, err := fake.ParseListen(test[0] + "=" + test[1]); err != nil || len(Anywhere(l)) != 1 {
			t.Errorf("%v: got %v, %v", test, Anywhere(l), err)
		}
	}
}
