// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	release "ibcm"
	"ibcm/ctl/config"
	"ibcm/ctl/ibcm"
)

func doctorCommands() []command {
	return []command{{name: "doctor", usage: "look for faults in the installation, and say how to mend them", run: doctor,
		flags: []cli.Flag{textFlag("module", "look at this module `FILE`, not the installed one"), jsonFlag()}},
		{name: "swap", usage: "load the installed module in place of the running one, and keep the configuration", run: connected(swap)}}
}

type level string

const (
	levelOK      level = "ok"
	levelWarning level = "warning"
	levelError   level = "error"
)

type finding struct {
	Check   string `json:"check"`
	Level   level  `json:"level"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

type findings []finding

func (f *findings) add(check string, l level, fix, format string, args ...any) {
	*f = append(*f, finding{check, l, fmt.Sprintf(format, args...), fix})
}

// whyNotLoaded looks at the module files, given or installed.
func (f *findings) whyNotLoaded(h Host, files []string) {
	if h.glob("sys/module/ibcm") != nil {
		f.add("module", levelError, "run ibcmctl on the host, not in a container",
			"the module is loaded, but cannot be reached from this network namespace")
		return
	}
	if files == nil {
		files = convert(h.moduleFiles("*"), func(p string) string { return "/" + p })
	}
	running := h.read("proc/sys/kernel/osrelease")
	builtFor := convert(files, func(file string) string {
		kernel, _, _ := strings.Cut(h.ModuleField(file, "vermagic"), " ")
		// Some distributions link a module into every kernel that it suits.
		if strings.Contains(file, "/"+running+"/weak-updates/") {
			return running
		}
		return kernel
	})
	i := slices.Index(builtFor, running)
	switch {
	case i < 0 && strings.Join(builtFor, "") == "":
		f.add("module", levelError, `install the ibcm-dkms package, or run "make && sudo insmod ibcm.ko" in the source`,
			"the module is not loaded, and no ibcm.ko was found")
	case i < 0:
		f.add("module", levelError, `install this kernel's headers, then run "dkms autoinstall" or "make"`,
			"the module is built for another kernel (%s), not for %s", strings.Join(builtFor, ", "), running)
	case h.demandsSignatures():
		signed := "signed, but its key may not be enrolled"
		if h.ModuleField(files[i], "signer") == "" {
			signed = "unsigned"
		}
		f.add("secure-boot", levelError, `sign it and enrol the key: "mokutil --import /var/lib/dkms/mok.pub", then reboot`,
			"the module is not loaded, and Secure Boot or lockdown admits only modules with a trusted signature; %s is %s",
			files[i], signed)
	default:
		f.add("module", levelError, `run "systemctl enable --now ibcm" or "modprobe ibcm"; dmesg says why if that fails; after a change of OFED, build the module again`,
			"the module is not loaded, though %s suits this kernel", files[i])
	}
}

const tableWarnPercent = 75

func (f *findings) checkStatus(s ibcm.Status) {
	if s.Version == release.Version() {
		f.add("module", levelOK, "", "ibcm %s is loaded", s.Version)
	} else {
		f.add("version", levelWarning, `upgrade the older one; to load a new module, run "ibcmctl swap"`,
			"ibcmctl is version %s, but the loaded module is %s", release.Version(), s.Version)
	}
	if s.Closed {
		f.add("closed", levelError, `run "ibcmctl apply /etc/ibcm/ibcm.toml"`,
			"every connection request is dropped: no config has been applied since the module was loaded")
	}
	if s.Unconfirmed {
		f.add("unconfirmed", levelWarning, `run "ibcmctl confirm" to keep it`, "the last apply will be rolled back")
	}
	if !s.Tracking {
		why, fix := blindness(s)
		level, more := levelWarning, ""
		if s.Blindness == ibcm.BlindMissed {
			level = levelError
		}
		if !s.SendTap {
			more = "; duplicates are held off for the whole hold; and sent refusals are not reported"
		}
		f.add("send-tap", level, fix, "the module is blind, because %s: listens and bans still refuse, "+
			"but no connection is listed, guarded against strangers, counted or ended%s", why, more)
	}
	if s.Tracking && s.TableFill >= tableWarnPercent {
		f.add("table", levelWarning, `see who has them with "ibcmctl conn list", or raise the module's parameter table_size`,
			"the table has %d of its %d connections and %d of its %d kB; once established ones use either up, new requests are dropped",
			s.Established+s.HalfOpen+s.Closing, s.TableSize, s.TableBytes/1000, s.TableBytesMax/1000)
	}
	if !s.CMGate {
		f.add("cm-gate", levelWarning, "set kernel.ftrace_enabled=1, then load a module of this version",
			"MADs are not checked as they enter ib_cm: under any rule, this version then drops every RMPP response with "+
				"attribute 0x10, 0x17 or 0x19, real ones too, and an older one lets disguised requests through")
	}
}

