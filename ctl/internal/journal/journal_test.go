// SPDX-License-Identifier: GPL-2.0

package journal

import (
	"net/netip"
	"strings"
	"testing"

	systemd "github.com/coreos/go-systemd/v22/journal"
	"golang.org/x/time/rate"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/identity"
	"ibcm/ctl/internal/module"
)

func TestAFloodHidesNothingInTheJournal(t *testing.T) {
	var entries []map[string]string
	s := recorder{namer: &identity.Namer{Module: &module.Module{}}, limits: map[ibcm.EventKind]*rate.Limiter{},
		written: map[likeness]bool{},
		send: func(message string, _ systemd.Priority, fields map[string]string) error {
			fields["MESSAGE"], entries = message, append(entries, fields)
			return nil
		}}
	refuse := func(host int) {
		s.write(ibcm.Event{Kind: ibcm.EventRequest, Class: ibcm.ClassCM, Verdict: ibcm.Drop,
			Service: new(ibcm.ServiceID(0x1061144)),
			Device:  ibcm.Device{Name: "a\nb"},
			Peer:    ibcm.Peer{Address: netip.AddrFrom4([4]byte{10, 0, byte(host >> 8), byte(host)})}})
	}
	for range 5000 {
		refuse(1)
	}
	refuse(2)
	if len(entries) != 2 || entries[1]["IBCM_SOURCE"] != "10.0.0.2" || entries[1]["IBCM_DEVICE"] != `a\nb` ||
		strings.Contains(entries[1]["MESSAGE"], "\n") {
		t.Fatalf("after one host's flood: %v", entries)
	}
	for host := range 5000 {
		refuse(3 + host)
	}
	s.write(ibcm.Event{Kind: ibcm.EventBan, Change: ibcm.ChangeBanAdded, Banned: ibcm.Source{FirstLID: 7, LastLID: 7}})
	s.endPeriod()
	if last := entries[len(entries)-2:]; len(entries) > 1000 || last[0]["IBCM_HOST"] != "lid:7" ||
		last[1]["IBCM_ALIKE"] != "4999" || last[1]["IBCM_LOST"] == "0" {
		t.Errorf("after many hosts' flood: %d entries, ending in %v", len(entries), last)
	}
}
