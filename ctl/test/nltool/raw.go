// SPDX-License-Identifier: GPL-2.0

package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/mdlayher/genetlink"
	"github.com/mdlayher/netlink"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/uapi"
)

// These numbers are the first release's, and never change.
const (
	cmdListenGet    = 5
	cmdConfigBegin  = 12
	cmdConfigAdd    = 13
	cmdConfigCommit = 14
	cmdSubscribe    = 21

	attrListenName  = 1
	attrListenAudit = 21 // the last one that a request could hold
	attrNestListen  = 1
	attrEventKinds  = 1
)

// socket speaks to the module without the Go client.
type socket struct {
	*genetlink.Conn
	family uint16
}

func dialAs(portID uint32) (socket, error) {
	conn, err := genetlink.Dial(&netlink.Config{Strict: true, PID: portID})
	if err != nil {
		return socket{}, err
	}
	return socket{conn, must(conn.GetFamily("ibcm")).ID}, nil
}

func (s socket) send(cmd uint8, flags netlink.HeaderFlags, attrs ...netlink.Attribute) ([]genetlink.Message, error) {
	message := genetlink.Message{Header: genetlink.Header{Command: cmd}, Data: must(netlink.MarshalAttributes(attrs))}
	return s.Execute(message, s.family, netlink.Request|flags)
}

// commitAfterAnError ignores the refusal of an object, and commits what is left.
func commitAfterAnError() {
	s := must(dialAs(0))
	must(s.send(cmdConfigBegin, netlink.Acknowledge))
	_, addErr := s.send(cmdConfigAdd, netlink.Acknowledge, netlink.Attribute{Type: attrNestListen | netlink.Nested})
	_, commitErr := s.send(cmdConfigCommit, netlink.Acknowledge)
	fmt.Printf("add: %v; commit: %v\n", addErr, commitErr)
}

// successors closes a socket that has a subscription and a staged configuration. Ending the
// subscription takes a grace period, which gives the next socket time to take the port ID.
func successors(count int) {
	const portID = 0x1bc0000
	for range count {
		first := must(dialAs(portID))
		must(first.send(cmdSubscribe, netlink.Acknowledge,
			netlink.Attribute{Type: attrEventKinds, Data: []byte{2, 0, 0, 0}}))
		must(first.send(cmdConfigBegin, netlink.Acknowledge))
		closed := make(chan error)
		go func() { closed <- first.Close() }()
		next, err := dialAs(portID)
		for err != nil {
			next, err = dialAs(portID)
		}
		if _, err := next.send(cmdConfigCommit, netlink.Acknowledge); err == nil {
			log.Fatal("a socket committed its predecessor's configuration")
		}
		must(next.send(cmdConfigBegin, netlink.Acknowledge))
		check(<-closed)
		must(next.send(cmdConfigCommit, netlink.Acknowledge))
		check(next.Close())
	}
	fmt.Println(count, "successors inherited nothing")
}

// rollbacks makes pairs of commits, the second ever closer to the first one's deadline.
func rollbacks(count int) {
	const within = 80 * time.Millisecond // so long that the module sets its timer some ticks early
	client := must(ibcm.Open())
	for i := range count {
		first, second := must(client.StageContext(context.Background(), ibcm.Config{})),
			must(client.StageContext(context.Background(), ibcm.Config{}))
		check(first.Commit(0, within))
		time.Sleep(within * time.Duration(i) / time.Duration(count))
		check(second.Commit(0, within))
		for deadline := time.Now().Add(30 * time.Second); must(client.Status()).Unconfirmed; time.Sleep(within / 4) {
			if time.Now().After(deadline) {
				log.Fatal("the rollback never came")
			}
		}
		first.Close()
		second.Close()
	}
	fmt.Println(count, "rollbacks")
}

// leaveUnread begins a dump of the bans, and never reads it.
func leaveUnread() {
	s := must(dialAs(0))
	must(s.Send(genetlink.Message{Header: genetlink.Header{Command: uapi.CmdBanGet}}, s.family,
		netlink.Request|netlink.Dump))
	fmt.Println("ready")
	time.Sleep(time.Hour)
	s.Close()
}
