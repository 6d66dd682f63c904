// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"context"
	"slices"
	"time"

	"github.com/mdlayher/netlink"

	"ibcm/ctl/internal/uapi"
)

// ConnKind says how a connection was made. Only one of KindCM has a service and a direction.
type ConnKind uint8

// Handle names a connection, for as long as it lasts.
type Handle uint64

// Conn is a connection: a connected queue pair, what the connection manager has of it, or both.
type Conn struct {
	Device    Device
	Peer      Peer
	Service   ServiceID // that was asked for
	Target    ServiceID // that was reached, which differs after a steer
	Listen    string    // that admitted it; empty if none did
	Initiated bool      // this host asked for it
	State     ConnState
	Since     time.Time
	// The communication IDs and queue pair numbers of the two ends. One that is not known yet is 0.
	ID, QPN, PeerID, PeerQPN uint32
	PeerSilent               bool // the peer was told of the end, and did not answer
	GUID                     GUID // only in History: the port that had the LID then, if that was known

	Handle Handle
	Kind   ConnKind
	Local  Peer   // our own address; on InfiniBand it can be zero, for the port's LID
	Owner  string // the module or the process that has its queue pair; empty if it has none
	PID    int    // 0 for the kernel
	UID    uint32 // if there are both a PID and an Owner
	Older  bool   // it was there before the module saw it, and Since is when it was found
	Via    Via

	// Only a record of the history has these. Its Since is the first time, and Last the latest.
	Last    time.Time
	Count   uint32
	Closer  *Closer  // of the last connection that has closed
	Verdict *Verdict // of a refusal, or of an audit listen
	Cause   Cause
	Audit   bool
}

// Selection picks the connections that meet all of its fields that are set.
type Selection struct {
	From    *Source  // has the peer, or another end that the connection's paths lead to
	Service *Service // has the service that was asked for, or the one that was reached
	Verbs   bool     // it was made without the connection manager; with Service, either will do
	To      *Source  // has our own address
	Device  Device
	Via     Via
	Handle  *Handle
	Listen  string // has admitted it
	Users   *Users // has its owner; the kernel counts as root
	Refused bool   // the running configuration would refuse it
	Banned  bool
	Unsure  bool // not for End: list those instead of which too little is known to say

	staged bool // the configuration of this socket would refuse it
	ended  bool // it is being ended, or an end did not answer
}

// Conns lists connections.
func (c *Client) Conns(s Selection) ([]Conn, error) {
	return ask(c, uapi.CmdConnGet, netlink.Dump, s.encode, (*Conn).decode)
}

// Refused lists the connections that the staged configuration would refuse. Call it before Commit.
func (s *Stage) Refused() ([]Conn, error) {
	return s.own.Conns(Selection{staged: true})
}

// NetworkCount is the number of connections on one port and via.
type NetworkCount struct {
	Device      Device
	Via         Via
	Connections uint32
}

// NetworkCounts counts the connections.
func (c *Client) NetworkCounts() ([]NetworkCount, error) {
	return dump(c, uapi.CmdNetworkGet, (*NetworkCount).decode)
}

// HistoryFilter chooses records of the history.
type HistoryFilter struct {
	From     *Source // has the peer's address
	Own      bool    // also what this host has connected, with Initiated or Kind, and the UID
	Verdicts bool    // in place of connections: refusals, and the hits of audit listens
}

// History lists the hosts that have had a connection to this one since the module was loaded.
// Of a connection's own fields, only Peer, Via, Local, Service, Target and GUID are set, and for a LID the Device.
// Status.Forgotten says if the list is short of any.
func (c *Client) History() ([]Conn, error) { return c.FindHistory(HistoryFilter{}) }

// FindHistory is History with a filter.
func (c *Client) FindHistory(f HistoryFilter) ([]Conn, error) {
	return ask(c, uapi.CmdHistoryGet, netlink.Dump, f.encode, (*Conn).decode)
}

type endCount struct{ Count int }

// End stops the queue pairs of connections, starts to tell both ends, and returns how many they are.
// An empty Selection is refused.
func (c *Client) End(s Selection) (int, error) {
	answer, err := askOne(c, uapi.CmdConnEnd, s.encode, (*endCount).decode)
	return answer.Count, err
}

// AwaitEnd waits until none of these connections is being ended. It returns those that may still carry
// data, whose State is ConnHeld, and those for which an end did not answer: ours, if the State is ConnCut,
// and the other if PeerSilent is set.
func (c *Client) AwaitEnd(ctx context.Context, s Selection) ([]Conn, error) {
	var before uint32
	s.ended = true
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
		status, err := c.Status()
		if err != nil {
			return nil, err
		}
		// A dump is costly, and needless while the number goes down.
		if status.Ending == 0 || status.Ending >= before {
			conns, err := c.Conns(s)
			if err != nil || !slices.ContainsFunc(conns, func(conn Conn) bool { return conn.State == ConnEnding }) {
				return conns, err
			}
		}
		before = status.Ending
	}
}
