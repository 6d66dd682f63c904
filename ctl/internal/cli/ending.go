// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/conns"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/words"
)

const stillConnected = "These hosts are connected, and the rules refuse them. Without --evict they keep their connections."

func evictFlag() cli.Flag {
	return boolFlag("evict", "also end the connections that the rules then refuse")
}
func dryRunFlag() cli.Flag { return boolFlag("dry-run", "only print what would be ended") }

func (c *call) printEnded(outcome conns.Outcome) {
	c.say("ended %s", words.Counted(outcome.Ended, "connection"))
	for _, row := range outcome.PeerSilent {
		c.say("%s did not answer for %s to %s, and may not have noticed", row.Peer, words.Counted(row.Count, "connection"), row.About())
	}
	for _, row := range outcome.NotReleased {
		c.say("the application here has not let go of %s of %s to %s, which can carry no more data",
			words.Counted(row.Count, "connection"), row.Peer, row.About())
	}
	c.printUnder("These could not be stopped.", outcome.Held, true)
	c.printUnder("Too little is known of these to say whether they were meant, so they were left.", outcome.Unsure, true)
}

func (c *call) printUnder(heading string, rows []conns.Row, each bool) {
	if len(rows) > 0 {
		c.say("%s", heading)
		c.printConns(rows, each)
	}
}

// printEviction puts connected above the refused hosts, unless they have been evicted.
func (c *call) printEviction(e conns.Eviction, connected string) {
	if e.Outcome == nil {
		c.printUnder(connected, e.Refused, false)
		return
	}
	c.printUnder("These hosts were connected, and the rules refuse them.", e.Refused, false)
	c.printEnded(*e.Outcome)
}

// showDryRun prints what ending the selections would do.
func (c *call) showDryRun(selections []ibcm.Selection) error {
	rows, err := conns.List(c.job, false, selections...)
	if err != nil {
		return err
	}
	unsure, err := conns.Unsure(c.job, selections...)
	if err != nil {
		return err
	}
	unseen, err := conns.Unseen(c.job, conns.HostsOf(selections))
	if err != nil {
		return err
	}
	result := struct {
		WouldEnd []conns.Row `json:"would_end"`
		Unsure   []conns.Row `json:"unsure"`
		Unseen   []string    `json:"unseen"`
	}{rows, conns.Rows(c.job, unsure, true), unseen}
	c.job.Warn(lists.Map(unseen, errors.New)...)
	return c.show(result, func() {
		c.printUnder("These would be ended.", rows, false)
		c.printUnder("Too little is known of these to say, so they would be left.", result.Unsure, true)
		c.say("would end %s (dry run: nothing was changed)", words.Counted(conns.Total(rows), "connection"))
	})
}

// changeRules makes a change, and then names or evicts the connected hosts that the rules refuse.
func (c *call) changeRules(change func() error) (*conns.Eviction, error) {
	if err := c.look(); err != nil {
		return nil, err
	}
	if err := conns.CanEvict(c.job); c.Bool("evict") && err != nil {
		return nil, err
	}
	if err := change(); err != nil {
		return nil, err
	}
	eviction, err := conns.Refused(c.job, c.Bool("evict"))
	return &eviction, err
}

// showChange is changeRules for a command that has nothing else to show.
func (c *call) showChange(change func() error) error {
	eviction, err := c.changeRules(change)
	if eviction == nil {
		return err
	}
	return errors.Join(c.show(eviction, func() { c.printEviction(*eviction, stillConnected) }), err)
}
