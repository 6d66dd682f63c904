// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"slices"

	"ibcm/ctl/internal/uapi"
)

// DEVX says when programs are refused new DEVX contexts and DC queue pairs. Through those, which mlx5
// offers, a program can move data that the module can neither judge nor stop.
type DEVX uint8

// bypassSettings is the part of a Config that is about DEVX.
type bypassSettings struct{ DEVX DEVX }

// Bypasses lists the DEVX contexts and the DC queue pairs that exist, as KindDEVX and KindDC. They have an owner
// and no peer. Older means that the module has not seen whether a context has DEVX, and assumes so.
func (c *Client) Bypasses() ([]Conn, error) {
	all, err := dump(c, uapi.CmdBypassGet, (*Conn).decode)
	return slices.DeleteFunc(all, func(conn Conn) bool { return conn.Kind == KindVerbs }), err
}
