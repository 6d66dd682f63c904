// SPDX-License-Identifier: GPL-2.0

// Package fence is fence_ibcm, a fence agent for Pacemaker. It runs "ibcmctl fence" on each target.
package fence

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	release "ibcm"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/host"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/netdev"
	"ibcm/ctl/internal/words"
	"ibcm/ctl/syntax"
)

const (
	exitFailed = 1
	exitOff    = 2 // of status

	actionNames = "off, on, status, monitor, validate-all and metadata"
)

// Machine is the one on which the agent runs.
type Machine struct {
	Ibcmctl string // its path
	RDMA    func() []ibcm.Source
	IP      func() []netip.Addr
}

// ThisMachine has ibcmctl at this path.
func ThisMachine(ibcmctl string) Machine {
	return Machine{ibcmctl, func() []ibcm.Source { return netdev.OwnRDMAAddresses(host.This()) }, netdev.OwnIPAddresses}
}

var nodeName = regexp.MustCompile(`^[A-Za-z0-9_][-A-Za-z0-9_.]*$`)

// IsNodeName reports whether a text can be the name of a node. ssh hands it to a shell, which must not change it.
func IsNodeName(text string) bool { return nodeName.MatchString(text) }

func splitWords(text, separator string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(separator+", \t", r) })
}

// victim is the node that an action is for.
type victim struct {
	names     []string // the first is the node's own
	addresses []ibcm.Source
}

func (o options) victim() (v victim, err error) {
	if name := o["nodename"]; name != "" && !IsNodeName(name) {
		return v, fmt.Errorf("nodename: %q has more than letters, digits, dots, dashes and underscores", name)
	}
	// Some versions of Pacemaker pass on the backslash that keeps a colon from splitting pcmk_host_map.
	plug := strings.ReplaceAll(cmp.Or(o["plug"], o["port"]), `\:`, ":")
	for _, text := range splitWords(plug, o["plug_separator"]) {
		if address, err := ibcm.ParseSource(text); err == nil {
			v.addresses = append(v.addresses, address)
		} else if IsNodeName(text) && syntax.IsName(text) || text == o["nodename"] {
			v.names = append(v.names, text)
		} else {
			return v, fmt.Errorf("plug: %w", err)
		}
	}
	if v.names == nil && o["nodename"] != "" {
		v.names = []string{o["nodename"]}
	}
	return v, nil
}

func (v victim) arguments() []string {
	return slices.Concat(v.names, lists.Map(v.addresses, ibcm.Source.String))
}

// registration gives the flags by which this machine registers as the node v. Pacemaker runs "on" on the node itself.
func (m Machine) registration(v victim) ([]string, error) {
	if v.names == nil {
		return nil, nil
	}
	own := m.RDMA()
	if own == nil {
		return nil, errors.New("this machine has no RDMA address to register; is its driver loaded?")
	}
	for _, address := range v.addresses {
		if address.FirstLID == 0 && !address.Prefix.Addr().IsLinkLocalUnicast() &&
			!slices.ContainsFunc(own, address.Overlaps) {
			return nil, fmt.Errorf("plug has %s, but this machine has %s; correct pcmk_host_map, or leave it out",
				address, words.Hosts(own))
		}
	}
	flags := []string{"--register=" + strings.Join(lists.Map(own, ibcm.Source.String), ",")}
	if addresses := m.IP(); len(addresses) > 0 {
		flags = append(flags, "--tcp="+strings.Join(lists.Map(addresses, netip.Addr.String), ","))
	}
	return flags, nil
}

// arguments gives those of ibcmctl for an action.
func (m Machine) arguments(action string, o options) ([]string, error) {
	v, err := o.victim()
	switch isGiven := v.names != nil || v.addresses != nil; {
	case !slices.Contains([]string{"off", "on", "status", "monitor", "validate-all"}, action):
		return nil, fmt.Errorf("unknown action %q; the actions are %s", action, actionNames)
	case action == "monitor":
		return []string{"list"}, nil
	case err != nil:
		return nil, err
	case action == "validate-all" && v.addresses == nil:
		// A name may be that of a node which has yet to register.
		return nil, nil
	case action == "validate-all":
		return append([]string{"off", "--dry-run"}, v.arguments()...), nil
	case !isGiven:
		return nil, errors.New("plug is missing: it is the name of the node")
	case action == "on":
		flags, err := m.registration(v)
		return slices.Concat([]string{"on"}, flags, v.arguments()), err
	}
	return append([]string{action}, v.arguments()...), nil
}

