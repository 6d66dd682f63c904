// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"github.com/urfave/cli/v2"

	"ibcm/ctl/config"
)

func configCommands() []command {
	file := []string{"FILE"}
	return []command{
		{name: "apply", usage: "replace the whole configuration with a file's, atomically", args: file, run: apply,
			flags: []cli.Flag{
				boolFlag("dry-run", "only print what would change"),
				textFlag("confirm-within", "roll back after `TIME`, such as 60s, unless confirm follows"),
				boolFlag("evict", "also end the connections that the file refuses"),
				jsonFlag(),
			}},
		{name: "confirm", usage: "keep what apply --confirm-within applied",
			run: connected(func(c *call) error { return c.client.Confirm() })},
		{name: "rollback", usage: "undo what apply --confirm-within applied, now",
			run: connected(func(c *call) error { return c.client.Rollback() })},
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
