// SPDX-License-Identifier: GPL-2.0

package syntax

import (
	"fmt"
	"strings"
	"testing"

	"ibcm/ctl/ibcm"
)

func parseOne(key, text string) (ibcm.Listen, error) {
	values := Values{"name": {"n"}, "service": {"nvme"}, "action": {"reject"}}
	values[key] = []string{text}
	return ParseListen(values, nil)
}

func TestValuesAsPeopleWriteThem(t *testing.T) {
	const guid, gid, span = "guid:0x0002c90300000020", "fe80::2:c903:0:20",
		"192.0.2.10/31,192.0.2.12/30,192.0.2.16/28,192.0.2.32/28,192.0.2.48/31,192.0.2.50"
	for _, test := range [][3]string{
		{"from", "192.0.2.0/255.255.255.0", "192.0.2.0/24"},
		{"to", "192.0.2.0 / 255.255.255.0", "192.0.2.0/24"},
		{"from", "192.0.2.10-192.0.2.50", span},
		{"to", "192.0.2.10 - 192.0.2.50", span},
		{"claimed-from", "192.0.2.[10-50]", span},
		{"from", "192.0.2.10-50", span},
		{"from", "192.0.2.*", "192.0.2.0/24"},
		{"from", "10.*", "10.0.0.0/8"},
		{"from", "10.[2-3].*.*", "10.2.0.0/15"},
		{"from", "192.0.2.[1,4-5], 10.0.0.1,", "10.0.0.1,192.0.2.1,192.0.2.4/31"},
		{"from", "192.0.2.1,192.0.2.2", "192.0.2.1,192.0.2.2"},
		{"from", "192.0.2.1 192.0.2.2;\t10.0.0.1", "10.0.0.1,192.0.2.1,192.0.2.2"},
		{"from", "198.51.[0-1].[1-3]", "198.51.0.1,198.51.0.2/31,198.51.1.1,198.51.1.2/31"},
		{"via", " VLAN:100, Untagged,pkey:0x0001", "vlan:100,untagged,pkey:0x8001"},
		{"direction", "OUT", "out"},
		{"service", "Verbs", "verbs"},
		{"from", "2001:DB8::1-2001:db8::3", "2001:db8::1,2001:db8::2/127"},
		{"from", "[2001:db8::1]", "2001:db8::1"},
		{"from", "::-ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff", "::/0"},
		{"from", "GUID: 0x0002C90300000020", guid},
		{"from", "guid:0002:c903:0000:0020", guid},
		{"from", "guid:0002c90300000020", guid},
		{"from", "guid:0x2c90300000020", guid},
		{"from", "guid:00:02:c9:03:00:00:00:20", guid},
		{"from", "00:02:C9:03:00:00:00:20", guid},
		{"from", " 0002:c903:0000:0020", guid},
		{"from", "0024:008a:17:13:10:ab:cd:ef", "24:8a:17:13:10:ab:cd:ef/128"},
		{"to", "00:02:c9:03:00:00:00:20", "0:2:c9:3::20"},
		{"from", "fe800000000000000002c90300000020", gid},
		{"from", "0xfe800000000000000002c90300000020", gid},
		{"from", "gid:fe80:0000:0000:0000:0002:c903:0000:0020", gid},
		{"from", "lid:0x26", "lid:38"},
		{"data", "36:01,38:02", "36:01,38:02"},
		{"service", "4420", "tcp:4420"},
		{"service", "rdma:20049", "tcp:20049"},
		{"service", "tcp:4420,4421", "tcp:4420,tcp:4421"},
		{"service", "udp:5, 7-9", "udp:5,udp:7-9"},
		{"service", "4420/tcp", "tcp:4420"},
		{"service", "rds", "tcp:16385,tcp:18634"},
		{"service", "18634,rds,16385", "tcp:16385,tcp:18634"},
		{"service", "IPoIB", "0x1000000000000000/40"},
		{"service", "NVMe-oF,o2ib", "tcp:987,tcp:4420"},
	} {
		l, err := parseOne(test[0], test[1])
		if got := " " + l.Text().String() + " "; err != nil ||
			!strings.Contains(got, fmt.Sprintf(" %s=%s ", test[0], test[2])) {
			t.Errorf("%s = %q: got %s, %v", test[0], test[1], got, err)
		}
	}
}

func TestAnAmbiguousValueShowsWhatToWrite(t *testing.T) {
	for _, test := range [][3]string{
		{"from", "Port GUID: 0x0002c90300000020", "write guid:0x0002c90300000020"},
		{"from", "80:00:02:08:fe:80:00:00:00:00:00:00:00:02:c9:03:00:00:00:20", "write guid:0x0002c90300000020"},
		{"from", "38", "write lid:38"},
		{"from", "Base lid: 38", "write lid:38"},
		{"from", "192.0.2.8@o2ib", "write the address 192.0.2.8 without"},
		{"from", "192.0.2.[2-8]@o2ib1", "without its Lustre network"},
		{"from", "host_traddr=192.0.2.8", "write only the address, 192.0.2.8"},
		{"from", "192.0.2.8:4420", "write the address 192.0.2.8,"},
		{"from", "fe80::1%ib0", "write fe80::1,"},
		{"from", "node[1-3]", "no names are known here"},
		{"from", "node[1,3]", "no names are known here"},
		{"from", "0c:42:a1:00:00:01", "MAC addresses"},
		{"from", "any", "leave from out of the listen"},
		{"from", "192.0.2.0 255.255.255.0", "write 192.0.2.0/255.255.255.0"},
		{"from", "0x0002c90300000020=full", "guid:0x0002c90300000020"},
		{"from", "*.*.*.1", "more than 65536 ranges"},
		{"via", "100", "write vlan:100"},
		{"via", "vlan:0", "write untagged"},
		{"via", "vlan:4095", "is not a VLAN ID"},
		{"via", "pkey:8001", "in hexadecimal"},
		{"via", "pkey:0x8000", "is not a P_Key"},
		{"user", "0", `add direction = "out"`},
		{"to", "guid:0x20", `direction = "out"`},
		{"service", "verbs,nvme", "a listen of its own"},
		{"direction", "both", "neither in nor out"},
		{"from", "192.0.2.010", "leading zeros"},
		{"from", "192.0.02.*", "leading zeros"},
		{"from", "192.0.2.9-192.0.2.1", "runs backward"},
		{"from", "192.0.2.9-::1", "an IPv4 and an IPv6 end"},
		{"from", "192.0.2.0/0.0.0.255", "not a netmask"},
		{"from", "192.0.2.1,,192.0.2.2", "is not an address"},
		{"from", "guid:0x0", "is not a GUID"},
		{"service", "srp", "native SRP uses the target's GUID"},
		{"service", "trsvcid=4420", "write only the port, 4420"},
		{"service", "65536", "is not a port"},
	} {
		if _, err := parseOne(test[0], test[1]); err == nil || !strings.Contains(err.Error(), test[2]) {
			t.Errorf("%s = %q: got %v; want %q", test[0], test[1], err, test[2])
		}
	}
}
