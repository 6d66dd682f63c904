// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"cmp"
	"errors"
	"strconv"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/apply"
	"ibcm/ctl/internal/journal"
)

func parseGeneration(text string) (ibcm.Generation, error) {
	number, err := strconv.ParseUint(text, 10, 32)
	if err != nil || number == 0 {
		return 0, usagef(`%q is not a generation; "ibcmctl status" shows the running one`, text)
	}
	return ibcm.Generation(number), nil
}

func applyFile(c *call) error {
	options := apply.Options{DryRun: c.Bool("dry-run"), Evict: c.Bool("evict"), First: c.Bool("first"),
		Force:         c.Bool("force"),
		IfGeneration:  orElse(c, "if-generation", parseGeneration, 0),
		ConfirmWithin: c.duration("confirm-within", ibcm.MaxConfirmWithin)}
	file, err := c.load(config.Options{})
	if err != nil {
		return err
	}
	if err := c.look(); err != nil {
		return err
	}
	result, err := c.applier().File(file, options)
	if errors.Is(err, apply.ErrNotFirst) {
		c.log.Note("note: %v", err)
		return c.done(false, nil)
	} else if result == nil {
		return err
	}
	if result.Applied {
		journal.Changes(c.env.Journal, c.module.Names, result.Generation, result.Changes)
	}
	if !c.IsSet("dir") {
		c.boot().Remember(file, result)
	}
	stillDue := c.module.Status.EvictDue && (options.ConfirmWithin != 0 || !result.Changed)
	return errors.Join(c.show(result, func() { c.printApplied(result, options.Evict || stillDue) }), err)
}

func restore(c *call) error {
	if err := c.look(); err != nil {
		return err
	}
	restored, err := c.boot().Restore(cmp.Or(c.Args().First(), c.env.BootFile), c.Bool("first"))
	c.swapper().KeepRunning()
	return errors.Join(c.showChanged(restored.Changed, restored, func() {
		if restored.File != "" {
			c.say("%s is in force", restored.File)
		}
	}), err)
}

func (c *call) printApplied(result *apply.Result, evict bool) {
	c.printChanges(result.Changes, !result.Applied)
	if len(result.Refused) > 0 {
		c.say("")
	}
	switch {
	case evict && !result.Applied:
		c.printEviction(result.Eviction, wouldBeEvicted)
	case evict:
		c.printEviction(result.Eviction, "These hosts are connected, and will be evicted when this is confirmed.")
	default:
		c.printEviction(result.Eviction, stillConnected)
	}
}

func confirm(c *call) error {
	if err := c.look(); err != nil {
		return err
	}
	eviction, changed, err := c.applier().Confirm()
	if eviction == nil {
		return err
	}
	return errors.Join(c.showChanged(changed, eviction, func() { c.printEviction(*eviction, stillConnected) }), err)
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
