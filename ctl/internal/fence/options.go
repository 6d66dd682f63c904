// SPDX-License-Identifier: GPL-2.0

package fence

import (
	"cmp"
	_ "embed"
	"encoding/xml"
	"flag"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"ibcm/ctl/internal/scan"
)

// metadata describes the agent to Pacemaker. The options of the command line and their defaults are read from it too.
//
//go:embed metadata.xml
var metadata string

type parameter struct {
	Name   string `xml:"name,attr"`
	Getopt struct {
		Mixed string `xml:"mixed,attr"` // as in "-o, --action=[action]"
	} `xml:"getopt"`
	Content struct {
		Type    string `xml:"type,attr"`
		Default string `xml:"default,attr"`
	} `xml:"content"`
	Description string `xml:"shortdesc"`
}

func parameters() []parameter {
	var agent struct {
		Parameters []parameter `xml:"parameters>parameter"`
	}
	_ = xml.Unmarshal([]byte(metadata), &agent) // a test reads it too
	return agent.Parameters
}

// options has the values by the names of the parameters.
type options map[string]string

func (o options) isSet(name string) bool {
	return slices.Contains([]string{"1", "yes", "on", "true"}, strings.ToLower(o[name]))
}

func (o options) number(name string) int {
	n, _ := strconv.Atoi(o[name]) // readOptions has checked it
	return n
}

func (o options) seconds(name string) time.Duration {
	return time.Duration(o.number(name)) * time.Second
}

func (o options) readArguments(args []string) error {
	flags := flag.NewFlagSet("fence_ibcm", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for _, p := range parameters() {
		set := func(value string) error { o[p.Name] = value; return nil }
		spellings, _, takesValue := strings.Cut(p.Getopt.Mixed, "=")
		for spelling := range strings.SplitSeq(spellings, ", ") {
			if takesValue {
				flags.Func(strings.TrimLeft(spelling, "-"), "", set)
			} else {
				flags.BoolFunc(strings.TrimLeft(spelling, "-"), "", set)
			}
		}
	}
	if err := flags.Parse(args); err != nil {
		return fmt.Errorf("%w; see --help", err)
	} else if flags.NArg() > 0 {
		return fmt.Errorf("%q is no option; see --help", flags.Arg(0))
	}
	return nil
}

// readLines takes lines of NAME=VALUE. Pacemaker adds some that are not ours.
func (o options) readLines(input io.Reader) error {
	_, err := scan.Lines(input, func(line string) error {
		name, value, _ := scan.Cut(line, "=")
		o[strings.ReplaceAll(strings.ToLower(name), "-", "_")] = value
		return nil
	})
	return err
}

// readOptions takes them from the command line, or if that is empty from standard input.
func readOptions(args []string, stdin io.Reader) (o options, err error) {
	if o = (options{}); len(args) > 0 {
		err = o.readArguments(args)
	} else {
		err = o.readLines(stdin)
	}
	for _, p := range parameters() {
		o[p.Name] = cmp.Or(o[p.Name], p.Content.Default)
		if p.Content.Type == "second" {
			o[p.Name] = strings.TrimSuffix(o[p.Name], "s")
		}
		isNumber := p.Content.Type == "second" || p.Content.Type == "integer"
		if _, bad := strconv.ParseUint(o[p.Name], 10, 16); err == nil && isNumber && o[p.Name] != "" && bad != nil {
			err = fmt.Errorf("%s: %q is not a whole number", p.Name, o[p.Name])
		}
	}
	return o, err
}

func help() string {
	text := "Usage: fence_ibcm [OPTION...]\n" +
		"With no options, they are read from standard input as lines of NAME=VALUE.\n" +
		"The actions are " + actionNames + ".\n\n"
	for _, p := range parameters() {
		text += fmt.Sprintf("  %-34s %s\n", p.Getopt.Mixed, p.Description)
	}
	return text
}
