// SPDX-License-Identifier: GPL-2.0

// Ibcmctl configures and observes the ibcm kernel module.
package main

import (
	"context"
	"os"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/cli"
)

func main() {
	env := cli.Env{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Open: ibcm.Open, Host: cli.ThisHost()}
	os.Exit(cli.Run(context.Background(), env, os.Args[1:]))
}
