// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/change"
	"ibcm/ctl/internal/conns"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/words"
)

const stillConnected = "These hosts are connected, and the rules refuse them. Without --evict they keep their " +
	"connections."
const wouldBeEvicted = "These hosts are connected, and would be evicted."

func evictFlag() cli.Flag {
	return boolFlag("evict", "also end the connections that the rules then refuse")
}
func dryRunFlag() cli.Flag { return boolFlag("dry-run", "only print what would happen") }

func (c *call) printEnded(outcome conns.Outcome) {
	c.say("ended %s", words.Counted(outcome.Ended, "connection"))
	for _, row := range outcome.PeerSilent {
		c.say("%s did not answer for %s to %s, and may not have noticed", row.Peer,
			words.Counted(row.Count, "connection"), row.About())
	}
	for _, row := range outcome.NotReleased {
		c.say("the application here has not let go of %s of %s to %s, which can carry no more data",
			words.Counted(row.Count, "connection"), row.Peer, row.About())
	}
	c.printUnder("These could not be stopped.", outcome.Held, true)
	c.printUnder("Too little is known of these to say whether they were meant, so they were left.", outcome.Unsure,
		true)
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

// showDryRun prints what ending the selections would do. missed is what they leave out, but may be meant.
// With wouldChange, the real run would change something even if it ended no connection.
func (c *call) showDryRun(wouldChange bool, selections []ibcm.Selection, missed ...ibcm.Conn) error {
	rows, err := c.conns().List(false, selections...)
	if err != nil {
		return err
	}
	unsure, err := c.conns().Unsure(selections...)
	if err != nil {
		return err
	}
	unseen, err := c.conns().Unseen(conns.HostsOf(selections))
	if err != nil {
		return err
	}
	result := struct {
		Changed  bool        `json:"changed"`
		WouldEnd []conns.Row `json:"would_end"`
		Unsure   []conns.Row `json:"unsure"`
		Unseen   []string    `json:"unseen"`
	}{wouldChange || len(rows) > 0, rows, c.conns().Rows(append(unsure, missed...), true), unseen}
	c.log.Warn(lists.Map(unseen, errors.New)...)
	return c.show(result, func() {
		c.printUnder("These would be ended.", rows, false)
		c.printUnder("Too little is known of these to say, so they would be left.", result.Unsure, true)
		c.say("would end %s (dry run: nothing was changed)", words.Counted(conns.Total(rows), "connection"))
	})
}

// ruleChange is a single change to the listens or the groups.
type ruleChange struct {
	make     func(change.Changer) (changed bool, err error)
	services []ibcm.Service           // if it can bear only on these
	result   func(conns.Eviction) any // what to show, if that is more than the Eviction
}

// rehearse makes a change to a copy of the configuration, and has the module check that.
func (c *call) rehearse(rc ruleChange) (changed bool, _ conns.Eviction, _ error) {
	running, _, err := c.module.Client.ConfigContext(c.module.Ctx)
	draft := &change.Draft{Config: running}
	if err == nil {
		changed, err = rc.make(change.Changer{Module: c.module, Log: c.log, Rules: draft,
			Record: func([]config.Difference) {}})
	}
	if err == nil && (changed || c.Bool("evict")) && c.module.Status.Unconfirmed {
		err = ibcm.ErrUnconfirmed
	}
	if err != nil {
		return false, conns.Eviction{}, err
	}
	stage, err := c.module.Client.StageContext(c.module.Ctx, draft.Config)
	if err != nil {
		return false, conns.Eviction{}, err
	}
	defer stage.Close()
	e := c.conns().Rehearse(stage, c.Bool("evict"))
	return changed || len(e.WouldEnd) > 0, e, nil
}

func (c *call) showRuleChange(rc ruleChange, changed bool, e conns.Eviction) error {
	var result any = e
	if rc.result != nil {
		result = rc.result(e)
	}
	connected := stillConnected
	if e.WouldEnd != nil {
		connected = wouldBeEvicted
	}
	return c.showChanged(changed, result, func() { c.printEviction(e, connected) })
}

// changeRules makes a change, and then names or evicts the connected hosts that the rules refuse.
func (c *call) changeRules(rc ruleChange) error {
	if err := c.look(); err != nil {
		return err
	}
	if err := c.conns().CanEvict(); c.Bool("evict") && err != nil {
		return err
	}
	if c.Bool("dry-run") {
		changed, e, err := c.rehearse(rc)
		if err != nil {
			return err
		}
		return c.showRuleChange(rc, changed, e)
	}
	changed, err := rc.make(c.changer())
	if err != nil {
		return err
	}
	if c.Bool("evict") && c.module.Status.Unconfirmed {
		return errors.New("nobody was evicted, because the rules await confirmation; confirm them first")
	}
	e, err := c.conns().Refused(c.Bool("evict"), rc.services...)
	return errors.Join(c.showRuleChange(rc, changed || e.Outcome != nil && e.Ended > 0, e), err)
}
