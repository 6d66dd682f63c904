// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/ibcm"
)

func explainCommand() command {
	return command{name: "explain", usage: "give the module's verdict on a request, and why", run: explain, flags: []cli.Flag{
		textFlag("service", "the one `SERVICE` asked for"),
		listFlag("from", "the packet's `SOURCE`: an address, lid:N, or one of each"),
		textFlag("to", "the destination `ADDRESS` in the IP CM header"),
		textFlag("claimed-from", "the source `ADDRESS` in the IP CM header (default: that of --from)"),
		listFlag("data", "private data, as `OFFSET:HEX`; the rest is zero"),
		textFlag("device", "the `DEVICE` or DEVICE:PORT it arrives on (default: the only port)"),
		boolFlag("grh", "on InfiniBand, the packet has a GRH, and so carries the GID in --from"),
		jsonFlag(),
	}}
}

type candidateJSON struct {
	Name     string `json:"name"`
	Service  string `json:"service"`
	Priority int32  `json:"priority"`
	Bits     uint16 `json:"bits"`
	Action   string `json:"action"`
	Audit    bool   `json:"audit"`
}

type explanationJSON struct {
	Listen     *string         `json:"listen"`
	Action     string          `json:"action"`
	Why        string          `json:"why"`
	Audit      *candidateJSON  `json:"audit,omitempty"`
	Consumer   string          `json:"consumer,omitempty"`
	Candidates []candidateJSON `json:"candidates"`
	Notes      []string        `json:"notes,omitempty"`
	Ban        *banJSON        `json:"ban,omitempty"`
}

func parseOneService(text string) (ibcm.ServiceID, error) {
	service, err := ibcm.ParseService(text)
	if err == nil && service.First != service.Last {
		err = fmt.Errorf("a request is for one service, not the range %s", service)
	}
	return service.First, err
}

func parseHost(text string) (netip.Prefix, error) {
	prefix, err := ibcm.ParsePrefix(text)
	if err == nil && !prefix.IsSingleIP() {
		err = fmt.Errorf("give one address, not the prefix %s", prefix)
	}
	return prefix, err
}

func (c *call) peer() (peer ibcm.Peer) {
	for _, text := range c.StringSlice("from") {
		switch source, err := ibcm.ParseSource(text); {
		case err != nil:
			c.fail("--from: %v", err)
		case source.Prefix.IsSingleIP() && !peer.Address.IsValid():
			peer.Address = source.Prefix.Addr()
		case source.FirstLID != 0 && source.FirstLID == source.LastLID && peer.LID == 0:
			peer.LID = source.FirstLID
		default:
			c.fail("--from: a request comes from one address or one LID, not from %s", source)
		}
	}
	return peer
}

func (c *call) request() ibcm.Request {
	r := ibcm.Request{Service: required(c, "service", parseOneService), Source: c.peer(), Device: c.device()}
	to := orElse(c, "to", parseHost, netip.Prefix{})
	var given ibcm.Data
	for _, text := range c.StringSlice("data") {
		if err := given.Add(text); err != nil {
			c.fail("--data: %v", err)
		}
	}
	// An honest sender claims its own address, unless the other flags say otherwise.
	honest := netip.PrefixFrom(r.Source.Address, r.Source.Address.BitLen())
	data, err := given.WithHeader(orElse(c, "claimed-from", func(text string) (netip.Prefix, error) {
		if strings.EqualFold(strings.TrimSpace(text), ibcm.Same) {
			return honest, nil
		}
		return parseHost(text)
	}, honest), to)
	if err != nil && !c.IsSet("claimed-from") {
		data, err = given.WithHeader(netip.Prefix{}, to)
	}
	c.parsed(err)
	r.Data = data.Value
	return r
}

// why names the rule of precedence by which the winner beats the next listen that could decide.
func why(x ibcm.Explanation) string {
	switch {
	case x.Closed:
		return "the module was loaded with start_closed, and no config has been applied"
	case x.Ban != nil:
		return fmt.Sprintf("%s is banned until %s, and a ban outranks every listen", x.Ban.Hosts, banToJSON(*x.Ban).end())
	case x.Winner == nil:
		return "no listen decides, so the request is accepted"
	}
	i := slices.IndexFunc(x.Candidates, func(c ibcm.Candidate) bool { return !c.Audit && c.Name != x.Winner.Name })
	if i < 0 {
		return "no other listen competes"
	}
	switch w, next := x.Winner, x.Candidates[i]; {
	case w.Priority != next.Priority:
		return "it has a higher priority than " + next.Name
	case w.Service.Last-w.Service.First != next.Service.Last-next.Service.First:
		return "it has a narrower service than " + next.Name
	case w.Bits != next.Bits:
		return "it compares more bits than " + next.Name
	default:
		return "its name comes before " + next.Name
	}
}

