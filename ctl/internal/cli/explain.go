// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/bans"
	"ibcm/ctl/internal/identity"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/precedence"
	"ibcm/ctl/internal/warn"
	"ibcm/ctl/internal/words"
	"ibcm/ctl/syntax"
)

func explainCommand() command {
	return command{name: "explain", usage: "say what would become of a request, and why", run: explain,
		flags: []cli.Flag{
			textFlag("direction",
				"the `DIRECTION`: in, or out for what this host connects; --to is then the far host"),
			textFlag("service", "the one `SERVICE` asked for, or verbs"),
			listFlag("from", "the `HOST` that asks: a name, an address, guid:0xGUID or lid:N"),
			listFlag("to", "the `ADDRESS` of this host that the request names"),
			textFlag("claimed-from", "the `ADDRESS` that the request claims to come from (default: that of --from)"),
			listFlag("data", "private data, as `OFFSET:HEX`; the rest is zero"),
			viaFlag("a tagged request arrives on"),
			textFlag("user", "with direction out or the service verbs, the `USER` (default: you)"),
			textFlag("device", "the `DEVICE` or DEVICE:PORT it arrives on (default: the only port)"),
			boolFlag("grh", "on InfiniBand, the packet has a GRH, and so carries the GID in --from"),
			jsonFlag(),
		}}
}

// memberJSON is the member of a group by which a listen matches.
type memberJSON struct {
	Group  string `json:"group,omitempty"`
	Member string `json:"member,omitempty"`
}

func memberOf(l ibcm.Candidate) memberJSON {
	if l.Group == "" {
		return memberJSON{}
	}
	return memberJSON{l.Group, l.Member.String()}
}

type candidateJSON struct {
	Name     string `json:"name"`
	Service  string `json:"service"`
	Priority int32  `json:"priority"`
	Bits     uint16 `json:"bits"`
	Action   string `json:"action"`
	Audit    bool   `json:"audit"`
	memberJSON
}

