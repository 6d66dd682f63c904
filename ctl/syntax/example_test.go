// SPDX-License-Identifier: GPL-2.0

package syntax_test

import (
	"errors"
	"fmt"
	"log"

	"ibcm/ctl/syntax"
)

func ExampleParseListen() {
	listen, err := syntax.ParseListen(syntax.Values{
		"name": {"hosts"}, "service": {"nvme"}, "from": {"192.0.2.0/24", "lid:16-31"}, "action": {"accept"},
	}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(listen.Service, listen.From, listen.Entries())
	// Output: tcp:4420 [192.0.2.0/24 lid:16-31] 2
}

func ExampleKeyError() {
	_, err := syntax.ParseListen(syntax.Values{"name": {"hosts"}, "service": {"tcp:70000"}, "action": {"drop"}}, nil)
	if about, ok := errors.AsType[*syntax.KeyError](err); ok {
		fmt.Println("correct the", about.Key)
	}
	// Output: correct the service
}
