// SPDX-License-Identifier: GPL-2.0

package journal

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	systemd "github.com/coreos/go-systemd/v22/journal"

	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/names"
	"ibcm/ctl/internal/words"
)

// This file writes what a command has changed. The module's event only says that something has, and who did it.

// entriesMost bounds the entries of one command.
const entriesMost = 1000

// A listen's data can be a secret.
var secretValue = regexp.MustCompile(`\b((?:reject-)?data=)\S+`)

// describe gives the settings that differ, and the hosts among them.
func describe(d config.Difference) (what string, hosts []ibcm.Source) {
	const settingsShown = 24
	if d.Table == "member" {
		host, _ := ibcm.ParseSource(d.Old + d.New) // the text is from Source.String
		return d.Old + d.New + " in group " + d.Name, []ibcm.Source{host}
	}
	settings := strings.Fields(secretValue.ReplaceAllString(d.Detail(), "${1}..."))
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting[1:], "=")
		if host, err := ibcm.ParseSource(value); err == nil &&
			slices.Contains([]string{"from", "exempt", "members"}, key) {
			hosts = append(hosts, host)
		}
	}
	if len(settings) > settingsShown {
		settings = append(settings[:settingsShown], fmt.Sprintf("and %d more", len(settings)-settingsShown))
	}
	if _, from, isForHosts := strings.Cut(d.Name, " from "); isForHosts {
		for text := range strings.SplitSeq(from, ",") {
			if host, err := ibcm.ParseSource(text); err == nil {
				hosts = append(hosts, host)
			}
		}
	}
	return d.Table + " " + d.Name + ": " + strings.Join(settings, " "), hosts
}

// changeEntry is one entry about a difference.
type changeEntry struct {
	config.Difference
	what  string
	hosts []ibcm.Source
}

func (e changeEntry) fields(known *names.Table, generation ibcm.Generation) map[string]string {
	fields := map[string]string{"SYSLOG_IDENTIFIER": "ibcm", "IBCM_KIND": "config",
		"IBCM_GENERATION": fmt.Sprint(generation), "IBCM_CHANGE": e.Table + "-" + e.Change}
	switch e.Table {
	case "listen":
		fields["IBCM_LISTEN"] = e.Name
	case "group":
		fields["IBCM_GROUP"] = e.Name
	case "member":
		fields["IBCM_GROUP"], fields["IBCM_"+strings.ToUpper(e.Change)] = e.Name, e.Old+e.New
	}
	if len(e.hosts) == 1 {
		nameHost(fields, e.hosts[0], known.Of(e.hosts[0]))
	}
	return fields
}

// Changes writes an entry for each difference. An entry can name only one host in its fields, so a difference that has
// several gets one more entry for each. A host need not have a journal, so a failure is no fault.
func Changes(send Sender, known *names.Table, generation ibcm.Generation, changes []config.Difference) {
	var entries, forHosts []changeEntry
	for _, d := range changes[:min(len(changes), entriesMost+1)] {
		what, hosts := describe(d)
		entries = append(entries, changeEntry{d, what, hosts})
		for i := 0; len(hosts) > 1 && i < len(hosts) && len(forHosts) < entriesMost; i++ {
			forHosts = append(forHosts,
				changeEntry{d, fmt.Sprintf("%s %s, for %s", d.Table, d.Name, hosts[i]), hosts[i : i+1]})
		}
	}
	if entries = append(entries, forHosts...); len(entries) > entriesMost {
		entries = entries[:entriesMost]
		entries[entriesMost-1].what += "; further changes are left out"
	}
	for _, e := range entries {
		message := fmt.Sprintf("config: generation %d: %s %s", generation, e.Change, e.what)
		if send(words.Printable(message), systemd.PriNotice, e.fields(known, generation)) != nil {
			return
		}
	}
}
