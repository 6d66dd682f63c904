// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"fmt"
	"runtime/debug"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/lists"
)

func configCommands() []command {
	file := []string{"FILE"}
	return []command{
		{name: "apply", usage: "replace the whole configuration with a file's, atomically", args: file, run: applyFile,
			flags: []cli.Flag{
				boolFlag("dry-run", "only print what would change"),
				textFlag("confirm-within", "roll back after `TIME`, such as 60s, unless confirm follows"),
				boolFlag("first", "do nothing if the module has been configured since it was loaded"),
				boolFlag("evict", "also end the connections that the file refuses"),
				jsonFlag(),
			}},
		{name: "confirm", usage: "keep what apply --confirm-within applied", flags: []cli.Flag{jsonFlag()}, run: confirm},
		{name: "rollback", usage: "undo what apply --confirm-within applied, now",
			run: connected(func(c *call) error { return c.job.Client.Rollback() })},
		{name: "export", usage: "print the running configuration as a file", flags: []cli.Flag{jsonFlag()},
			run: connected(export)},
		{name: "check", usage: "check a file, without the module or privilege", args: file, flags: []cli.Flag{jsonFlag()},
			run: check},
	}
}

// Without this limit, reading the largest valid file peaks at 1.25 GB, over its budget of 1 GB. test/bench/files.sh measures it.
const loadMemory = 768 << 20

func (c *call) load(options config.Options) (file *config.File, err error) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(loadMemory))
	switch path := c.Args().First(); {
	case c.bad != nil:
		return nil, c.bad
	case path == "-":
		file, err = options.Read("standard input", c.env.Stdin)
	default:
		file, err = options.Load(path)
	}
	if err == nil && file.Blank {
		c.job.Note("warning: %s is empty; with it, every connection is accepted", file.Path)
	}
	return file, err
}

func export(c *call) error {
	running, _, err := c.job.Client.ConfigContext(c.job.Ctx)
	if err != nil {
		return err
	}
	document := config.Export(running)
	if c.Bool("json") {
		return c.show(document, nil)
	}
	return document.WriteTOML(c.out)
}

// Beyond so many listens, check does not keep them in memory, unless it is to print them.
const listensKept = 100_000

func check(c *call) error {
	var options config.Options
	// Where there is a module to ask, the file is also held against this host's devices.
	if c.connect() == nil {
		if ports, err := c.job.Client.Ports(); err == nil {
			options.Ports = append([]ibcm.Port{}, ports...)
		}
	}
	if !c.Bool("json") {
		options.ListensKept = listensKept
	}
	file, err := c.load(options)
	if err != nil {
		return err
	}
	found := file.Warnings()
	if options.Ports != nil {
		found = append(found, file.WarningsOn(options.Ports)...)
	}
	warnings := lists.Map(found, error.Error)
	if c.Bool("json") {
		return c.show(struct {
			Config   config.Document `json:"config"`
			Warnings []string        `json:"warnings"`
		}{config.Export(file.Config), warnings}, nil)
	}
	for _, warning := range warnings {
		c.job.Note("warning: %s", warning)
	}
	if len(file.Listens) < file.ListenCount {
		c.job.Note("note: among more than %d listens, only check --json looks for those that can never win", listensKept)
	}
	var groups string
	if len(file.Groups) > 0 {
		groups = fmt.Sprintf(", groups %d", len(file.Groups))
	}
	c.say("%s is valid: listens %d, dedup classes %d, SA policies %d%s", file.Path, file.ListenCount, len(file.Dedups), len(file.Policies), groups)
	return nil
}