// command gives the words that run ibcmctl on a target.
func (m Machine) command(target string, o options) []string {
	if strings.EqualFold(target, "local") {
		return []string{m.Ibcmctl}
	}
	command := []string{"ssh", "-o", "BatchMode=yes", "-o", "ConnectTimeout=" + o["login_timeout"]}
	if key := o["identity_file"]; key != "" {
		command = append(command, "-i", key)
	}
	if command = append(command, "--", target); o.isSet("use_sudo") {
		command = append(command, "sudo", "-n")
	}
	return append(command, "ibcmctl")
}

// answer is what a target says.
type answer struct {
	CutOff bool `json:"cut_off"`
	said   string
	err    error
}

func ask(ctx context.Context, command []string, tries int) (a answer) {
	for try := 0; try == 0 || a.err != nil && try < tries; try++ {
		var said strings.Builder
		run := exec.CommandContext(ctx, command[0], command[1:]...)
		run.Stderr, run.WaitDelay = &said, time.Second
		out, err := run.Output()
		if a.said, a.err = strings.TrimSpace(said.String()), cmp.Or(ctx.Err(), err); a.err == nil &&
			bytes.HasPrefix(out, []byte("{")) {
			a.err = json.Unmarshal(out, &a)
		}
	}
	return a
}

// act does it on all targets at once, so one that is slow or down delays the ban on no other.
func (m Machine) act(ctx context.Context, action string, o options, say func(string)) (cutOff bool, err error) {
	args, err := m.arguments(action, o)
	targets := splitWords(o["targets"], "")
	if err == nil && len(targets) == 0 {
		err = errors.New(`targets is missing: it has ssh destinations, or "local"`)
	}
	if err != nil || args == nil {
		return false, err
	}
	tries := 1
	if action == "on" {
		tries = o.number("retry_on")
	} else if action == "off" {
		time.Sleep(o.seconds("delay"))
	}
	if timeout := o.seconds("power_timeout"); timeout != 0 && !o.isSet("disable_timeout") {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	answers := make([]answer, len(targets))
	var group sync.WaitGroup
	for i, target := range targets {
		command := slices.Concat(m.command(target, o), []string{"fence"}, args, []string{"--json"})
		if o.isSet("verbose") || o.number("verbose_level") > 0 {
			say("running " + strings.Join(command, " "))
		}
		group.Go(func() { answers[i] = ask(ctx, command, tries) })
	}
	group.Wait()
	for i, a := range answers {
		if a.err != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w: %s", targets[i], a.err, a.said))
		} else if !o.isSet("quiet") {
			for line := range strings.Lines(a.said) {
				say(targets[i] + ": " + strings.TrimSpace(line))
			}
		}
	}
	if err == nil && (action == "on" || action == "off") {
		time.Sleep(o.seconds("power_wait"))
	}
	return !slices.ContainsFunc(answers, func(a answer) bool { return !a.CutOff }), err
}

// Run is the agent, and returns its exit status.
func (m Machine) Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	o, err := readOptions(args, stdin)
	// A fence must not fail for want of its log.
	if log, err := os.OpenFile(o["debug_file"], os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		defer log.Close()
		stderr = io.MultiWriter(stderr, log)
	}
	say := func(text string) { fmt.Fprintf(stderr, "fence_ibcm: %s\n", words.Printable(text)) }
	action, cutOff := strings.ToLower(o["action"]), false
	switch {
	case err != nil:
	case o.isSet("help"):
		fmt.Fprint(stdout, help())
		return 0
	case o.isSet("version"):
		fmt.Fprintln(stdout, release.Version())
		return 0
	case action == "metadata":
		_, err = io.WriteString(stdout, metadata)
	default:
		cutOff, err = m.act(ctx, action, o, say)
	}
	switch {
	case err != nil:
		for line := range strings.Lines(err.Error()) {
			say(strings.TrimSpace(line))
		}
		return exitFailed
	case action == "status" && cutOff:
		fmt.Fprintln(stdout, "Status: OFF")
		return exitOff
	case action == "status":
		fmt.Fprintln(stdout, "Status: ON")
	}
	return 0
}
