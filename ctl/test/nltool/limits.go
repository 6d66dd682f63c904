// SPDX-License-Identifier: GPL-2.0

package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"ibcm/ctl/ibcm"
)

// A limit is tried through the Go client, past the checks of ibcmctl's parser.
type limit struct {
	what string
	most int
	try  func(n int) error
}

// refuses wants one more than the most to be refused, with the figure, and to change nothing.
func (l limit) refuses(client *ibcm.Client) {
	before := must(client.Status()).Generation
	err := l.try(l.most + 1)
	if err == nil || !strings.Contains(err.Error(), strconv.Itoa(l.most)) {
		log.Fatalf("%s: %d gave: %v", l.what, l.most+1, err)
	}
	if must(client.Status()).Generation != before {
		log.Fatalf("%s: the refusal changed the configuration", l.what)
	}
	fmt.Printf("%s: %v\n", l.what, err)
}

func plainListen(name string) ibcm.Listen {
	return ibcm.Listen{Name: name, Action: ibcm.Action{Verdict: ibcm.Reject}}
}

func lids(first, last int) ibcm.Source {
	return ibcm.Source{FirstLID: ibcm.LID(first), LastLID: ibcm.LID(last)}
}

// openMany holds n things at once, and returns the first error.
func openMany[T io.Closer](n int, open func() (T, error)) error {
	for range n {
		thing, err := open()
		if err != nil {
			return err
		}
		defer thing.Close()
	}
	return nil
}

func limits() {
	hourly := ibcm.Rate{Count: 1, Period: time.Hour}
	client := must(ibcm.Open())
	listen := func(edit func(l *ibcm.Listen, n int)) func(int) error {
		return func(n int) error {
			l := plainListen("a")
			edit(&l, n)
			if _, err := client.AddListen(l); err != nil {
				return err
			}
			return client.FlushListens()
		}
	}
	config := func(add func(c *ibcm.Config, i int)) func(int) error {
		return func(n int) error {
			var c ibcm.Config
			for i := range n {
				add(&c, i)
			}
			return openMany(1, func() (*ibcm.Stage, error) { return client.StageContext(context.Background(), c) })
		}
	}
	for _, l := range []limit{
		{"name", 63, listen(func(l *ibcm.Listen, n int) { l.Name = strings.Repeat("x", n) })},
		{"device", 63, listen(func(l *ibcm.Listen, n int) { l.Device.Name = strings.Repeat("x", n) })},
		{"reject data", 148, listen(func(l *ibcm.Listen, n int) { l.RejectData = make([]byte, n) })},
		{"LID", 1<<24 - 1, listen(func(l *ibcm.Listen, n int) { l.From = append(l.From, lids(1, n)) })},
		{"addresses", 1024, listen(func(l *ibcm.Listen, n int) {
			for i := range n {
				l.From = append(l.From, lids(i+1, i+1))
			}
		})},
		{"services", 64, listen(func(l *ibcm.Listen, n int) {
			for id := range ibcm.ServiceID(n - 1) {
				l.MoreServices = append(l.MoreServices, ibcm.Service{First: id + 1, Last: id + 1})
			}
		})},
		{"devices", 64, listen(func(l *ibcm.Listen, n int) {
			l.Device.Name = "first"
			for i := range n - 1 {
				l.MoreDevices = append(l.MoreDevices, ibcm.Device{Name: fmt.Sprintf("%063d", i), Port: 1})
			}
		})},
		{"IPv4 prefix", 32, listen(func(l *ibcm.Listen, n int) { l.Limit, l.LimitPrefix4 = hourly, uint8(n) })},
		{"IPv6 prefix", 128, listen(func(l *ibcm.Listen, n int) { l.Limit, l.LimitPrefix6 = hourly, uint8(n) })},
		{"targets", 65536, listen(func(l *ibcm.Listen, n int) {
			l.Action = ibcm.Action{Verdict: ibcm.Steer, Targets: ibcm.Service{First: 1, Last: ibcm.ServiceID(n)}}
		})},
		{"rate", 1000000,
			listen(func(l *ibcm.Listen, n int) { l.Limit = ibcm.Rate{Count: uint32(n), Period: time.Second} })},
		{"burst", 1000000, listen(func(l *ibcm.Listen, n int) {
			l.Limit, l.Burst = hourly, uint32(n)
		})},
		{"hold", 60000, func(n int) error {
			return client.SetDedup(ibcm.Dedup{Class: ibcm.ClassSA, Hold: time.Duration(n) * time.Millisecond})
		}},
		{"masks", 256, config(func(c *ibcm.Config, i int) {
			l := plainListen(strconv.Itoa(i))
			l.Data = new(ibcm.Data)
			check(l.Data.Add(fmt.Sprintf("36:0000/%04x", i+1)))
			c.Listens = append(c.Listens, l)
		})},
		{"policies", 1024, config(func(c *ibcm.Config, i int) {
			c.Policies = append(c.Policies, ibcm.PolicyRule{Device: ibcm.Device{Name: strconv.Itoa(i)}})
		})},
		{"applies", 8, func(n int) error {
			return openMany(n,
				func() (*ibcm.Stage, error) { return client.StageContext(context.Background(), ibcm.Config{}) })
		}},
		{"monitors", 16, func(n int) error {
			return openMany(n, func() (*ibcm.Subscription, error) {
				return client.Subscribe(ibcm.Filter{Kinds: []ibcm.EventKind{ibcm.EventConfig}})
			})
		}},
	} {
		if err := l.try(l.most); err != nil {
			log.Fatalf("%s: %d gave: %v", l.what, l.most, err)
		}
		l.refuses(client)
	}
}

// pathLimit needs an SA that does not answer, so that the first query to end is a refused one.
func pathLimit(device string) {
	client := must(ibcm.Open())
	query := ibcm.PathQuery{Device: ibcm.Device{Name: device}, DGID: netip.IPv6Loopback(), Timeout: ibcm.MaxPathTimeout}
	limit{"path queries", 64, func(n int) error {
		errs := make(chan error, n)
		for range n {
			go func() {
				_, err := client.Paths(context.Background(), query)
				errs <- err
			}()
		}
		return <-errs
	}}.refuses(client)
}
