// SPDX-License-Identifier: GPL-2.0

// Ibcmctl configures and observes the ibcm kernel module. Under the name fence_ibcm it is a fence agent.
package main

import (
	"context"
	"os"
	"path/filepath"

	"ibcm/ctl/internal/cli"
	"ibcm/ctl/internal/fence"
)

func main() {
	if filepath.Base(os.Args[0]) == "fence_ibcm" {
		// Without /proc this is empty, and only the target "local" fails.
		self, _ := os.Executable()
		os.Exit(fence.ThisMachine(self).Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	os.Exit(cli.Run(context.Background(), cli.ThisEnv(os.Stdin, os.Stdout, os.Stderr), os.Args[1:]))
}
