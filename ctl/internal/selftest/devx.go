// SPDX-License-Identifier: GPL-2.0

package selftest

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/host"
	"ibcm/ctl/internal/module"
)

const devxStep = "devx"

// getContext is the verbs command GET_CONTEXT, followed by what libmlx5 adds to it.
// See rdma/ib_user_verbs.h and rdma/mlx5-abi.h.
type getContext struct {
	Command           uint32
	InWords, OutWords uint16
	Response          uint64

	Registers, FastRegisters uint32
	Flags                    uint32
	_                        [12]byte
	LibraryCaps              uint64
}

// openContext opens a device as libmlx5 does. The context lasts until the result is closed.
func openContext(file string, devx bool) (*os.File, error) {
	const askForDEVX, registers, dynamicUARs = 1, 16, 3
	device, err := os.OpenFile(file, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	response := new([64]uint32)
	var pin runtime.Pinner
	pin.Pin(response)
	defer pin.Unpin()
	request := getContext{OutWords: uint16(len(response)), Response: uint64(uintptr(unsafe.Pointer(response))),
		Registers: registers, LibraryCaps: dynamicUARs}
	request.InWords = uint16(binary.Size(request) / 4)
	if devx {
		request.Flags = askForDEVX
	}
	if err := binary.Write(device, binary.NativeEndian, request); err != nil {
		device.Close()
		return nil, err
	}
	unix.Close(int(response[0])) // the file for the context's events
	return device, nil
}

// tryContext opens the device, and says whether the module then lists a DEVX context of this process.
func tryContext(m *module.Module, file string, devx bool) (listed bool, err error) {
	ours := func() (int, error) {
		all, err := m.Client.Bypasses()
		return len(slices.DeleteFunc(all, func(c ibcm.Conn) bool { return c.PID != os.Getpid() })), err
	}
	before, err := ours()
	if err != nil {
		return false, err
	}
	device, err := openContext(file, devx)
	if err != nil {
		return false, err
	}
	defer device.Close()
	after, err := ours()
	return after > before, err
}

// testDEVX asks for DEVX as a program would, and holds the outcome against what the rules say.
func testDEVX(m *module.Module, h host.Host, port ibcm.Port) (Outcome, string) {
	if !port.DEVX {
		return Skip, "only mlx5 has DEVX"
	}
	if !port.DEVXSeen {
		return Fail, "the probe on mlx5_ib is not set, so DEVX cannot be refused"
	}
	names := h.Glob("sys/class/infiniband_verbs/uverbs*/ibdev")
	i := slices.IndexFunc(names, func(name string) bool { return h.Read(name) == port.Device.Name })
	if i < 0 {
		return Skip, "no program can open the device, since ib_uverbs is not loaded"
	}
	file := "/dev/infiniband/" + path.Base(path.Dir(names[i]))
	if listed, err := tryContext(m, file, false); err != nil {
		return Fail, fmt.Sprintf("the device does not open without DEVX: %v", err)
	} else if listed {
		return Fail, "a context without DEVX is taken for one that has it"
	}
	switch listed, err := tryContext(m, file, true); {
	case m.Status.DEVXRefused && errors.Is(err, unix.EPERM):
		return OK, "DEVX is refused, and the device opens without it"
	case err != nil:
		return Skip, fmt.Sprintf("the driver gives no DEVX: %v", err)
	case m.Status.DEVXRefused:
		return Fail, "DEVX should be refused, but was granted"
	case !listed:
		return Fail, "DEVX was granted, and the module did not notice"
	}
	return OK, fmt.Sprintf("DEVX is not refused now (devx = %q), and the module sees who has it", m.Status.DEVX)
}
