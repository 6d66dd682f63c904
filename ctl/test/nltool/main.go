// SPDX-License-Identifier: GPL-2.0

// Nltool mistreats the module inside a test guest:
//
//	nltool fuzz SPEC SEED SECONDS    random netlink messages
//	nltool fail-load MODULE          fail each allocation of a load in turn
//	nltool fail-apply OLD NEW        and each one of an apply
//	nltool fail-ban                  and each one of a ban
//	nltool limits                    reach each limit, and go one past it
//	nltool group-limits              the same for groups and bans
//	nltool path-limit DEVICE         too many path queries at once
//	nltool agree SEED ROUNDS         hold the client's own checks against the module's
//	nltool rollbacks COUNT           commits whose deadlines fall close together
//	nltool successors COUNT          take the port ID of a socket that is closing
//	nltool client MODULE LISTEN      use the Go client through errors and a reload; LISTEN is a consumer's
//	nltool commit-after-error        commit a configuration of which a part was refused
//	nltool unread                    begin a dump of the bans, and never read it
//	nltool churn                     add and delete listens as fast as it can
//	nltool free-stages               how many more applies could begin now
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// failEach runs try with its first allocation failing, then its second, until
// one run makes fewer. It then calls judge with each result.
func failEach(try func() error, judge func(error)) {
	runtime.LockOSThread()
	knob := fmt.Sprintf("/proc/self/task/%d/fail-nth", unix.Gettid())
	failures := 0
	for n := 1; ; n++ {
		check(os.WriteFile(knob, []byte(strconv.Itoa(n)), 0))
		err := try()
		left := strings.TrimSpace(string(must(os.ReadFile(knob))))
		check(os.WriteFile(knob, []byte("0"), 0))
		judge(err)
		if left != "0" {
			check(err)
			fmt.Printf("%d errors from %d failed allocations\n", failures, n-1)
			return
		}
		if err != nil {
			failures++
		}
	}
}

func failLoad(path string) {
	image := must(os.ReadFile(path))
	failEach(func() error { return unix.InitModule(image, "") }, func(err error) {
		if err == nil {
			check(unix.DeleteModule("ibcm", 0))
		} else if _, err := ibcm.Open(); !errors.Is(err, ibcm.ErrNotLoaded) {
			log.Fatalf("after a failed load: %v", err)
		}
	})
}

func failApply(old, new ibcm.Config) {
	client := must(ibcm.Open())
	apply := func(c ibcm.Config) error {
		stage, err := client.StageContext(context.Background(), c)
		if err != nil {
			return err
		}
		defer stage.Close()
		return stage.Commit(0, 0)
	}
	check(apply(old))
	failEach(func() error { return apply(new) }, func(err error) {
		want := new
		if err != nil {
			want = old
		}
		running, _, readErr := client.ConfigContext(context.Background())
		check(readErr)
		if diff := config.Diff(running, want); len(diff) > 0 || err != nil && !errors.Is(err, unix.ENOMEM) {
			log.Fatalf("after %v: %v", err, diff)
		}
		check(apply(old))
	})
}

func failBan() {
	client := must(ibcm.Open())
	hosts := []ibcm.Source{must(ibcm.ParseSource("192.0.2.77")), must(ibcm.ParseSource("lid:5-9"))}
	failEach(func() error {
		_, err := client.Ban(ibcm.Ban{Hosts: hosts[0]}, ibcm.Ban{Hosts: hosts[1]})
		return err
	}, func(err error) {
		if bans := must(client.Bans()); err == nil {
			check(client.Unban(ibcm.Banned{Hosts: hosts[0]}, ibcm.Banned{Hosts: hosts[1]}))
		} else if len(bans) > 0 || !errors.Is(err, unix.ENOMEM) {
			log.Fatalf("after %v: %v", err, bans)
		}
	})
}

func main() {
	switch args := append(os.Args[1:], "", "", "", ""); args[0] {
	case "fuzz":
		fuzz(args[1], must(strconv.Atoi(args[2])), must(strconv.Atoi(args[3])))
	case "fail-load":
		failLoad(args[1])
	case "fail-apply":
		failApply(must(config.Load(args[1])).Config, must(config.Load(args[2])).Config)
	case "fail-ban":
		failBan()
	case "limits":
		limits()
	case "group-limits":
		groupLimits()
	case "path-limit":
		pathLimit(args[1])
	case "rollbacks":
		rollbacks(must(strconv.Atoi(args[1])))
	case "successors":
		successors(must(strconv.Atoi(args[1])))
	case "agree":
		agree(must(strconv.ParseUint(args[1], 10, 64)), must(strconv.Atoi(args[2])))
	case "client":
		useClient(args[1], args[2])
	case "commit-after-error":
		commitAfterAnError()
	case "unread":
		leaveUnread()
	case "ender":
		ender(os.Args[2:])
	case "churn":
		churn()
	case "free-stages":
		fmt.Println(freeStages())
	default:
		log.Fatal("unknown command")
	}
}
