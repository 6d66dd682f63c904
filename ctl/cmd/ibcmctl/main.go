// SPDX-License-Identifier: GPL-2.0

// Ibcmctl configures and observes the ibcm kernel module.
package main

import (
	"context"
	"os"

	"ibcm/ctl/internal/cli"
)

func main() {
	os.Exit(cli.Run(context.Background(), cli.ThisEnv(os.Stdin, os.Stdout, os.Stderr), os.Args[1:]))
}
