// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/doctor"
	"ibcm/ctl/internal/journal"
)

func doctorCommands() []command {
	return []command{{name: "doctor", usage: "look for faults in the installation, and say how to mend them",
		run:   runDoctor,
		flags: []cli.Flag{textFlag("module", "look at this module `FILE`, not the installed one"), jsonFlag()}},
		{name: "swap", usage: "replace the running module with a new version, and keep all connections",
			args:  []string{"[MODULE]"},
			flags: []cli.Flag{jsonFlag()}, run: swap}}
}

func (c *call) examine() (doctor.Findings, error) {
	switch err := c.connect(); {
	case err == nil:
		return c.doctor().Loaded()
	case !errors.Is(err, ibcm.ErrNotLoaded):
		return nil, err
	case c.IsSet("module"):
		file, err := filepath.Abs(c.String("module"))
		return c.doctor().NotLoaded(file), err
	}
	return c.doctor().NotLoaded(), nil
}

func runDoctor(c *call) error {
	found, err := c.examine()
	if err != nil {
		return err
	}
	return cmp.Or(c.show(found, func() {
		for _, f := range found {
			if c.say("%-8s %s", f.Level+":", f.Message); f.Fix != "" {
				c.say("%-8s %s", "  fix:", f.Fix)
			}
		}
	}), found.Err())
}

func swap(c *call) error {
	swapped, err := c.swapper().Swap(c.env.Open, c.Args().First())
	if err != nil {
		return err
	}
	done := fmt.Sprintf("replaced ibcm %s with %s; new connections waited for %s", swapped.Old, swapped.New,
		time.Duration(swapped.HeldMs)*time.Millisecond)
	journal.AboutModule(c.env.Journal, "swapped", "swap: "+done+"; the rules and the bans are kept")
	return c.showChanged(true, swapped, func() { c.say("%s", done) })
}
