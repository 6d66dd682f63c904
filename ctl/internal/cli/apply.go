// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
)

const commitTries = 3

var errNotFirst = errors.New("the module has been configured since it was loaded, and is left as it is")

type appliedJSON struct {
	Applied bool                `json:"applied"`
	Changes []config.Difference `json:"changes"`
	Refused []connJSON          `json:"refused"` // the connections that the file would not admit
	*endedJSON
}

// commit returns the configuration that it replaced. It names the generation of that, so
// the changes that are printed are the ones that happened.
func (c *call) commit(stage *ibcm.Stage, within time.Duration, dryRun bool) (ibcm.Config, error) {
	for try := 0; ; try++ {
		running, generation, err := c.client.Config()
		if err != nil || dryRun {
			return running, err
		}
		if c.Bool("first") && generation != 1 {
			return running, errNotFirst
		}
		if try == commitTries {
			c.note("note: another program keeps changing the configuration; its latest changes are replaced too, and may not be listed")
			generation = 0
		}
		if err = stage.Commit(generation, within); !errors.Is(err, ibcm.ErrStale) {
			return running, err
		}
	}
}

func apply(c *call) error {
	if !c.Bool("first") {
		return applyFile(c)
	}
	lock, err := lockLoading()
	if err != nil {
		return err
	}
	defer lock.Close()
	if err = applyFile(c); errors.Is(err, errNotFirst) {
		c.note("note: %v", err)
		return nil
	}
	return err
}

func applyFile(c *call) error {
	within, dryRun, evict := c.duration("confirm-within", ibcm.MaxConfirmWithin), c.Bool("dry-run"), c.Bool("evict")
	// The file stays in memory to the end. By default the garbage beside it could grow as large.
	defer debug.SetGCPercent(debug.SetGCPercent(30))
	file, err := c.load(config.Options{})
	if err != nil {
		return err
	}
	debug.FreeOSMemory()
	status, ports, err := c.connectForConns()
	if err != nil {
		return err
	}
	stage, err := c.client.Stage(file.Config)
	if err != nil {
		return file.Locate(err)
	}
	defer stage.Close()
	if evict && !status.Tracking {
		return fmt.Errorf("cannot evict, so nothing was applied: %w", errNotTracking)
	}
	// A host that starts closed must not open before its bans are back.
	if !dryRun {
		if err := restoreBans(c); err != nil {
			c.warn(fmt.Errorf("the saved bans are not in force: %w", err))
		}
	}
	running, err := c.commit(stage, within, dryRun)
	if err != nil {
		return err
	}
	if within != 0 && !dryRun {
		c.note(`note: run "ibcmctl confirm" within %s, or the module rolls this back`, within)
	}
	if within != 0 && evict {
		c.note("warning: a rollback cannot bring back the connections that --evict ends; their hosts must connect again")
	}
	c.warnOfFile(file, ports, status.Closed || filters(running.Listens))

	result := appliedJSON{Applied: !dryRun, Changes: append([]config.Difference{}, config.Diff(running, file.Config)...), Refused: []connJSON{}}
	if status.Tracking && filters(file.Listens) {
		if err := c.findRefused(&result, stage, ports); err != nil {
			c.warn(fmt.Errorf("the hosts that are connected, and that the file refuses, are not known: %w", err))
		}
	}
	if evict && !dryRun {
		err = c.evict(&result, ports)
	}
	return errors.Join(c.show(result, func() { c.printApplied(result, evict) }), err)
}

func (c *call) findRefused(result *appliedJSON, stage *ibcm.Stage, ports []ibcm.Port) (err error) {
	var conns []ibcm.Conn
	if result.Applied {
		conns, err = c.client.Conns(ibcm.Selection{Refused: true})
	} else {
		conns, err = stage.Refused()
	}
	result.Refused = c.connRows(conns, ports, false)
	return err
}

func (c *call) evict(result *appliedJSON, ports []ibcm.Port) error {
	refused := ibcm.Selection{Refused: true}
	count, err := c.client.End(refused)
	if err != nil {
		return fmt.Errorf("the file is applied, but nobody was evicted: %w", err)
	}
	outcome, err := c.awaitEnd(count, ports, refused)
	result.endedJSON = &outcome
	return errors.Join(err, outcome.err())
}

func (c *call) printApplied(result appliedJSON, evict bool) {
	c.printChanges(result.Changes, !result.Applied)
	if len(result.Refused) > 0 {
		c.say("")
		switch {
		case !evict:
			c.say("These hosts are connected, and the file refuses them. Without --evict they keep their connections.")
		case result.Applied:
			c.say("These hosts were connected, and the file refuses them.")
		default:
			c.say("These hosts are connected, and would be evicted.")
		}
		c.printConns(result.Refused, false)
	}
	if result.endedJSON != nil {
		c.printEnded(*result.endedJSON)
	}
}

func (c *call) printChanges(changes []config.Difference, dryRun bool) {
	counts := map[string]int{}
	for _, d := range changes {
		counts[d.Change]++
		if d.Old != "" && d.New != "" {
			c.say("%s %s %s: %s", d.Change, d.Table, d.Name, d.Detail())
		} else {
			c.say("%s %s %s: %s", d.Change, d.Table, d.Name, d.Old+d.New)
		}
	}
	var suffix string
	if dryRun {
		suffix = " (dry run: nothing was applied)"
	}
	if len(changes) == 0 {
		c.say("no changes%s", suffix)
		return
	}
	c.say("%d added, %d changed, %d removed%s", counts["added"], counts["changed"], counts["removed"], suffix)
}
