// SPDX-License-Identifier: GPL-2.0

package ibcm_test

import (
	"reflect"
	"testing"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/fake"
)

// Whatever parses must survive its own text, and the trip to the kernel and back.
func FuzzListen(f *testing.F) {
	f.Add("service=udp:1-9 action=steer:70-74 from=@b,guid:0x20,10.0.0.1-3,lid:4 via=vlan:7 device=a:1,b priority=-3")
	f.Add("claimed-from=SAME,::/0 action=accept max-connections=9 limit=5/10s burst=7 limit-prefix4=24 audit=true")
	f.Add("service=0x1000000000000000/40,smb action=Reject:8 reject-data=0xC0FFEE data=37:0f/0f to=192.0.2.1")
	f.Add("direction=out user=0,1000-2000 action=reject to=2001:db8::/32")
	f.Fuzz(func(t *testing.T, settings string) {
		l, err := fake.ParseListen(settings)
		if err != nil {
			return
		}
		if again, err := fake.ParseListen("name=" + l.Name + " " + l.Text().String()); err != nil ||
			!reflect.DeepEqual(again.Text(), l.Text()) {
			t.Errorf("%q reads back as %q, %v", l.Text(), again.Text(), err)
		}
		if decoded, err := ibcm.ThroughNetlink(l); err != nil || !reflect.DeepEqual(decoded, l) {
			t.Errorf("%+v decodes as %+v, %v", l, decoded, err)
		}
	})
}
