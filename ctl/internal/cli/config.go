// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"cmp"
	"fmt"
	"runtime/debug"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/words"
)

func configCommands() []command {
	file, first := []string{"FILE"},
		boolFlag("first", "do nothing if the module has been configured since it was loaded")
	dir := textFlag("dir", "look for relative includes in this `FOLDER`, as if the file were installed there")
	return []command{
		{name: "apply", usage: "replace all rules with those of a file, in one step", args: file, run: applyFile,
			changes: true,
			flags: []cli.Flag{
				boolFlag("dry-run", "only print what would change"),
				textFlag("confirm-within", "roll back after `TIME`, such as 60s, unless confirm follows"),
				dir,
				first,
				boolFlag("evict", "also end the connections that the file refuses"),
				boolFlag("force", "apply the file even if it would leave this host with no reject or drop"),
				textFlag("if-generation", "only if the generation with this `NUMBER` is running"),
				jsonFlag(),
			}},
		{name: "confirm", usage: "keep the rules that were applied with --confirm-within",
			flags: []cli.Flag{jsonFlag()},
			run:   confirm, changes: true},
		{name: "rollback", usage: "undo an apply with --confirm-within now", flags: []cli.Flag{jsonFlag()},
			changes: true,
			run:     connected(func(c *call) error { return c.done(c.applier().Rollback()) })},
		{name: "restore", usage: "load the saved bans and the config file, as a boot does",
			args:  []string{"[FILE]"},
			flags: []cli.Flag{first, jsonFlag()}, run: restore, changes: true},
		{name: "export", usage: "print the running configuration as a file", flags: []cli.Flag{jsonFlag()},
			run: connected(export)},
		{name: "check", usage: "check a file, without the module or privilege", args: file,
			flags: []cli.Flag{dir, boolFlag("strict", "fail if there is a warning"), jsonFlag()}, run: check},
	}
}

// Without this limit, reading the largest valid file peaks at 1.25 GB, over its budget of 1 GB. test/bench/files.sh
// measures it.
const loadMemory = 768 << 20

func (c *call) load(options config.Options) (file *config.File, err error) {
	options.Names, options.Dir = c.module.Names, c.String("dir")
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
		c.log.Warnf("%s is empty; with it, every connection is accepted", file.Path)
	}
	return file, err
}

func export(c *call) error {
	running, _, err := c.module.Client.ConfigContext(c.module.Ctx)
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
	if c.look() == nil {
		options.Ports = append([]ibcm.Port{}, c.module.Ports...)
	}
	if !c.Bool("json") && !c.Bool("strict") {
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
	c.log.Warnings = append(c.log.Warnings, lists.Map(found, error.Error)...)
	if c.Bool("strict") && len(c.log.Warnings) > 0 {
		err = fmt.Errorf("%s has %s", file.Path, words.Counted(len(c.log.Warnings), "warning"))
	}
	if c.Bool("json") {
		return cmp.Or(c.show(map[string]config.Document{"config": config.Export(file.Config)}, nil), err)
	}
	for _, warning := range found {
		c.log.Note("warning: %v", warning)
	}
	if len(file.Listens) < file.ListenCount {
		c.log.Note("note: among more than %d listens, only --json and --strict look for those that can never win",
			listensKept)
	}
	var groups string
	if len(file.Groups) > 0 {
		groups = fmt.Sprintf(", groups %d", len(file.Groups))
	}
	if err == nil {
		c.say("%s is valid: listens %d, dedup classes %d, SA policies %d%s", file.Path, file.ListenCount,
			len(file.Dedups), len(file.Policies), groups)
	}
	return err
}