// asOnTheWire reduces source to what a real packet on these ports would carry, and says what it changed.
func (c *call) asOnTheWire(source *ibcm.Peer, ports []ibcm.Port) (notes []string) {
	isRoCE := func(p ibcm.Port) bool { return p.Link == ibcm.LinkRoCE }
	ib := slices.IndexFunc(ports, func(p ibcm.Port) bool { return !isRoCE(p) })
	if ib < 0 && len(ports) > 0 && source.LID != 0 {
		source.LID = 0
		return []string{"a RoCE packet has no LID, so the LID plays no part"}
	}
	if ib < 0 || !source.Address.IsValid() {
		return nil
	}
	port, address := ports[ib], source.Address
	switch {
	case port.InSubnet(address):
		if source.LID == 0 {
			notes = append(notes, c.findLID(source, port))
		}
		if !port.GRHRequired && !c.Bool("grh") {
			source.Address = netip.Addr{}
			notes = append(notes, fmt.Sprintf("within the subnet of %s a packet carries no GID, so no listen sees %s; "+
				"give --grh for one that does", port.Device, address))
		}
	case !slices.ContainsFunc(ports, isRoCE) && !port.IsGID(address) && !(address.Is6() && c.Bool("grh")):
		source.Address = netip.Addr{}
		notes = append(notes, fmt.Sprintf("a packet on %s has no IP source, so only claimed-from sees %s; give its lid: too",
			port.Device, address))
	}
	return notes
}

// findLID asks the SA for the LID behind source's GID, and says how that went.
func (c *call) findLID(source *ibcm.Peer, port ibcm.Port) string {
	result, err := c.client.Paths(c.Context.Context, ibcm.PathQuery{Device: port.Device, DGID: source.Address})
	if err != nil || len(result.Paths) == 0 {
		return fmt.Sprintf("the LID of %s is not known (%v), so listens that match LIDs are left out; add --from lid:N", source.Address, err)
	}
	source.LID = result.Paths[0].DLID
	return fmt.Sprintf("the SA says that %s has lid:%d", source.Address, source.LID)
}

func explain(c *call) error {
	request := c.request()
	if err := c.connect(); err != nil {
		return err
	}
	ports, err := c.client.Ports()
	if err != nil {
		return err
	}
	c.warnIfAbsent(request.Device, ports)
	ports = portsIn(ports, request.Device)
	notes := c.asOnTheWire(&request.Source, ports)
	if services, _ := ibcm.ParseServices(c.String("service")); len(services) > 1 {
		notes = append(notes, fmt.Sprintf("this is the answer for %s; ask about %s too", services[0], services[1]))
	}
	for _, note := range notes {
		c.note("note: %s", note)
	}
	if len(ports) == 1 {
		request.Device = ports[0].Device
	} else if len(ports) > 1 && !c.Bool("json") {
		c.note("note: there are several ports; without --device DEVICE:PORT, listens that name one are left out")
	}
	x, err := c.client.Explain(request)
	if err != nil {
		return err
	}

	asked := only(request.Service)
	result := explanationJSON{Action: "accept", Why: why(x), Consumer: x.Consumer, Notes: notes}
	if x.Closed {
		result.Action = "drop"
	}
	result.Candidates = convert(x.Candidates, func(l ibcm.Candidate) candidateJSON {
		return candidateJSON{l.Name, l.Service.String(), l.Priority, l.Bits, l.Action.Format(asked), l.Audit}
	})
	if x.Winner != nil {
		result.Listen, result.Action = &x.Winner.Name, x.Winner.Action.Format(asked)
	}
	if len(x.Candidates) > 0 && x.Candidates[0].Audit {
		result.Audit = &result.Candidates[0]
	}
	if x.Ban != nil {
		result.Listen, result.Action, result.Audit, result.Consumer, result.Ban = nil, "reject", nil, "", new(banToJSON(*x.Ban))
	}
	return c.show(result, func() { c.printExplanation(result) })
}

func (c *call) printExplanation(x explanationJSON) {
	if x.Listen == nil {
		c.say("%s: %s", x.Action, x.Why)
	} else {
		c.say("%s, by listen %s: %s", x.Action, *x.Listen, x.Why)
	}
	if x.Audit != nil {
		c.say("audit: listen %s would %s", x.Audit.Name, x.Audit.Action)
	}
	if x.Consumer != "" {
		c.say("then it goes to the kernel consumer's listen %s", x.Consumer)
	}
	if len(x.Candidates) > 1 {
		c.say("")
		table(c, "MATCHES\tPRIORITY\tSERVICE\tBITS\tACTION", x.Candidates, func(l candidateJSON) []any {
			if l.Audit {
				l.Action += " (audit)"
			}
			return []any{l.Name, l.Priority, l.Service, l.Bits, l.Action}
		})
	}
}
