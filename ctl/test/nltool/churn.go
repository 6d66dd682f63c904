// SPDX-License-Identifier: GPL-2.0

package main

import (
	"errors"
	"fmt"

	"ibcm/ctl/ibcm"
)

// churn replaces the listen "a" with "z" and back, for ever. Unless an apply takes them, one of the two always exists.
func churn() {
	client := must(ibcm.Open())
	names := [2]string{"a", "z"}
	for i := 0; ; i++ {
		_, err := client.AddListen(ibcm.Listen{Name: names[i%2], Priority: int32(i % 2),
			Action: ibcm.Action{Verdict: ibcm.Drop}})
		check(err)
		if err := client.DeleteListen(names[(i+1)%2]); !errors.Is(err, ibcm.ErrNoSuchListen) {
			check(err)
		}
		if i == 0 {
			fmt.Println("churning")
		}
	}
}
