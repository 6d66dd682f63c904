// SPDX-License-Identifier: GPL-2.0

package netdev

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/host"
	"ibcm/ctl/syntax"
)

// A host with a bond over two RoCE ports, and IPoIB in two partitions.
func madeUpHost() host.Host {
	const ipoib = "00:00:10:49:fe:80:00:00:00:00:00:00:00:02:c9:03:00:00:00:20"
	files := fstest.MapFS{}
	for name, text := range map[string]string{
		"infiniband/roce0/ports/1/gid_attrs/ndevs/0": "eth0", "infiniband/roce1/ports/1/gid_attrs/ndevs/0": "eth1",
		"infiniband/hca/ports/1/gids/0": "fe80:0000:0000:0000:0002:c903:0000:001f",
		"infiniband/hca/ports/2/gids/0": "fe80:0000:0000:0000:0002:c903:0000:0020",
		"net/ib1/pkey":                  "0xffff", "net/ib1/address": ipoib, "net/ib1.8001/pkey": "0x8001",
		"net/ib1.8001/address": ipoib,
		"net/bond0/lower_eth0": "", "net/bond0/lower_eth1": "",
	} {
		files["sys/class/"+name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	for _, name := range strings.Fields("eth0 eth1 bond0 ib1 ib1.8001 lo") {
		files["sys/class/net/"+name+"/ifindex"] = &fstest.MapFile{}
	}
	return host.Host{Root: files}
}

func TestAnInterfaceBecomesItsPortsAndItsVia(t *testing.T) {
	for via, want := range map[string]string{
		"ib1.8001":      "[pkey:0x8001] [hca:2]",
		"ib1, ib1.8001": "[pkey:0x8001 pkey:0xffff] [hca:2]",
		"bond0":         "[untagged] [roce0:1 roce1:1]",
		"vlan:7":        "[vlan:7] []",
		"later0":        "[vlan:9] [roce0:1]",
		"eth0,ib1":      "via: these are not all on the same ports",
		"eth0,vlan:7":   "via: these are not all on the same ports",
		"lo":            "via: lo: there is no such interface on any RDMA device",
		"eth9":          "via: eth9: there is no such interface;",
	} {
		values := syntax.Values{"via": {via}}
		resolver := Resolver{Host: madeUpHost(),
			Remembered: Known{"later0": {{ibcm.Device{Name: "roce0", Port: 1}, 9}}}}
		err := resolver.Rewrite(values)
		got := fmt.Sprint(values["via"], values["device"])
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s; want %s", via, got, want)
		}
	}
}
