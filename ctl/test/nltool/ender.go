// SPDX-License-Identifier: GPL-2.0

package main

import (
	"fmt"
	"time"

	"ibcm/ctl/ibcm"
)

// ender ends the connections of some hosts, again and again and through reloads. It prints how many, each time that
// there are any.
func ender(hosts []string) {
	fmt.Println("ending")
	for ; ; time.Sleep(20 * time.Millisecond) {
		client, err := ibcm.Open()
		if err != nil {
			continue
		}
		for i, count := 0, 0; err == nil; i++ {
			if count, err = client.End(
				ibcm.Selection{From: new(must(ibcm.ParseSource(hosts[i%len(hosts)])))},
			); count > 0 {
				fmt.Println(count)
			}
		}
		client.Close()
	}
}