type explanationJSON struct {
	Listen     *string           `json:"listen"`
	Action     string            `json:"action"`
	Why        string            `json:"why"`
	Audit      *candidateJSON    `json:"audit,omitempty"`
	Consumer   string            `json:"consumer,omitempty"`
	Candidates []candidateJSON   `json:"candidates"`
	Near       []precedence.Near `json:"near"`
	Notes      []string          `json:"notes,omitempty"`
	Ban        *bans.Row         `json:"ban,omitempty"`
	GUID       string            `json:"guid,omitempty"`
	memberJSON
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

// addressesIn gives the values of a flag, with one address in place of each name: the likeliest on this host's ports.
// It notes the name's others, once the module has been looked at.
func (c *call) addressesIn(flag string, isSource bool) []string {
	return lists.Map(c.list(flag), func(text string) string {
		if !syntax.IsName(text) {
			return text
		}
		all, err := c.module.Names.Lookup(strings.TrimSpace(text))
		if err != nil {
			c.fail("--%s: %v", flag, err)
			return text
		}
		likely := slices.DeleteFunc(slices.Clone(all), func(s ibcm.Source) bool {
			return s.Prefix.Addr().IsLinkLocalUnicast() || !isSource && s.GUID != 0 ||
				isSource && warn.Source(s, c.module.PortsOf(c.device())) != nil
		})
		chosen := append(likely, all...)[0]
		if others := slices.DeleteFunc(all, func(s ibcm.Source) bool { return s == chosen }); len(others) > 0 &&
			c.module.Client != nil {
			c.log.Note("note: this is the answer for %s; %s also has %s", chosen, text, words.Hosts(others))
		}
		return chosen.String()
	})
}

func (c *call) peer(flag string) (peer ibcm.Peer, guid ibcm.GUID) {
	for _, text := range c.addressesIn(flag, true) {
		switch source, err := ibcm.ParseSource(text); {
		case err != nil:
			c.fail("--%s: %v", flag, err)
		case source.Prefix.IsSingleIP() && !peer.Address.IsValid():
			peer.Address = source.Prefix.Addr()
		case source.FirstLID != 0 && source.FirstLID == source.LastLID && peer.LID == 0:
			peer.LID = source.FirstLID
		case source.GUID != 0 && guid == 0:
			guid = source.GUID
		default:
			c.fail("--%s: a request comes from one address or one LID, not from %s", flag, source)
		}
	}
	return peer, guid
}

// ownRequest completes what a program of this host would connect, from its address local.
func (c *call) ownRequest(r ibcm.Request, local netip.Prefix) ibcm.Request {
	user := orElse(c, "user", syntax.ParseUsers, ibcm.Users{First: ibcm.UID(os.Getuid()), Last: ibcm.UID(os.Getuid())})
	if user.First != user.Last {
		c.fail("--user: give one user, not the range %s", user)
	}
	if c.IsSet("data") || c.IsSet("claimed-from") {
		c.fail("only an incoming request has --data and --claimed-from")
	}
	data, _ := (*ibcm.Data)(nil).WithHeader(netip.Prefix{}, local)
	r.UID, r.Data = user.First, data.Value
	return r
}

func (c *call) request() ibcm.Request {
	r := ibcm.Request{Device: c.device(), Outgoing: orElse(c, "direction", syntax.ParseDirection, false)}
	if r.Verbs = strings.EqualFold(strings.TrimSpace(c.String("service")), ibcm.KindVerbs.String()); !r.Verbs {
		r.Service = required(c, "service", parseOneService)
	}
	for _, place := range c.places() {
		r.Via, r.Device = place.Via, cmp.Or(r.Device, place.Device)
	}
	far, own := ibcm.Listen{Outgoing: r.Outgoing}.HostKeys()
	r.Source, r.GUID = c.peer(far)
	var to netip.Prefix
	for i, text := range c.addressesIn(own, false) {
		var err error
		if to, err = parseHost(text); err != nil || i > 0 {
			c.fail("--%s: %v", own, cmp.Or(err, errors.New("give one address")))
		}
	}
	if r.Outgoing || r.Verbs {
		return c.ownRequest(r, to)
	} else if c.IsSet("user") {
		c.fail("--user: an incoming request has no user; for this host's own programs, add --direction out")
	}
	var given ibcm.Data
	for _, text := range c.list("data") {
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

var precedenceTexts = map[ibcm.Precedence]string{ibcm.ByPriority: "it has a higher priority than",
	ibcm.ByService: "it has a narrower service than",
	ibcm.ByBits:    "it compares more bits than", ibcm.ByName: "its name comes before"}

// why puts the module's reason into words.
func why(x ibcm.Explanation) string {
	switch {
	case x.Closed:
		return "the module was loaded with start_closed, and no config has been applied"
	case x.Ban != nil:
		return fmt.Sprintf("%s is banned until %s, and a ban outranks every listen", x.Ban.Whom(),
			bans.RowOf(*x.Ban).End())
	case x.Unknown:
		return "the verdict depends on the GUID of the source, which the SA has not given; the client will ask again"
	case x.UnknownVia:
		return "a listen for this service has a via, and the driver does not say on which VLAN a packet is"
	case x.Winner == nil:
		return "no listen decides, so the request is accepted"
	case x.Rival == "":
		return "no other listen competes"
	}
	return cmp.Or(precedenceTexts[x.WinsBy], "it comes before") + " " + x.Rival
}

// usualVia is that of a request on one of these ports, where there are no tenants.
func usualVia(r ibcm.Request, ports []ibcm.Port) ibcm.Via {
	onSubnet := r.Source.LID != 0 || r.GUID != 0
	for _, port := range ports {
		if (port.Link != ibcm.LinkRoCE) == onSubnet || len(ports) == 1 {
			return port.UsualVia()
		}
	}
	if onSubnet {
		return ibcm.DefaultPKey
	}
	return ibcm.Untagged
}

func explain(c *call) error {
	// The first reading finds faults in the flags. The second knows the ports, and so which address of a name to take.
	c.request()
	if err := c.look(); err != nil {
		return err
	}
	request := c.request()
	c.warnIfAbsent(request.Device)
	ports := c.module.PortsOf(request.Device)
	notes := identity.AsOnTheWire(c.module, &request, c.Bool("grh"))
	if services, _ := ibcm.ParseServices(c.String("service")); len(services) > 1 {
		notes = append(notes, fmt.Sprintf("this is the answer for %s; ask about %s too", services[0], services[1]))
	}
	for _, note := range notes {
		c.log.Note("note: %s", note)
	}
	if len(ports) == 1 {
		request.Device = ports[0].Device
	} else if len(ports) > 1 && !c.Bool("json") {
		c.log.Note("note: there are several ports; without --device DEVICE:PORT, listens that name one are left out")
	}
	if request.Via == 0 {
		request.Via = usualVia(request, ports)
	}
	x, err := c.module.Client.Explain(request)
	if err != nil {
		return err
	}

	asked := ibcm.Service{First: request.Service, Last: request.Service}
	result := explanationJSON{Action: "accept", Why: why(x), Consumer: x.Consumer, Notes: notes}
	if x.Closed {
		result.Action = "drop"
	}
	result.Candidates = lists.Map(x.Candidates, func(l ibcm.Candidate) candidateJSON {
		return candidateJSON{l.Name, l.Service.String(), l.Priority, l.Bits, l.Action.Format(asked), l.Audit,
			memberOf(l)}
	})
	if x.Winner != nil {
		result.Listen, result.Action = &x.Winner.Name, x.Winner.Action.Format(asked)
		result.memberJSON = memberOf(*x.Winner)
	}
	if len(x.Candidates) > 0 && x.Candidates[0].Audit {
		result.Audit = &result.Candidates[0]
	}
	if x.Ban != nil || x.Unknown || x.UnknownVia {
		result.Listen, result.Action, result.Audit, result.Consumer, result.memberJSON = nil, "drop", nil, "",
			memberJSON{}
	}
	if result.Action == "drop" && (request.Outgoing || request.Verbs) && !x.Unknown {
		result.Action = "reject"
	}
	if x.Ban != nil {
		result.Action, result.Ban = "reject", new(c.bans().Explained(*x.Ban))
	}
	if result.Near, err = precedence.NearMisses(c.module.Client, c.module.Ports, request, x); err != nil {
		c.log.Warnf("the listens that nearly match are not known: %w", err)
	}
	result.GUID = identity.Of(x.GUID, "").GUID
	return c.show(result, func() { c.printExplanation(result) })
}

func (c *call) printExplanation(x explanationJSON) {
	if x.Listen == nil {
		c.say("%s: %s", x.Action, x.Why)
	} else {
		c.say("%s, by listen %s: %s", x.Action, *x.Listen, x.Why)
	}
	if x.Group != "" {
		c.say("the host matches the member %s of the group %s", x.Member, x.Group)
	}
	if x.Audit != nil {
		c.say("audit: listen %s would %s", x.Audit.Name, x.Audit.Action)
	}
	if x.Consumer != "" {
		c.say("then it goes to the kernel consumer's listen %s", x.Consumer)
	}
	for _, near := range x.Near {
		c.say("listen %s (%s) differs only in %s: it has %s", near.Name, near.Action, near.Key, near.Wants)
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
