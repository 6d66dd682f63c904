// SPDX-License-Identifier: GPL-2.0

// Ibcmctl configures and observes the ibcm kernel module.
package main

import (
	"cmp"
	"context"
	"os"

	"github.com/coreos/go-systemd/v22/journal"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/cli"
	"ibcm/ctl/internal/rdmacm"
	"ibcm/ctl/internal/state"
)

func main() {
	env := cli.Env{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Open: ibcm.Open, Host: cli.ThisHost(),
		StateDir: cmp.Or(os.Getenv("IBCM_STATE_DIR"), state.DefaultDir), DialRDMA: rdmacm.Dial, Journal: journal.Send}
	os.Exit(cli.Run(context.Background(), env, os.Args[1:]))
}
