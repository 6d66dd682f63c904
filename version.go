// SPDX-License-Identifier: GPL-2.0

// Package release holds the version that the module, the tool and the packages share.
// The client is in ibcm/ctl/ibcm.
package release

import (
	_ "embed"
	"strings"
)

//go:embed VERSION
var version string

// Version returns the content of the file VERSION.
func Version() string { return strings.TrimSpace(version) }
