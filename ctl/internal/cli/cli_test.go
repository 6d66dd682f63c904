// SPDX-License-Identifier: GPL-2.0

package cli

import (
	"io"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/mdlayher/genetlink"
	"github.com/mdlayher/genetlink/genltest"
	"github.com/mdlayher/netlink"

	release "ibcm"
	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/host"
	"ibcm/ctl/internal/lists"
	"ibcm/ctl/internal/uapi"
)

// fake stands in for the module. With no answers it is not loaded.
type fake struct {
	answers map[uint8]func(request []byte) ([][]byte, error)
	files   fstest.MapFS
	sent    []uint8
}

func attrs(fill func(*netlink.AttributeEncoder)) [][]byte {
	e := netlink.NewAttributeEncoder()
	fill(e)
	data, _ := e.Encode()
	return [][]byte{data}
}

func loaded(version, device string) *fake {
	return &fake{answers: map[uint8]func([]byte) ([][]byte, error){
		uapi.CmdStatusGet: func([]byte) ([][]byte, error) {
			return attrs(func(e *netlink.AttributeEncoder) {
				e.String(uapi.AStatusVersion, version)
				e.Uint32(99, 1) // from a newer module
			}), nil
		},
		uapi.CmdPortGet: func([]byte) ([][]byte, error) {
			return attrs(func(e *netlink.AttributeEncoder) {
				e.String(uapi.APortDevice, device)
				e.Uint8(uapi.APortPort, 1)
				e.Nested(uapi.APortCount,
					func(e *netlink.AttributeEncoder) error { e.Uint32(uapi.ACountID, 0); return nil })
			}), nil
		},
		uapi.CmdListenAdd:    func(request []byte) ([][]byte, error) { return [][]byte{request}, nil },
		uapi.CmdListenDel:    func([]byte) ([][]byte, error) { return nil, genltest.Error(int(syscall.EPERM)) },
		uapi.CmdExplain:      func([]byte) ([][]byte, error) { return [][]byte{nil}, nil },
		uapi.CmdConfigCommit: func([]byte) ([][]byte, error) { return nil, nil },
	}}
}

func (f *fake) serve(request genetlink.Message, _ netlink.Message) (replies []genetlink.Message, err error) {
	f.sent = append(f.sent, request.Header.Command)
	var data [][]byte
	if answer := f.answers[request.Header.Command]; answer != nil {
		data, err = answer(request.Data)
	}
	if data == nil && err == nil {
		return nil, io.EOF
	}
	return lists.Map(data, func(d []byte) genetlink.Message { return genetlink.Message{Data: d} }), err
}

func (f *fake) run(t *testing.T, line string) (int, string) {
	var out strings.Builder
	env := Env{Stdin: strings.NewReader("[[dedup]]\nclass='sa'"), Stdout: &out, Stderr: &out, Journal: noJournal,
		Paths: testPaths(t)}
	env.Host = host.Host{Root: f.files, DialRDMA: noRDMA, ModuleField: func(path, field string) string {
		if field != "vermagic" {
			return ""
		}
		return env.Host.Read(path[1:])
	}}
	env.Open = func() (*ibcm.Client, error) {
		return ibcm.OpenWith(func() (*genetlink.Conn, error) {
			if f.answers == nil {
				return genltest.Dial(func(genetlink.Message, netlink.Message) ([]genetlink.Message, error) {
					return nil, genltest.Error(int(syscall.ENOENT))
				}), nil
			}
			return genltest.Dial(genltest.ServeFamily(genetlink.Family{ID: 40, Name: uapi.Family}, f.serve)), nil
		})
	}
	status := Run(t.Context(), env, strings.Fields(line))
	return status, strings.Join(strings.Fields(out.String()), " ")
}

func (f *fake) expect(t *testing.T, line string, wantStatus int, want string) {
	t.Helper()
	if status, out := f.run(t, line); status != wantStatus || !strings.Contains(out, want) {
		t.Errorf("%s: got %d %q; want %d %q", line, status, out, wantStatus, want)
	}
}

