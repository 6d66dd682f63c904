// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
)

const commitTries = 20

func configCommands() []command {
	file := []string{"FILE"}
	return []command{
		{name: "apply", usage: "replace the whole configuration with a file's, atomically", args: file, run: apply,
			flags: []cli.Flag{
				boolFlag("dry-run", "only print what would change"),
				textFlag("confirm-within", "roll back after `TIME`, such as 60s, unless confirm follows"),
				jsonFlag(),
			}},
		{name: "confirm", usage: "keep what apply --confirm-within applied",
			run: connected(func(c *call) error { return c.client.Confirm() })},
		{name: "export", usage: "print the running configuration as a file", flags: []cli.Flag{jsonFlag()},
			run: connected(export)},
		{name: "check", usage: "check a file, without the module or privilege", args: file, flags: []cli.Flag{jsonFlag()},
			run: check},
	}
}

func (c *call) load() (file *config.File, err error) {
	switch path := c.Args().First(); {
	case c.bad != nil:
		return nil, c.bad
	case path == "-":
		file, err = config.Read("standard input", c.env.Stdin)
	default:
		file, err = config.Load(path)
	}
	if err == nil && file.Blank {
		c.note("warning: %s is empty; with it, every connection is accepted", file.Path)
	}
	return file, err
}

func apply(c *call) error {
	within, dryRun := c.duration("confirm-within", ibcm.MaxConfirmWithin), c.Bool("dry-run")
	file, err := c.load()
	if err != nil {
		return err
	}
	if err := c.connect(); err != nil {
		return err
	}
	stage, err := c.client.Stage(file.Config)
	if err != nil {
		return file.Locate(err)
	}
	defer stage.Close()

	// The commit names the generation that was compared, so what is printed is what happened.
	var changes []config.Difference
	status, err := c.client.Status()
	if err != nil {
		return err
	}
	var wasFiltered bool
	for try := 1; ; try++ {
		running, generation, err := c.client.Config()
		if err != nil {
			return err
		}
		wasFiltered = status.Closed || filters(running.Listens)
		changes = append(changes[:0], config.Diff(running, file.Config)...)
		if !dryRun {
			err = stage.Commit(generation, within)
		}
		if err == nil {
			break
		} else if !errors.Is(err, ibcm.ErrStale) || try == commitTries {
			return err
		}
	}

	if within != 0 && !dryRun {
		c.note(`note: run "ibcmctl confirm" within %s, or the module rolls this back`, within)
	}
	c.warnOfFile(file, wasFiltered)
	return c.show(struct {
		Applied bool                `json:"applied"`
		Changes []config.Difference `json:"changes"`
	}{!dryRun, append([]config.Difference{}, changes...)}, func() { c.printChanges(changes, dryRun) })
}

func (c *call) printChanges(changes []config.Difference, dryRun bool) {
	counts := map[string]int{}
	for _, d := range changes {
		counts[d.Change]++
		if d.Old != "" && d.New != "" {
			c.say("%s %s %s: %s -> %s", d.Change, d.Table, d.Name, d.Old, d.New)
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

func export(c *call) error {
	running, _, err := c.client.Config()
	if err != nil {
		return err
	}
	document := config.Export(running)
	if c.Bool("json") {
		return c.show(document, nil)
	}
	return document.WriteTOML(c.out)
}

func check(c *call) error {
	file, err := c.load()
	if err != nil {
		return err
	}
	found := file.Warnings()
	// Where there is a module to ask, the file is also held against this host's devices.
	if c.connect() == nil {
		if ports, err := c.client.Ports(); err == nil {
			found = append(found, file.WarningsOn(ports)...)
		}
	}
	warnings := convert(found, error.Error)
	return c.show(struct {
		Config   config.Document `json:"config"`
		Warnings []string        `json:"warnings"`
	}{config.Export(file.Config), warnings}, func() {
		for _, warning := range warnings {
			c.note("warning: %s", warning)
		}
		c.say("%s is valid: listens %d, dedup classes %d, SA policies %d",
			file.Path, len(file.Listens), len(file.Dedups), len(file.Policies))
	})
}
