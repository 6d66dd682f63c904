// SPDX-License-Identifier: GPL-2.0

package learn

import (
	"testing"

	"ibcm/ctl/ibcm"
)

// Its service ID holds a queue pair's number, which the next boot may change.
func TestIPoIBIsLearnedAsAWhole(t *testing.T) {
	visits := map[visit]ibcm.ServiceID{}
	for _, qpn := range []ibcm.ServiceID{0x48, 0x1049} {
		id := ibcm.IPoIB.First + qpn
		visits[visit{ibcm.Source{GUID: 0x20},
			useOf(ibcm.Conn{Service: id, Target: id, Via: ibcm.DefaultPKey}, false)}] = 0
	}
	if _, listens := learned(visits, nil); len(listens) != 1 || listens[0].Name != "ipoib-hosts" ||
		listens[0].Service != ibcm.IPoIB {
		t.Errorf("got %v", listens)
	}
}