func TestWrongUsageNeedsNoModule(t *testing.T) {
	for line, want := range map[string]string{
		"":                                   "name a command",
		"lissen list":                        `unknown command "lissen"`,
		"listen":                             "add, del, list, show, flush",
		"listen flush now":                   "takes no arguments",
		"listen del":                         "takes NAME",
		"listen list --jsn":                  "not defined",
		"listen add a --action drop":         "service: is missing",
		"listen add a --service":             "needs a value",
		"listen add a --action a --action b": "given twice",
		"apply f --confirm-within 60":        "with a unit",
		"explain --service tcp:1-2":          "one service",
		"explain --service nvme --from ::/0": "one address",
		"monitor --kind mad":                 "not a kind of event",
		"capture":                            "-w FILE is missing",
		"dedup enable all":                   "sa or a class",
		"sa policy set qos maybe":            "auto, deny, assume",
		"sa path --dgid 192.0.2.1":           "not a GID",
		"help nothing":                       "nothing",
	} {
		new(fake).expect(t, line, exitUsage, want)
	}
}

func TestWithoutTheModule(t *testing.T) {
	new(fake).expect(t, "status", exitFailed, "modprobe ibcm")
	new(fake).expect(t, "check -", 0, "dedup classes 1")
	new(fake).expect(t, "check /dev/null", 0, "is empty")
	new(fake).expect(t, "check /dev/null --strict --json", exitFailed, `"warnings": [ "/dev/null is empty`)
	new(fake).expect(t, "check - --strict", 0, "is valid")
	new(fake).expect(t, "metrics", 0, "ibcm_up 0")
	new(fake).expect(t, "--version", 0, release.Version())
	new(fake).expect(t, "listen add a --help", 0, "--claimed-from")
	new(fake).expect(t, "listen flush --generate-bash-completion", exitUsage, "not defined")
}

func TestFlagsWorkBeforeAndAfterTheName(t *testing.T) {
	want := `{ "name": "list", "service": "tcp:4420", "from": [ "::1", "lid:2" ], "priority": -1, "action": ` +
		`"reject", "audit": true, "hits": 0, "refused": [], "changed": true, "warnings": [`
	for _, line := range []string{
		"listen add list --service nvme --from lid:2 --from ::1 --priority -1 --action reject --audit --json",
		"--json listen add --service=nvme --audit --priority -1 list --from lid:2,::1 --action reject",
	} {
		loaded("1", "rxe0").expect(t, line, 0, want)
	}
	f := loaded("1", "rxe0")
	if f.expect(t, "apply - --dry-run", 0, "added dedup sa"); strings.ContainsRune(string(f.sent),
		uapi.CmdConfigCommit) {
		t.Error("a dry run committed")
	}
}

func TestAnswers(t *testing.T) {
	f := loaded("1", "rxe0")
	f.expect(t, "listen list --json", 0, "[]")
	f.expect(t, "explain --service nvme --from ::1 --json", 0, `"listen": null, "action": "accept"`)
	f.expect(t, "listen del a", exitFailed, "CAP_NET_ADMIN")
	f.expect(t, "stats --device none0", exitFailed, "no port none0")
}

func TestADumpThatRacedIsRepeated(t *testing.T) {
	f, epoch := loaded("1", "rxe0"), uint32(0)
	f.answers[uapi.CmdStatusGet] = func([]byte) ([][]byte, error) {
		return attrs(func(e *netlink.AttributeEncoder) { e.Uint32(uapi.AStatusEpoch, min(epoch, 2)) }), nil
	}
	f.answers[uapi.CmdListenGet] = func([]byte) ([][]byte, error) {
		name := "torn"
		if epoch++; epoch > 2 {
			name = "whole"
		}
		return attrs(func(e *netlink.AttributeEncoder) { e.String(uapi.AListenName, name) }), nil
	}
	f.expect(t, "listen list", 0, "whole")
}