func (f *findings) checkPorts(h Host, ports []ibcm.Port, unhooked []ibcm.Unhooked) {
	for _, u := range unhooked {
		f.add("port", levelError, "see dmesg for what the driver says, then reload the driver",
			"%s could not be hooked, so its connections are not filtered: %v", u.Device, u.Errno)
	}
	for _, dir := range h.glob("sys/class/infiniband/*/ports/*") {
		deviceDir := path.Dir(path.Dir(dir))
		name := path.Base(deviceDir) + ":" + path.Base(dir)
		switch i := slices.IndexFunc(ports, func(p ibcm.Port) bool { return p.Device.String() == name }); {
		case i >= 0 && ports[i].ForeignHook:
			f.add("port", levelWarning, "unload that module before ibcm", "another module has hooked %s in front of ibcm", name)
		case i >= 0:
			f.add("port", levelOK, "", "%s is hooked", name)
		case slices.ContainsFunc(unhooked, func(u ibcm.Unhooked) bool { return u.Device.Name == path.Base(deviceDir) }):
			// It is reported above.
		case strings.Contains(h.read(deviceDir+"/node_type"), "RNIC"):
			f.add("iwarp", levelWarning, "restrict it on the adapter or in the network, or remove the device",
				"%s is an iWARP port: it connects without MADs, so ibcm cannot see or filter it", name)
		case h.glob(dir+"/cm_tx_msgs") == nil:
			// Such as a representor, EFA or usNIC. ib_cm makes that folder on each port that it serves.
			f.add("port", levelOK, "", "%s has no connection manager, so there is nothing to filter", name)
		default:
			f.add("port", levelError, "see dmesg and reload the module",
				"%s is not hooked, so its connections are not filtered", name)
		}
	}
}

func (f *findings) checkRules(listens []ibcm.Listen, policies []ibcm.PolicyRule, ports []ibcm.Port) {
	const renamed = `correct the name, or give the device's GUID, which a rename does not change; "ibcmctl status" shows both`
	for _, l := range listens {
		for _, warning := range listenWarnings(l, ports) {
			about := &ibcm.KeyError{Key: "listen"}
			fix := "correct the listen"
			if errors.As(warning, &about) && about.Key == "device" {
				fix = renamed
			}
			f.add(about.Key, levelWarning, fix, "%v", warning)
		}
	}
	for _, loser := range neverWin(listens) {
		f.add("listen", levelWarning, "give it a higher priority, or delete it", "%v", loser.Err)
	}
	for _, rule := range policies {
		if err := rule.Device.CheckPresent(ports); err != nil {
			f.add("device", levelWarning, renamed, "sa-policy %s: device: %v", rule.Feature, err)
		}
	}
}

func (c *call) examine() (f findings, err error) {
	if err := c.connect(); errors.Is(err, ibcm.ErrNotLoaded) {
		var files []string
		if c.IsSet("module") {
			file, _ := filepath.Abs(c.String("module"))
			files = []string{file}
		}
		f.whyNotLoaded(c.env.Host, files)
		f.checkKernels(c.env.Host)
		return f, nil
	} else if err != nil {
		return nil, err
	}
	status, statusErr := c.client.Status()
	ports, portsErr := c.client.Ports()
	listens, listensErr := c.client.Listens()
	policies, policiesErr := c.client.Policies()
	unhooked, unhookedErr := c.unhooked(status)
	f.checkStatus(status)
	f.checkPorts(c.env.Host, ports, unhooked)
	f.checkKernels(c.env.Host)
	f.checkRules(listens, policies, ports)
	c.checkExposure(&f, listens, ports)
	limits, _ := c.client.MADLimits()
	for _, limit := range limits {
		for _, warning := range limit.Warnings(ports) {
			f.add("mad-limit", levelWarning, "correct the limit", "%v", warning)
		}
	}
	groups, _ := c.client.Groups("", true)
	for _, group := range groups {
		for _, warning := range config.GroupWarnings(group, ports) {
			f.add("group", levelWarning, "correct the group", "%v", warning)
		}
	}
	if bans, err := c.client.Bans(); err == nil {
		groups = append(groups, ibcm.Group{Members: convert(bans, hostsOf)})
		if err := c.checkSavedBans(bans); err != nil {
			f.add("bans", levelError, `mend the file if it is faulty, and run "ibcmctl ban restore"`, "%v", err)
		}
	}
	for _, warning := range c.portWarnings(ports, hostsIn(listens, groups)) {
		f.add("guid", levelWarning, `see that the subnet manager runs, and that the rule has the "Port GUID" from ibstat`, "%v", warning)
	}
	return f, errors.Join(statusErr, portsErr, listensErr, policiesErr, unhookedErr)
}

func doctor(c *call) error {
	found, err := c.examine()
	if err != nil {
		return err
	}
	err = c.show(found, func() {
		for _, f := range found {
			if c.say("%-8s %s", f.Level+":", f.Message); f.Fix != "" {
				c.say("%-8s %s", "  fix:", f.Fix)
			}
		}
	})
	if err == nil && slices.ContainsFunc(found, func(f finding) bool { return f.Level == levelError }) {
		err = errors.New("this host is not working as it should")
	}
	return err
}
