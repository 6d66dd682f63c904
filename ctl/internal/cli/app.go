// SPDX-License-Identifier: GPL-2.0

// Package cli is ibcmctl's commands. They read their flags, call the client or the package that does the work, and
// print.
package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	systemd "github.com/coreos/go-systemd/v22/journal"
	"github.com/urfave/cli/v2"

	release "ibcm"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/boot"
	"ibcm/ctl/internal/host"
	"ibcm/ctl/internal/journal"
	"ibcm/ctl/internal/module"
	"ibcm/ctl/internal/names"
	"ibcm/ctl/internal/words"
	"ibcm/ctl/saved"
)

// Env is the world that the commands run in.
type Env struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Open           func() (*ibcm.Client, error)
	Host           host.Host
	Paths
	Journal journal.Sender
}

// ThisEnv is the machine that the program runs on.
func ThisEnv(stdin io.Reader, stdout, stderr io.Writer) Env {
	return Env{Stdin: stdin, Stdout: stdout, Stderr: stderr, Open: ibcm.Open, Host: host.This(),
		Paths: Paths{BootFile: boot.DefaultFile, StateDir: cmp.Or(os.Getenv("IBCM_STATE_DIR"), saved.DefaultDir),
			SwapDir: "/run/ibcm-swap", MemoDir: "/run/ibcm-memo",
			NamesDir: cmp.Or(os.Getenv("IBCM_NAMES_DIR"), names.DefaultDir)},
		Journal: systemd.Send}
}

const (
	exitFailed = 1
	exitUsage  = 2
)

// usageError is a fault in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// call is one run of one command.
type call struct {
	*cli.Context
	env    Env
	out    *bufio.Writer
	module *module.Module
	log    *words.Log
	bad    error // the first flag that did not parse

	changes bool
	patient bool      // it waits until a swap is over
	noSwap  io.Closer // keeps a swap away while the command changes something
}

// command is a node of the command tree. It has either run or subcommands.
type command struct {
	name, usage string
	args        []string // the last may be "NAME..." for one or more, or "[NAME...]" or "[NAME]"
	flags       []cli.Flag
	run         func(*call) error
	changes     bool // it can change what the module holds
	sub         []command
}

func commands() []command {
	return slices.Concat(statusCommands(), listenCommands(), groupCommands(), configCommands(), connCommands(),
		banCommands(), hostCommands(), fenceCommands(),
		watchCommands(), dedupCommands(), limitCommands(), saCommands(), doctorCommands(), selftestCommands())
}

// connect ends the reading of flags: a fault in them is reported before the module is looked for.
func (c *call) connect() (err error) {
	if c.bad != nil {
		return c.bad
	}
	if c.changes || c.patient {
		// udev runs restore just as a swap loads the new module.
		if c.noSwap, err = c.swapper().Exclude(c.patient || c.Bool("first")); err != nil {
			return err
		}
	}
	c.module.Client, err = c.env.Open()
	return err
}

// look connects, and reads the module's status and ports.
func (c *call) look() error {
	if err := c.connect(); err != nil {
		return err
	}
	return c.module.Look()
}

// connected wraps a command that has no values to parse.
func connected(run func(*call) error) func(*call) error {
	return func(c *call) error {
		if err := c.connect(); err != nil {
			return err
		}
		return run(c)
	}
}

func onUsageError(_ *cli.Context, err error, _ bool) error { return usageError{err} }

func (cmd command) takes(count int) bool {
	all := strings.Join(cmd.args, " ")
	return count >= len(cmd.args)-strings.Count(all, "[") && (count <= len(cmd.args) || strings.Contains(all, "..."))
}

func (cmd command) execute(env Env, ctx *cli.Context) error {
	if !cmd.takes(ctx.NArg()) {
		return usagef("%s takes %s, but was given %q", ctx.Command.HelpName, describeArgs(cmd.args), ctx.Args().Slice())
	}
	c := &call{Context: ctx, env: env, out: bufio.NewWriter(env.Stdout), changes: cmd.changes && !ctx.Bool("dry-run"),
		module: &module.Module{Ctx: ctx.Context}, log: &words.Log{Stderr: env.Stderr}}
	c.module.Names = names.In(env.NamesDir)
	c.module.Names.Warn = func(err error) { c.log.Warn(err) }
	err := errors.Join(cmd.run(c), c.out.Flush())
	if c.noSwap != nil {
		defer c.noSwap.Close()
	}
	if c.module.Client != nil {
		defer c.module.Client.Close()
		if c.changes && c.noSwap != nil && err == nil {
			c.bans().CatchUp()
		}
	}
	return err
}

func describeArgs(args []string) string {
	if len(args) == 0 {
		return "no arguments"
	}
	return strings.Join(args, " ")
}

// needsCommand is the action of a node that has only subcommands.
func needsCommand(ctx *cli.Context) error {
	var known []string
	for _, sub := range ctx.Command.VisibleCommands() {
		known = append(known, sub.Name)
	}
	if ctx.NArg() == 0 {
		return usagef("name a command: %s", strings.Join(known, ", "))
	}
	return usagef("unknown command %q; the commands are %s", ctx.Args().First(), strings.Join(known, ", "))
}

func build(env Env, parent string, tree []command) (built []*cli.Command) {
	for _, cmd := range tree {
		path := strings.TrimSpace(parent + " " + cmd.name)
		node := &cli.Command{
			Name: cmd.name, Usage: cmd.usage, ArgsUsage: strings.Join(cmd.args, " "), Args: len(cmd.args) > 0,
			Flags: cmd.flags, Subcommands: build(env, path, cmd.sub), Description: description(path),
			Action: needsCommand, OnUsageError: onUsageError, HideHelpCommand: true,
		}
		if cmd.run != nil {
			node.Action = func(ctx *cli.Context) error { return cmd.execute(env, ctx) }
		}
		built = append(built, node)
	}
	return built
}

// Run runs ibcmctl with the arguments after its name, and returns its exit status.
func Run(ctx context.Context, env Env, args []string) int {
	tree := commands()
	// Completion stays off: the library's can run the command that is being completed.
	app := &cli.App{
		Name: "ibcmctl", HelpName: "ibcmctl", Usage: "say who may connect over RDMA, and cut hosts off",
		Version:  release.Version(),
		Commands: build(env, "", tree), Action: needsCommand, OnUsageError: onUsageError,
		Writer: env.Stdout, ErrWriter: env.Stderr, ExitErrHandler: func(*cli.Context, error) {},
		DisableSliceFlagSeparator: true, // a comma can stand within one value, as in 192.0.2.[1,5]
	}
	args, err := flagsFirst(tree, args)
	if err == nil {
		err = app.RunContext(ctx, append([]string{app.Name}, args...))
	}
	if err == nil {
		return 0
	}
	fmt.Fprintf(env.Stderr, "ibcmctl: %s\n", words.Printable(err.Error()))
	if errors.As(err, new(usageError)) || errors.As(err, new(cli.ExitCoder)) {
		return exitUsage
	}
	return exitFailed
}

// Paths says where ibcmctl's own files are.
type Paths struct {
	BootFile string // the configuration of the next boot
	NamesDir string // the names of hosts
	StateDir string // the bans, and the last good configuration
	SwapDir  string // what a swap needs; a reboot empties it
	MemoDir  string // see the package memo; a reboot empties it too
}
