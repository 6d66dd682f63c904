// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/internal/lists"
)

var update = flag.Bool("update", false, "rewrite the completion scripts and the man page")

// node is a command with the words that may follow it.
type node struct {
	path  string
	cmd   command
	words []string
}

func flatten(path string, cmd command) []node {
	n := node{path, cmd, lists.Map(cmd.sub, func(c command) string { return c.name })}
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

// generated checks the part of a file that the second group of a pattern matches, or with -update rewrites it.
func generated(t *testing.T, path, pattern, want string) {
	text, err := os.ReadFile("../../../" + path)
	parts := regexp.MustCompile("(?s)^(.*" + pattern + ".*)$").FindStringSubmatch(string(text))
	if parts == nil {
		t.Fatalf("%s has no %s: %v", path, pattern, err)
	} else if *update {
		err = os.WriteFile("../../../"+path, []byte(parts[1]+want+parts[3]), 0o644)
	} else if parts[2] != want {
		t.Errorf(`%s is out of date; run "make generate"`, path)
	}
	if err != nil {
		t.Error(err)
	}
}

// Each script holds one table, between two marks, that lists the words after each command.
func TestGeneratedCompletion(t *testing.T) {
	var rows strings.Builder
	for _, n := range allCommands() {
		fmt.Fprintf(&rows, "\t\t[%q]=%q\n", n.path, strings.Join(append(n.words, "--help"), " "))
	}
	for _, path := range []string{"packaging/ibcmctl.bash", "packaging/ibcmctl.zsh"} {
		generated(t, path, `# From "make generate":\n)(.*)(\t\t# End\.`, rows.String())
	}
}

var roff = strings.NewReplacer("-", `\-`, "'", `\(aq`, "`", "").Replace

func sentence(text string) string { return roff(strings.ToUpper(text[:1])+text[1:]) + ".\n" }

func manSection(n node) string {
	path := strings.TrimPrefix(n.path, "ibcmctl ")
	page := ".SS " + strings.Join(append([]string{path}, n.cmd.args...), " ") + "\n" + sentence(n.cmd.usage)
	for i, paragraph := range strings.Split(description(path), "\n\n") {
		if strings.HasPrefix(paragraph, " ") {
			page += ".PP\n.EX\n" + roff(paragraph) + "\n.EE\n"
		} else if paragraph != "" {
			page += strings.Repeat(".PP\n", min(i, 1)) + roff(paragraph) + "\n"
		}
	}
	for _, flag := range n.cmd.flags {
		usage := flag.(cli.DocGenerationFlag).GetUsage()
		if name, value := flag.Names()[0], strings.Split(usage, "`"); len(value) > 1 {
			page += fmt.Sprintf(".TP\n.BI %s \" %s\"\n%s", roff("--"+name), value[1],
				sentence(strings.ReplaceAll(usage, "`", "")))
		} else if name != "json" {
			page += fmt.Sprintf(".TP\n.B %s\n%s", roff("--"+name), sentence(usage))
		}
	}
	return page
}

// The man page says of each command what --help does.
func TestGeneratedManPage(t *testing.T) {
	var page strings.Builder
	described := 0
	for _, n := range allCommands() {
		if n.cmd.run != nil {
			page.WriteString(manSection(n))
			described += min(len(description(strings.TrimPrefix(n.path, "ibcmctl "))), 1)
		}
	}
	if headings := strings.Count("\n"+helpText, "\n## "); headings != described {
		t.Errorf("help.txt has %d headings, of which only %d name a command", headings, described)
	}
	generated(t, "docs/ibcmctl.8", `\.SH COMMANDS\n)(.*?)(\.SH `, page.String())
}

func TestTheManualNamesEveryCommand(t *testing.T) {
	page, err := os.ReadFile("../../../docs/commands.md")
	for _, n := range allCommands() {
		if name := "`" + strings.TrimPrefix(n.path, "ibcmctl ") + "`"; n.cmd.run != nil &&
			!bytes.Contains(page, []byte(name)) {
			t.Errorf("docs/commands.md lacks %s (%v)", name, err)
		}
	}
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	top, _ := filepath.Glob("../../../*.md")
	pages, _ := filepath.Glob("../../../docs/*.md")
	notInAnchor := regexp.MustCompile(`[^-a-z0-9 ]`)
	for _, page := range append(top, pages...) {
		text, _ := os.ReadFile(page)
		for _, link := range regexp.MustCompile(`\]\(([^)#:]*)#?([^):]*)\)`).FindAllStringSubmatch(string(text), -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page)))
			body, _ := os.ReadFile(target)
			_, err := os.Stat(target)
			found := link[2] == ""
			for line := range strings.Lines(strings.ToLower(string(body))) {
				heading := strings.TrimSpace(notInAnchor.ReplaceAllString(line, ""))
				found = found || line[0] == '#' && strings.ReplaceAll(heading, " ", "-") == link[2]
			}
			if err != nil || !found {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}
