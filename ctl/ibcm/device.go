// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ibcm/ctl/internal/scan"
	"ibcm/ctl/internal/uapi"
)

// Device names a device and a port. An empty Name means every device, and Port 0 every port.
// In place of a name it may hold a node GUID, as GUID.String writes it.
type Device struct {
	Name string
	Port uint8
}

// GUID is the 64-bit identity of an adapter or a port.
type GUID uint64

const guidPrefix = "guid:"

func (g GUID) String() string { return fmt.Sprintf(guidPrefix+"0x%016x", uint64(g)) }

var (
	// A GUID as ibstat, ibv_devices, sysfs and "ip link" print it, and perhaps a port.
	guidPattern = regexp.MustCompile(`^(?:guid: *0x([0-9a-f]{9,16})|(?:guid: *)?(?:0x)?` +
		`([0-9a-f]{16}|(?:[0-9a-f]{4}:){3}[0-9a-f]{4}|(?:[0-9a-f]{2}:){7}[0-9a-f]{2})) *(?:[:/](.*))?$`)
	// A port as "rdma link" prints it.
	slashPattern = regexp.MustCompile(`^([^/:]+)/ *(\d+)$`)
)

// ParseDevice reads mlx5_0, mlx5_0:1 or mlx5_0/1. In place of the name it takes
// a node GUID, such as guid:0x0002c90300000020 or 0002:c903:0000:0020.
func ParseDevice(text string) (Device, error) {
	if parts := guidPattern.FindStringSubmatch(scan.Fold(text)); parts != nil {
		guid, _ := parseGUID(cmp.Or(parts[2], "0x"+parts[1]))
		if parts[3] == "" {
			return Device{Name: guid.String()}, nil
		}
		return withPort(guid.String(), parts[3])
	}
	if parts := slashPattern.FindStringSubmatch(strings.TrimSpace(text)); parts != nil {
		if device, err := ParseDevice(parts[1] + ":" + parts[2]); err == nil {
			return device, nil
		}
	}
	return ParseDeviceName(text)
}

// ParseDeviceName reads only NAME or NAME:PORT, and takes the name as it stands, whatever it looks like.
func ParseDeviceName(text string) (Device, error) {
	name, port, hasPort := scan.Cut(text, ":")
	if name == "" || len(name) > uapi.DeviceMax ||
		strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return Device{},
			fmt.Errorf("%q is not a device; write NAME, NAME:PORT or guid:0xGUID, in at most %d ASCII characters",
				text, uapi.DeviceMax)
	}
	if !hasPort {
		return Device{Name: name}, nil
	}
	return withPort(name, port)
}

func withPort(name, port string) (Device, error) {
	number, err := scan.Number(port, "a port number", 1, 255)
	return Device{Name: name, Port: uint8(number)}, err
}

// ParseDevices reads what ParseDevice does, or several of those with commas between them.
func ParseDevices(text string) (devices []Device, err error) {
	for part := range strings.SplitSeq(text, ",") {
		var device Device
		if strings.TrimSpace(part) == "" {
			continue
		}
		if device, err = ParseDevice(part); err != nil {
			break
		}
		if !slices.Contains(devices, device) {
			devices = append(devices, device)
		}
		if err = scan.CheckListLength(len(devices)); err != nil {
			break
		}
	}
	if err == nil && devices != nil {
		return devices, nil
	}
	// Format 1 takes any text with commas as one name, so that stays valid.
	device, nameErr := ParseDeviceName(text)
	if nameErr != nil {
		return nil, cmp.Or(err, nameErr)
	}
	return []Device{device}, nil
}

func (d Device) String() string {
	if d.Port == 0 {
		return d.Name
	}
	return fmt.Sprintf("%s:%d", d.Name, d.Port)
}

// Contains reports whether every port of other is one of d's. It cannot tell that
// a name and a GUID are the same device; Port.In can.
func (d Device) Contains(other Device) bool {
	return d.Name == "" || d.Name == other.Name && (d.Port == 0 || d.Port == other.Port)
}

func compareDevices(a, b Device) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Port, b.Port))
}
