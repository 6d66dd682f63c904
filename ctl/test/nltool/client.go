// SPDX-License-Identifier: GPL-2.0

package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"ibcm/ctl/ibcm"
)

// wantKind wants err to be of this kind, and of no other.
func wantKind(kind, err error) {
	for _, other := range []error{
		kind, ibcm.ErrUnconfirmed, ibcm.ErrNothingToConfirm, ibcm.ErrStale, ibcm.ErrTooMany, ibcm.ErrNameTaken,
		ibcm.ErrConflict, ibcm.ErrNoSuchListen, ibcm.ErrConsumerOwned, ibcm.ErrNotLoaded,
	} {
		if errors.Is(err, other) != (other == kind) {
			log.Fatalf("wanted %q; but matching %q against %q gave %t", kind, err, other, other != kind)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

func freeStages() int {
	client := must(ibcm.Open())
	for n := 0; ; n++ {
		stage, err := client.StageContext(context.Background(), ibcm.Config{})
		if err != nil {
			wantKind(ibcm.ErrTooMany, err)
			return n
		}
		defer stage.Close()
	}
}

func tellErrorsApart(client *ibcm.Client, consumers string) {
	odd := plainListen("a")
	for _, odd.Device.Name = range []string{"a:1", "a b", "\xe4"} {
		wantKind(unix.EINVAL, errorOf(client.AddListen(odd)))
	}
	must(client.AddListen(plainListen("a")))
	wantKind(ibcm.ErrNameTaken, errorOf(client.AddListen(plainListen("a"))))
	wantKind(ibcm.ErrConflict, errorOf(client.AddListen(plainListen("b"))))
	wantKind(ibcm.ErrNoSuchListen, client.DeleteListen("b"))
	wantKind(ibcm.ErrConsumerOwned, client.DeleteListen(consumers))
	wantKind(ibcm.ErrNothingToConfirm, client.Confirm())
	stage := must(client.StageContext(context.Background(), ibcm.Config{}))
	defer stage.Close()
	wantKind(ibcm.ErrStale, stage.Commit(must(client.Status()).Generation+1, 0))
	check(stage.Commit(0, time.Hour))
	wantKind(ibcm.ErrUnconfirmed, client.DeleteListen(consumers))
	wantKind(ibcm.ErrUnconfirmed, client.FlushListens())
	check(client.Confirm())
}

func outliveAContext(client *ibcm.Client) {
	events := must(client.Subscribe(ibcm.Filter{Kinds: []ibcm.EventKind{ibcm.EventConfig}}))
	defer events.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
	defer cancel()
	wantKind(context.DeadlineExceeded, errorOf(events.Next(ctx)))
	check(client.FlushListens())
	if event := must(events.Next(context.Background())); event.Change != ibcm.ChangeFlushed {
		log.Fatalf("got %+v", event)
	}

	// Far more than the module can build in that time.
	var large ibcm.Config
	for i := range 100_000 {
		listen := plainListen(strconv.Itoa(i))
		listen.Service = ibcm.Service{First: ibcm.ServiceID(i), Last: ibcm.ServiceID(i)}
		large.Listens = append(large.Listens, listen)
	}
	ctx, cancel = context.WithTimeout(context.Background(), 30*time.Millisecond)
	defer cancel()
	wantKind(context.DeadlineExceeded, errorOf(client.StageContext(ctx, large)))
	if free := freeStages(); free != 8 {
		log.Fatalf("the interrupted apply left %d of 8 stages free", free)
	}
}

func useClient(module, consumers string) {
	client := must(ibcm.Open())
	tellErrorsApart(client, consumers)
	outliveAContext(client)
	check(unix.DeleteModule("ibcm_example", 0))
	check(unix.DeleteModule("ibcm", 0))
	wantKind(ibcm.ErrNotLoaded, errorOf(client.Status()))
	check(unix.InitModule(must(os.ReadFile(module)), ""))
	must(client.AddListen(plainListen("reloaded")))
	fmt.Println(must(client.ListensContext(context.Background()))[0].Name)
}