func TestSettingsOfANewerModuleAreNeverDropped(t *testing.T) {
	const future = 200
	for name, answer := range map[string]struct {
		cmd  uint8
		fill func(*netlink.AttributeEncoder)
	}{
		"a listen's attribute": {uapi.CmdListenGet, func(e *netlink.AttributeEncoder) { e.Uint8(future, 1) }},
		"an action": {uapi.CmdListenGet,
			func(e *netlink.AttributeEncoder) { e.Uint8(uapi.AListenAction, future) }},
		"a dedup's attribute":  {uapi.CmdDedupGet, func(e *netlink.AttributeEncoder) { e.Uint8(future, 1) }},
		"a policy's attribute": {uapi.CmdPolicyGet, func(e *netlink.AttributeEncoder) { e.Uint8(future, 1) }},
		"a feature": {uapi.CmdPolicyGet,
			func(e *netlink.AttributeEncoder) { e.Uint8(uapi.APolicyFeature, future) }},
		"a limit's attribute": {uapi.CmdMadLimitGet, func(e *netlink.AttributeEncoder) { e.Uint8(future, 1) }},
		"a group's attribute": {uapi.CmdGroupGet, func(e *netlink.AttributeEncoder) { e.Uint8(future, 1) }},
		"a device's attribute": {uapi.CmdListenGet, func(e *netlink.AttributeEncoder) {
			e.Nested(uapi.AListenMoreDevice, func(e *netlink.AttributeEncoder) error { e.Uint8(future, 1); return nil })
		}},
		"a section": {uapi.CmdStatusGet, func(e *netlink.AttributeEncoder) { e.Uint32(uapi.AStatusSections, 1<<31) }},
	} {
		t.Run(name, func(t *testing.T) {
			f := loaded("1", "rxe0")
			f.answers[answer.cmd] = func([]byte) ([][]byte, error) { return attrs(answer.fill), nil }
			f.expect(t, "export", exitFailed, "settings that this program does not know")
			f.expect(t, "apply - --dry-run", exitFailed, "settings that this program does not know")
			f.expect(t, "listen list", 0, "NAME")
		})
	}
}

func TestNamesStayText(t *testing.T) {
	f := loaded("1", "a\x1b[2J\"\n\xff")
	f.expect(t, "status", 0, `a\x1b[2J"\n\xff:1`)
	f.expect(t, "status --json", 0, `"a\u001b[2J\"\n\ufffd"`)
	f.expect(t, "metrics", 0, `device="a\\x1b[2J\"\\n\\xff"`)
}

func TestDoctor(t *testing.T) {
	const module = "lib/modules/6.1/updates/dkms/ibcm.ko.xz"
	for _, test := range []struct {
		fake   *fake
		files  map[string]string
		status int
		want   string
	}{
		{new(fake), nil, 1, "no ibcm.ko was found fix: install"},
		{new(fake), map[string]string{module: "6.0 SMP"}, 1, "built for another kernel (6.0), not for 6.1"},
		{new(fake), map[string]string{module: "6.1 SMP"}, 1, "suits this kernel"},
		{new(fake), map[string]string{module: "6.1 SMP", "sys/kernel/security/lockdown": "none [integrity]"}, 1,
			"is unsigned fix: sign it"},
		{new(fake), map[string]string{"sys/module/ibcm/version": "1"}, 1, "network namespace"},
		{loaded("0.0.1", "rxe0"), nil, 0, "the loaded module is 0.0.1"},
		{loaded(release.Version(), "rxe0"), map[string]string{"sys/class/infiniband/rxe0/ports/1/lid": ""}, 0,
			"rxe0:1 is hooked"},
		{loaded("1", "rxe0"), map[string]string{"sys/class/infiniband/mlx0/ports/1/cm_tx_msgs/req": ""}, 1,
			"mlx0:1 is not hooked"},
		{loaded("1", "rxe0"), map[string]string{"sys/class/infiniband/efa0/ports/1/lid": "",
			"sys/class/infiniband/efa0/node_type": "7: unspecified"},
			0, "efa0:1 has no connection manager"},
		{loaded("1", "rxe0"), map[string]string{"sys/class/infiniband/usnic0/ports/1/lid": "",
			"sys/class/infiniband/usnic0/node_type": "6: usNIC UDP"},
			0, "usnic0:1 has no connection manager"},
		{loaded("1", "rxe0"), map[string]string{"sys/class/infiniband/siw0/ports/1/lid": "",
			"sys/class/infiniband/siw0/node_type": "4: RNIC"},
			0, "siw0:1 is an iWARP port"},
	} {
		test.fake.files = fstest.MapFS{"proc/sys/kernel/osrelease": {Data: []byte("6.1\n")}}
		for path, text := range test.files {
			test.fake.files[path] = &fstest.MapFile{Data: []byte(text)}
		}
		test.fake.expect(t, "doctor", test.status, test.want)
	}
}
