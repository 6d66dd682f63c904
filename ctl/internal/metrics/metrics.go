// SPDX-License-Identifier: GPL-2.0

// Package metrics exports the module's counters to Prometheus.
package metrics

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/bans"
	"ibcm/ctl/internal/boot"
	"ibcm/ctl/internal/conns"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/module"
	"ibcm/ctl/internal/netdev"
	"ibcm/ctl/internal/upgrade"
	"ibcm/ctl/internal/warn"
	"ibcm/ctl/internal/words"
)

// Reader reads the values of one host.
type Reader struct {
	*module.Module
	Conns   conns.Table
	Bans    bans.Keeper
	Boot    boot.Boot
	Swapper upgrade.Swapper
}

// snapshot is a prometheus.Collector of values that were already read.
type snapshot []prometheus.Metric

func (s snapshot) Describe(chan<- *prometheus.Desc) {}

func (s snapshot) Collect(out chan<- prometheus.Metric) {
	for _, metric := range s {
		out <- metric
	}
}

// family returns a function that adds one series. A name that ends in _total is a counter.
func (s *snapshot) family(name, help string, labels ...string) func(value uint64, labels ...string) {
	desc := prometheus.NewDesc("ibcm_"+name, help, labels, nil)
	kind := prometheus.GaugeValue
	if strings.HasSuffix(name, "_total") {
		kind = prometheus.CounterValue
	}
	return func(value uint64, labels ...string) {
		*s = append(*s,
			prometheus.MustNewConstMetric(desc, kind, float64(value), lists.Map(labels, words.Printable)...))
	}
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

func (s *snapshot) addLimits(r Reader) error {
	limits, limitsErr := r.Client.MADLimits()
	limited := s.family("mad_limit_exceeded_total", "Management requests that were over the limit of their class.",
		"class")
	named := s.family("mad_host_limit_exceeded_total", "Management requests that were over a limit with from.", "limit")
	hostLimits, hostLimitsErr := r.Client.HostLimits()
	byName := map[string]uint64{} // a host limit can have the name of one in the configuration
	for _, limit := range append(limits, lists.Map(hostLimits, ibcm.Ban.MADLimit)...) {
		if limit.From == nil {
			limited(limit.Limited, limit.Name())
		} else {
			byName[limit.Name()] += limit.Limited
		}
	}
	for name, count := range byName {
		named(count, name)
	}
	servers, err := r.Client.Servers()
	for _, server := range servers {
		add := func(name, help string, value uint64) {
			s.family("server_"+name, help, "device", "port", "class")(value, server.Device.Name,
				strconv.Itoa(int(server.Device.Port)), server.Class.String())
		}
		add("answers_per_second", "Of the server of a class that has a limit, over the last five to ten seconds.",
			uint64(server.Answers))
		add("median_delay_microseconds", "From a request to its answer.", uint64(server.Median.Microseconds()))
		add("p99_delay_microseconds", "The 99th percentile of that.", uint64(server.P99.Microseconds()))
		add("queue", "Requests that wait for the server.", uint64(server.Queue))
		add("unheard", "1 while no answer is seen, so that an automatic limit drops nothing.", bit(server.Unheard))
	}
	return errors.Join(limitsErr, hostLimitsErr, err)
}

func (s *snapshot) addStatus(status ibcm.Status) {
	s.family("info", "The module's version.", "version")(1, status.Version)
	s.family("config_generation", "Grows with every change to the configuration.")(uint64(status.Generation))
	s.family("config_unconfirmed", "1 while a rollback is due.")(bit(status.Unconfirmed))
	s.family("listens", "The administrator's listens.")(uint64(status.Listens))
	s.family("entries", "Entries that those listens expand to.")(uint64(status.Entries))
	s.family("dedup_entries", "Requests whose copies are being suppressed.")(uint64(status.DedupEntries))
	s.family("connection_tracking", "1 while connections are followed and guarded.")(bit(status.Tracking))
	s.family("blind", "1 while the module cannot see what the connection manager does.")(bit(!status.Tracking))
	s.family("devices_unhooked",
		"Devices that could not be hooked. Under any rule or ban, their requests are dropped.")(uint64(status.Unhooked))
	connections := s.family("connections", "Connections in the table, by state.", "state")
	connections(uint64(status.Established), "established")
	connections(uint64(status.HalfOpen), "half-open")
	connections(uint64(status.Closing), "closing")
	s.family("connections_ending", "Connections that the module is ending.")(uint64(status.Ending))
	s.family("connections_memory_bytes", "Memory that the table of connections has.")(status.TableBytes)
	s.family("groups", "Groups of hosts.")(uint64(status.Groups))
	s.family("group_members", "Members of all groups.")(uint64(status.Members))
	s.family("bans", "Bans in force.")(uint64(status.Bans))
	s.family("flooded", "1 if a limit has dropped management requests in the last five minutes.")(bit(status.Flooded()))
}

func (s *snapshot) addPorts(ports []ibcm.Port, sas []ibcm.SA) {
	events := s.family("events_total", "Outcomes, by port and reason.", "device", "port", "reason")
	mads := s.family("mads_received_total", "MADs received, by port, class and kind.", "device", "port", "class",
		"kind")
	cached := s.family("sa_cached", "1 if the SA's capabilities are known.", "device", "port")
	nodes := s.family("sa_nodes", "Ports of the subnet whose GUIDs are known.", "device", "port")
	nodesAge := s.family("sa_nodes_age_seconds", "Since the SA last answered about one of those.", "device", "port")
	for _, p := range ports {
		name, port := p.Device.Name, strconv.Itoa(int(p.Device.Port))
		for id, value := range p.Counters {
			events(value, name, port, id.String())
		}
		for _, n := range p.Classes {
			mads(n.Requests, name, port, n.Class.String(), "request")
			mads(n.Responses, name, port, n.Class.String(), "response")
			mads(n.Neither, name, port, n.Class.String(), "neither")
		}
	}
	for _, sa := range sas {
		if sa.Nodes > 0 {
			nodes(uint64(sa.Nodes), sa.Device.Name, strconv.Itoa(int(sa.Device.Port)))
			nodesAge(uint64(sa.NodesAge.Seconds()), sa.Device.Name, strconv.Itoa(int(sa.Device.Port)))
		}
		if sa.Type != ibcm.SANone {
			cached(bit(sa.Cached()), sa.Device.Name, strconv.Itoa(int(sa.Device.Port)))
		}
	}
}

// addTenants needs privilege. It has a series for each VLAN and partition that a port is on, or that a connection uses.
func (s *snapshot) addTenants(r Reader) {
	networks, err := r.Client.NetworkCounts()
	if err != nil {
		return
	}
	counts := map[netdev.Place]uint64{}
	for _, p := range r.Ports {
		for _, via := range p.Vias() {
			counts[netdev.Place{Device: p.Device, Via: via}] = 0
		}
	}
	for _, network := range networks {
		counts[netdev.Place{Device: network.Device, Via: network.Via}] = uint64(network.Connections)
	}
	add := s.family("via_connections", "Connections, by port and by VLAN or partition.", "device", "port", "via")
	for place, count := range counts {
		add(count, place.Device.Name, strconv.Itoa(int(place.Device.Port)), place.Via.String())
	}
}

func (s *snapshot) addHealth(r Reader, up bool) {
	s.family("up", "1 if the module is loaded, and has answered.")(bit(up))
	s.family("closed", "1 while every request is dropped: before the first apply, or in a swap.")(bit(r.Status.Closed ||
		r.Swapper.Unfinished()))
}

// addLapses leaves out what this user may not find out.
func (s *snapshot) addLapses(r Reader) {
	if o, err := r.Boot.Recall(); err == nil {
		s.family("config_drifted", "1 if the running rules differ from what the next boot would load.")(bit(o.Drifted))
		s.family("boot_file_bad", "1 if the next boot would not use its file.")(bit(o.Fault != nil))
	}
	if unsaved, err := r.Bans.Unsaved(); err == nil {
		s.family("bans_unsaved", "Bans that a reboot would end.")(uint64(unsaved))
	}
	if open, err := warn.CountExposed(r.Conns); err == nil {
		s.family("listeners_exposed", "Listeners on this host that no reject or drop covers.")(uint64(open))
	}
}

func read(r Reader, withListens bool) (s snapshot, err error) {
	sas, err := r.Client.SAs()
	if err != nil {
		return nil, err
	}
	if err := s.addLimits(r); err != nil {
		return nil, err
	}
	s.addStatus(r.Status)
	s.addPorts(r.Ports, sas)
	s.addTenants(r)
	s.addHealth(r, true)
	if s.addLapses(r); !withListens {
		return s, nil
	}
	listens, err := r.Client.ListensContext(r.Ctx)
	if err != nil {
		return nil, err
	}
	hits := s.family("listen_hits_total", "Requests that each listen won.", "listen", "action", "audit", "owner")
	for _, l := range listens {
		hits(l.Hits, l.Name, l.Action.Verdict.String(), strconv.FormatBool(l.Audit), l.Owner)
	}
	return s, nil
}

// Series is one value, for JSON.
type Series struct {
	Name   string            `json:"name"`
	Labels map[string]string `json:"labels"`
	Value  float64           `json:"value"`
}

// Metrics are the module's values at one moment.
type Metrics struct{ registry *prometheus.Registry }

// Read asks the module. There is a series for each listen only withListens.
func (r Reader) Read(withListens bool) (Metrics, error) {
	s, err := read(r, withListens)
	return s.metrics(), err
}

// Down is for when that fails.
func (r Reader) Down() Metrics {
	var s snapshot
	s.addHealth(r, false)
	return s.metrics()
}

func (s snapshot) metrics() Metrics {
	m := Metrics{prometheus.NewRegistry()}
	m.registry.MustRegister(s) // describes nothing, so it cannot be refused
	return m
}

// WriteFile replaces a file in one step.
func (m Metrics) WriteFile(path string) error { return prometheus.WriteToTextfile(path, m.registry) }

// Write writes Prometheus's text format.
func (m Metrics) Write(out io.Writer) error {
	families, err := m.registry.Gather()
	for i := 0; err == nil && i < len(families); i++ {
		_, err = expfmt.MetricFamilyToText(out, families[i])
	}
	return err
}

// Series lists every value.
func (m Metrics) Series() (all []Series, err error) {
	families, err := m.registry.Gather()
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			labels := map[string]string{}
			for _, label := range metric.GetLabel() {
				labels[label.GetName()] = label.GetValue()
			}
			all = append(all,
				Series{family.GetName(), labels, metric.GetCounter().GetValue() + metric.GetGauge().GetValue()})
		}
	}
	return all, err
}
