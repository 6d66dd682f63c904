// SPDX-License-Identifier: GPL-2.0

// Package fence is fence_ibcm, a fence agent for Pacemaker. It runs ibcmctl on each target.
package fence

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/words"
)

//go:embed metadata.xml
var metadata string

const (
	exitFailed = 1
	exitOff    = 2 // of status
)

// target is a machine on which hosts are to be banned.
type target struct {
	ctx     context.Context
	name    string
	command []string // that runs ibcmctl there
	hosts   []ibcm.Source
}

// run decodes the command's JSON into result. Its arguments are our own words, which no shell changes.
func (t target) run(result any, args ...string) error {
	command := exec.CommandContext(t.ctx, t.command[0], slices.Concat(t.command[1:], args)...)
	out, err := command.Output()
	if exit, is := errors.AsType[*exec.ExitError](err); is {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(string(exit.Stderr)))
	} else if err != nil || result == nil {
		return err
	}
	return json.Unmarshal(out, result)
}

func (t target) bans() ([]ibcm.Banned, error) {
	type ban struct {
		Host ibcm.Source
		Via  ibcm.Via
	}
	var bans []ban
	err := t.run(&bans, "ban", "list", "--json")
	return lists.Map(bans, func(b ban) ibcm.Banned { return ibcm.Banned{Hosts: b.Host, Via: b.Via} }), err
}

func (t target) off() error {
	return t.run(nil, append([]string{"ban", "add"}, lists.Map(t.hosts, ibcm.Source.String)...)...)
}

func (t target) on() error {
	bans, err := t.bans()
	for _, ban := range bans {
		if ban.Via == 0 && slices.Contains(t.hosts, ban.Hosts) {
			err = errors.Join(err, t.run(nil, "ban", "del", ban.String()))
		} else if slices.ContainsFunc(t.hosts, ban.Hosts.Overlaps) {
			err = errors.Join(err, fmt.Errorf("the ban of %s, which is not this node's own, still holds", ban))
		}
	}
	return err
}

var errOn = errors.New("the node is not cut off")

// status is nil if each host has its ban, and nothing is left that may carry data.
func (t target) status() error {
	bans, err := t.bans()
	for _, host := range t.hosts {
		var left struct {
			WouldEnd []any `json:"would_end"`
			Unsure   []any
			Unseen   []any
		}
		if err == nil {
			err = t.run(&left, "ban", "add", "--dry-run", "--json", host.String())
		}
		if err == nil && (!slices.Contains(bans, ibcm.Banned{Hosts: host}) ||
			len(left.WouldEnd)+len(left.Unsure)+len(left.Unseen) > 0) {
			return errOn
		}
	}
	return err
}

var actions = map[string]func(target) error{
	"off": target.off, "on": target.on, "status": target.status,
	"monitor":      func(t target) error { _, err := t.bans(); return err },
	"validate-all": func(target) error { return nil },
}

// readOptions takes lines of NAME=VALUE. Pacemaker adds some that are not ours.
func readOptions(input io.Reader) (map[string]string, error) {
	options, lines := map[string]string{}, bufio.NewScanner(input)
	for lines.Scan() {
		name, value, _ := strings.Cut(lines.Text(), "=")
		options[strings.ToLower(strings.Trim(name, " \t\ufeff"))] = strings.TrimSpace(value)
	}
	return options, lines.Err()
}

func splitWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(", \t", r) })
}

func targetsIn(ctx context.Context, self string, options map[string]string, needsNode bool) (targets []target,
	err error) {
	var hosts []ibcm.Source
	if needsNode {
		for _, text := range splitWords(cmp.Or(options["plug"], options["port"], options["nodename"])) {
			host, err := ibcm.ParseSource(text)
			if err != nil {
				return nil, fmt.Errorf("plug: %w; give the node's addresses in pcmk_host_map", err)
			}
			hosts = append(hosts, host)
		}
		if hosts == nil {
			return nil, errors.New("plug is missing: it has the node's addresses")
		}
	}
	for _, name := range splitWords(options["targets"]) {
		command := []string{"ssh", "-o", "BatchMode=yes", "-o", "ConnectTimeout=10"}
		if key := options["identity_file"]; key != "" {
			command = append(command, "-i", key)
		}
		command = append(command, "--", name)
		if slices.Contains([]string{"1", "yes", "on", "true"}, strings.ToLower(options["use_sudo"])) {
			command = append(command, "sudo", "-n")
		}
		if command = append(command, "ibcmctl"); strings.EqualFold(name, "local") {
			command = []string{self}
		}
		targets = append(targets, target{ctx, name, command, hosts})
	}
	if targets == nil {
		return nil, errors.New(`targets is missing: it has ssh destinations, or "local"`)
	}
	return targets, nil
}

// act does it on all targets at once, so one that is slow or down delays the ban on no other.
func act(ctx context.Context, self, name string, options map[string]string) (on bool, err error) {
	action, known := actions[name]
	if !known {
		return false, fmt.Errorf("unknown action %q; the actions are off, on, status, monitor, "+
			"validate-all and metadata", name)
	}
	targets, err := targetsIn(ctx, self, options, name != "monitor" && name != "validate-all")
	results := make([]error, len(targets))
	var group sync.WaitGroup
	for i, t := range targets {
		group.Go(func() { results[i] = action(t) })
	}
	group.Wait()
	for i, result := range results {
		if result == errOn {
			on = true
		} else if result != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", targets[i].name, result))
		}
	}
	return on, err
}

// Run is the agent, and returns its exit status. self is the path of ibcmctl on this host.
func Run(ctx context.Context, self string, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if slices.Equal(args, []string{"-o", "metadata"}) {
		stdin = strings.NewReader("action=metadata")
	} else if len(args) > 0 {
		fmt.Fprintln(stderr, "fence_ibcm: give the options on standard input, as lines of NAME=VALUE")
		return exitFailed
	}
	options, err := readOptions(stdin)
	action, on := strings.ToLower(cmp.Or(options["action"], "off")), false
	if err == nil && action == "metadata" {
		_, err = io.WriteString(stdout, metadata)
	} else if err == nil {
		on, err = act(ctx, self, action, options)
	}
	switch {
	case err != nil:
		fmt.Fprintf(stderr, "fence_ibcm: %s\n", words.Printable(err.Error()))
		return exitFailed
	case action == "status" && on:
		fmt.Fprintln(stdout, "Status: ON")
	case action == "status":
		fmt.Fprintln(stdout, "Status: OFF")
		return exitOff
	}
	return 0
}
