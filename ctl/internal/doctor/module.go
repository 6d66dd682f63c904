// SPDX-License-Identifier: GPL-2.0

package doctor

import (
	"path"
	"slices"
	"strings"
	"time"

	release "ibcm"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/host"
	"ibcm/ctl/internal/module"
	"ibcm/ctl/internal/words"
)

func (f *Findings) checkStatus(s ibcm.Status) {
	if s.Version == release.Version() {
		f.add("module", levelOK, "", "ibcm %s is loaded", s.Version)
	} else {
		f.add("version", levelWarning, `upgrade the older one; to load a new module, run "ibcmctl swap"`,
			"ibcmctl is version %s, but the loaded module is %s", release.Version(), s.Version)
	}
	if s.Closed {
		f.add("closed", levelError, `run "ibcmctl restore", which says what is in the way`,
			"every connection request is dropped: no config has been applied since the module was loaded")
	}
	if s.Unconfirmed {
		f.add("unconfirmed", levelWarning, `run "ibcmctl confirm" to keep it`, "the last apply will be rolled back")
	}
	if s.Flooded() {
		f.add("flood", levelWarning, `"ibcmctl top" shows who sends them, and "ibcmctl limit show" the limits`,
			"a limit has dropped management requests, last %s ago", s.FloodAge.Round(time.Second))
	}
	if !s.Tracking {
		why, fix := module.Blindness(s)
		level := levelWarning
		if s.Blindness == ibcm.BlindMissed {
			level = levelError
		}
		f.add("send-tap", level, fix, "the module is blind, because %s: incoming listens and bans still work, "+
			"but no connection is guarded against strangers or counted, and the services of new ones are not known; "+
			"under any rule, RMPP responses with the attribute 0x10, 0x17 or 0x19 are dropped", why)
	}
}

func (f *Findings) checkPorts(h host.Host, ports []ibcm.Port, unhooked []ibcm.Unhooked) {
	for _, u := range unhooked {
		f.add("port", levelError, "see dmesg for what the driver says, then reload the driver",
			"%s could not be hooked, so under any rule or ban its requests are dropped, and its connections cannot "+
				"be ended: %v", u.Device, u.Errno)
	}
	for _, dir := range h.Glob("sys/class/infiniband/*/ports/*") {
		deviceDir := path.Dir(path.Dir(dir))
		name := path.Base(deviceDir) + ":" + path.Base(dir)
		switch i := slices.IndexFunc(ports, func(p ibcm.Port) bool { return p.Device.String() == name }); {
		case i >= 0 && ports[i].QP1Dead:
			f.add("qp1", levelError, "remove the device and make it anew, or reload its driver",
				"QP1 of %s is dead, so no connection can be made through it; on rxe, a CM message from an address "+
					"that has gone does that", name)
		case i >= 0 && ports[i].ForeignHook:
			f.add("port", levelWarning, "unload that module before ibcm",
				"another module has hooked %s in front of ibcm", name)
		case i >= 0:
			f.add("port", levelOK, "", "%s is hooked", name)
		case slices.ContainsFunc(unhooked, func(u ibcm.Unhooked) bool { return u.Device.Name == path.Base(deviceDir) }):
			// It is reported above.
		case strings.Contains(h.Read(deviceDir+"/node_type"), "RNIC"):
			f.add("iwarp", levelWarning, "restrict it on the adapter or in the network, or remove the device",
				"%s is an iWARP port: it connects without MADs, so ibcm cannot see or filter it", name)
		case h.Glob(dir+"/cm_tx_msgs") == nil:
			// Such as a representor, EFA or usNIC. ib_cm makes that folder on each port that it serves.
			f.add("port", levelOK, "", "%s has no connection manager, so there is nothing to filter", name)
		default:
			f.add("port", levelError, "see dmesg and reload the module",
				"%s is not hooked, so under any rule or ban its requests are dropped", name)
		}
	}
}

// checkReach looks for connections that ending would miss, or could not judge.
func (f *Findings) checkReach(d Doctor) {
	for _, place := range d.Conns.Bypasses() {
		f.add("devx", levelWarning, `a ban fails while they run; apply devx = "refuse", and then restart them`, "%s",
			place)
	}
	if i := slices.IndexFunc(d.Ports, func(p ibcm.Port) bool { return p.DEVX && !p.DEVXSeen }); i >= 0 {
		f.add("devx", levelWarning,
			"set kernel.ftrace_enabled=1 and reload the module; if that does not help, report it",
			"the probe on mlx5_ib is not set, so on %s DEVX cannot be refused, and every context counts as DEVX",
			d.Ports[i].Device.Name)
	}
	places, _ := d.Conns.Elsewhere(nil)
	for _, place := range places {
		f.add("unseen", levelWarning, "stop those programs before you rely on a ban", "%s", place)
	}
	if d.Status.Unscanned {
		f.add("older", levelError, "free some memory; the module tries again each second",
			"connections that are older than the module are not known yet")
	}
	// Without privilege there is no list. Only a connection whose service is not known may or may not be of the verbs.
	if unknown, _ := d.Conns.Unsure(ibcm.Selection{Verbs: true}); len(unknown) > 0 && d.Status.Tracking {
		f.add("older", levelWarning, `see "ibcmctl conn list", and have them connect again`,
			"the service of %s is not known, so bans apply to them, but learn, max-connections and --evict do not",
			words.Counted(len(unknown), "older connection"))
	}
}
