// SPDX-License-Identifier: GPL-2.0

package conns

import (
	"errors"
	"fmt"
	"slices"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/words"
)

// Outcome is the outcome of conn kill, ban add and --evict.
type Outcome struct {
	Ended int `json:"ended"`
	// These three may still carry data.
	Held   []Row    `json:"held"`   // the queue pair could not be stopped
	Unsure []Row    `json:"unsure"` // too little is known to say whether it was meant
	Unseen []string `json:"unseen"` // where there may be connections that the module does not see
	// These two do not.
	NotReleased []Row `json:"not_released"` // the application here did not answer
	PeerSilent  []Row `json:"peer_silent"`  // the peer did not
}

// Total counts the connections in rows.
func Total(rows []Row) (count int) {
	for _, row := range rows {
		count += row.Count
	}
	return count
}

func only(conns []ibcm.Conn, wanted func(ibcm.Conn) bool) []ibcm.Conn {
	return slices.DeleteFunc(slices.Clone(conns), func(conn ibcm.Conn) bool { return !wanted(conn) })
}

// Ending is connections that the module has been asked to end.
type Ending struct {
	Count      int
	Selections []ibcm.Selection
	Hosts      []ibcm.Source // if it is about hosts

	chosen []ibcm.Conn
}

// sideChannels lists the queue pairs that a program has connected by hand to the peer of a chosen connection that had
// none. UCX, for one, uses the connection manager only to exchange their numbers.
func (e Ending) sideChannels(t Table) ([]ibcm.Conn, error) {
	type talk struct {
		pid  int
		peer ibcm.Source
	}
	talks := map[talk]bool{}
	for _, conn := range e.chosen {
		if conn.Owner == "" && conn.PID != 0 {
			talks[talk{conn.PID, conn.Peer.Source(t.Ports)}] = true
		}
	}
	if len(talks) == 0 {
		return nil, nil
	}
	verbs, err := t.Client.Conns(ibcm.Selection{Verbs: true})
	return only(verbs, func(conn ibcm.Conn) bool { return talks[talk{conn.PID, conn.Peer.Source(t.Ports)}] }), err
}

// Await waits until both ends have answered or have been asked often enough, and finds out what may still carry data.
// With an error, the outcome is what is known so far.
func (e Ending) Await(t Table) (Outcome, error) {
	left, awaitErr := gather(e.Selections,
		func(s ibcm.Selection) ([]ibcm.Conn, error) { return t.Client.AwaitEnd(t.Ctx, s) })
	held := only(left, func(conn ibcm.Conn) bool { return conn.State == ibcm.ConnHeld })
	unsure, unsureErr := t.Unsure(e.Selections...)
	beside, besideErr := e.sideChannels(t)
	places, unseenErr := t.Unseen(e.Hosts)
	outcome := Outcome{
		Ended: max(e.Count-len(held), 0),
		Held:  t.Rows(held, true), Unsure: t.Rows(append(unsure, beside...), true), Unseen: places,
		NotReleased: t.Rows(only(left, func(conn ibcm.Conn) bool { return conn.State == ibcm.ConnCut }), false),
		PeerSilent:  t.Rows(only(left, func(conn ibcm.Conn) bool { return conn.PeerSilent }), false),
	}
	if err := errors.Join(awaitErr, unsureErr, besideErr, unseenErr); err != nil {
		return outcome, fmt.Errorf("it is not known whether data still moves: %w", err)
	}
	return outcome, outcome.err()
}

func (outcome Outcome) err() error {
	var faults []error
	if len(outcome.Held) > 0 {
		faults = append(faults,
			fmt.Errorf("%s may still carry data, because the driver did not stop the queue pair; stop its owner",
				words.Counted(len(outcome.Held), "connection")))
	}
	if len(outcome.Unsure) > 0 {
		faults = append(faults, fmt.Errorf(`%s may be among those that were meant, and may still carry data; `+
			`to end one, run "ibcmctl conn kill --id ID"`,
			words.Counted(len(outcome.Unsure), "connection")))
	}
	for _, place := range outcome.Unseen {
		faults = append(faults, errors.New("data may still move: "+place))
	}
	return errors.Join(faults...)
}

// Choose notes the connections in selections, before the module is asked to end them.
func (t Table) Choose(selections ...ibcm.Selection) (e Ending, err error) {
	e.Selections, e.Hosts = selections, HostsOf(selections)
	// A host's queue pairs all end together, so then nothing need wait for a list.
	if s := selections[0]; s.Service != nil || s.Handle != nil || s.Refused || s.Listen != "" {
		e.chosen, err = gather(selections, t.Client.Conns)
		e.Count = len(e.chosen)
	}
	return e, err
}

// End ends the connections in any of the selections. With an outcome, an error says what may still carry data.
func (t Table) End(selections ...ibcm.Selection) (*Outcome, error) {
	ending, err := t.Choose(selections...)
	if err != nil {
		return nil, err
	}
	ending.Count = 0
	for _, selection := range selections {
		count, err := t.Client.End(selection)
		if err != nil {
			return nil, err
		}
		ending.Count += count
	}
	outcome, err := ending.Await(t)
	return &outcome, err
}
