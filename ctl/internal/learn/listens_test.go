// SPDX-License-Identifier: GPL-2.0

package learn

import (
	"fmt"
	"testing"
	"testing/fstest"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/fake"
	"ibcm/ctl/internal/host"
	"ibcm/ctl/internal/lists"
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

func visitsOf(host ibcm.GUID, visits map[visit]ibcm.ServiceID, ports ...ibcm.ServiceID) {
	for _, port := range ports {
		visits[visit{ibcm.Source{GUID: host}, use{service: only(ibcm.SpaceTCP | port)}}] = 0
	}
}

func TestServicesShareAGroupAndRandomPortsAListen(t *testing.T) {
	visits := map[visit]ibcm.ServiceID{}
	visitsOf(1, visits, 4420, 7001, 40001, 52345)
	visitsOf(2, visits, 4420, 7001, 50051)
	groups, listens := learned(foldRandomPorts(visits, randomPorts(host.Host{Root: fstest.MapFS{}})), nil)
	fake.Is(t, lists.Map(listens, func(l ibcm.Listen) string { return fmt.Sprint(l.Service, l.From) }),
		"[tcp:4420 [@nvme-hosts] tcp:7001 [@nvme-hosts] tcp:32768-60999 [@random-ports-hosts] tcp:50051 "+
			"[@tcp-50051-hosts]]")
	fake.Is(t, len(groups), "3")
}
