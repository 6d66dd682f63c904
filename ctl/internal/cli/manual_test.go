// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ibcm/ctl/internal/lists"
)

var update = flag.Bool("update", false, "rewrite the completion scripts")

// node is a command with the words that may follow it.
type node struct {
	path  string
	leaf  bool
	words []string
}

func flatten(path string, cmd command) []node {
	n := node{path, cmd.run != nil, lists.Map(cmd.sub, func(c command) string { return c.name })}
	for _, flag := range cmd.flags {
		for _, name := range flag.Names() {
			n.words = append(n.words, strings.Repeat("-", min(len(name), 2))+name)
		}
	}
	all := []node{n}
	for _, sub := range cmd.sub {
		all = append(all, flatten(path+" "+sub.name, sub)...)
	}
	return all
}

func allCommands() []node { return flatten("ibcmctl", command{sub: commands()}) }

// Each script holds one table, between two marks, that lists the words after each command.
func TestCompletion(t *testing.T) {
	var rows strings.Builder
	for _, n := range allCommands() {
		fmt.Fprintf(&rows, "\t\t[%q]=%q\n", n.path, strings.Join(append(n.words, "--help"), " "))
	}
	table := regexp.MustCompile(`(?s)(# From "make generate":\n).*(\t\t# End\.)`)
	for _, path := range []string{"../../../packaging/ibcmctl.bash", "../../../packaging/ibcmctl.zsh"} {
		got, err := os.ReadFile(path)
		want := table.ReplaceAll(got, []byte("${1}"+rows.String()+"${2}"))
		if *update {
			err = os.WriteFile(path, want, 0o644)
		} else if !table.Match(got) || string(got) != string(want) {
			t.Errorf(`%s is out of date; run "make generate"`, path)
		}
		if err != nil {
			t.Error(err)
		}
	}
}

// The man page gives each command a subsection, whose options are exactly the command's flags.
func TestManPage(t *testing.T) {
	page, err := os.ReadFile("../../../docs/ibcmctl.8")
	if err != nil {
		t.Fatal(err)
	}
	_, text, _ := strings.Cut(strings.ReplaceAll(string(page), `\-`, "-"), ".SH COMMANDS\n")
	text, _, _ = strings.Cut(text, "\n.SH ")
	documented := map[string][]string{}
	for _, section := range strings.Split(text, ".SS ")[1:] {
		title, body, _ := strings.Cut(section, "\n")
		path := "ibcmctl " + strings.TrimRight(title, "ABCDEFGHIJKLMNOPQRSTUVWXYZ .[]")
		documented[path] = []string{}
		for _, match := range regexp.MustCompile(`(?m)^\.T[PQ]\n\.BI? (-[-a-z0-9]+)`).FindAllStringSubmatch(body, -1) {
			documented[path] = append(documented[path], match[1])
		}
	}
	for _, n := range allCommands() {
		options, found := documented[n.path]
		if n.leaf && (!found || !slices.Equal(options, n.words)) {
			t.Errorf("%s: the page has %v, the command %v", n.path, options, n.words)
		}
		delete(documented, n.path)
	}
	if len(documented) > 0 {
		t.Errorf("the page has commands that do not exist: %v", documented)
	}
}
