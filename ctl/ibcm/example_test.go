// SPDX-License-Identifier: GPL-2.0

package ibcm_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"time"

	"ibcm/ctl/ibcm"
)

// The examples with a Client need the module, so their output is not checked here.

func ExampleCounter() {
	var counters map[ibcm.Counter]uint64
	if err := json.Unmarshal([]byte(`{"cm-rejected": 3}`), &counters); err != nil {
		log.Fatal(err)
	}
	fmt.Println(counters[ibcm.CounterCMRejected])
	// Output: 3
}

// An exporter keeps one Client, also across reloads of the module.
func ExampleClient_Ports() {
	client, err := ibcm.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	for range time.Tick(time.Minute) {
		ports, err := client.Ports()
		if err != nil && !errors.Is(err, ibcm.ErrNotLoaded) {
			log.Fatal(err)
		}
		for _, port := range ports {
			fmt.Println(port.Device, port.Counters[ibcm.CounterCMRejected])
		}
	}
}

// Change the running configuration without losing a change that somebody else makes meanwhile.
func ExampleClient_StageContext() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	client, err := ibcm.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	config, generation, err := client.ConfigContext(ctx)
	if err != nil {
		log.Fatal(err)
	}
	config.Dedups = []ibcm.Dedup{{Class: ibcm.ClassSA, Hold: ibcm.DefaultHold}}
	stage, err := client.StageContext(ctx, config)
	if err != nil {
		log.Fatal(err)
	}
	defer stage.Close()
	if err := stage.Commit(generation, 0); errors.Is(err, ibcm.ErrStale) {
		fmt.Println("somebody was quicker; read the configuration again")
	} else if err != nil {
		log.Fatal(err)
	}
}

func ExampleClient_Subscribe() {
	client, err := ibcm.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	events, err := client.Subscribe(ibcm.Filter{Kinds: []ibcm.EventKind{ibcm.EventRequest}, Verdict: new(ibcm.Reject)})
	if err != nil {
		log.Fatal(err)
	}
	defer events.Close()
	for {
		event, err := events.Next(context.Background())
		if err != nil {
			log.Fatal(err)
		}
		if event.Kind == ibcm.EventRequest {
			fmt.Println(event.Peer, "was refused by", event.Listen)
		}
	}
}
