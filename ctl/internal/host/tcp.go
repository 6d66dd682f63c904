// SPDX-License-Identifier: GPL-2.0

package host

import (
	"encoding/binary"
	"encoding/hex"
	"io/fs"
	"net/netip"
	"strconv"
	"strings"
)

// StorageSocket is a TCP socket of a storage service on this machine. ibcm cannot stop its traffic.
type StorageSocket struct {
	Service     string // as ibcm calls its RDMA form, such as nfs
	Local, Peer netip.AddrPort
	Listening   bool
}

const lustrePort = 988

// storagePorts gives the services by their TCP ports. An NVMe target can have any port.
func (h Host) storagePorts() map[uint16]string {
	ports := map[uint16]string{2049: "nfs", 4420: "nvme", 3260: "iser", 139: "smb", 445: "smb", lustrePort: "lustre"}
	for _, dir := range h.Glob("sys/kernel/config/nvmet/ports/*") {
		if port, err := strconv.ParseUint(h.Read(dir+"/addr_trsvcid"), 10, 16); err == nil &&
			h.Read(dir+"/addr_trtype") == "tcp" {
			ports[uint16(port)] = "nvme"
		}
	}
	return ports
}

// Protocol is the name of the service over TCP.
func (s StorageSocket) Protocol() string {
	return map[string]string{"nfs": "NFS", "nvme": "NVMe", "iser": "iSCSI", "smb": "SMB", "lustre": "Lustre"}[s.Service]
}

// parseSocketAddress reads one as /proc has it: in hexadecimal, with each four bytes in the machine's order.
func parseSocketAddress(text string) netip.AddrPort {
	digits, portDigits, _ := strings.Cut(text, ":")
	raw, _ := hex.DecodeString(digits)
	for at := 0; at+4 <= len(raw); at += 4 {
		binary.NativeEndian.PutUint32(raw[at:], binary.BigEndian.Uint32(raw[at:]))
	}
	address, _ := netip.AddrFromSlice(raw)
	port, _ := strconv.ParseUint(portDigits, 16, 16)
	return netip.AddrPortFrom(address.Unmap(), uint16(port))
}

// StorageSockets lists those of this network namespace that listen, or that may still carry data.
func (h Host) StorageSockets() (found []StorageSocket, err error) {
	const timeWait, closed, listening = "06", "07", "0A"
	ipv4, err := fs.ReadFile(h.Root, "proc/net/tcp")
	ports := h.storagePorts()
	for line := range strings.Lines(string(ipv4) + h.Read("proc/net/tcp6")) {
		fields := strings.Fields(line)
		if len(fields) < 4 || fields[3] == timeWait || fields[3] == closed {
			continue
		}
		s := StorageSocket{Local: parseSocketAddress(fields[1]), Peer: parseSocketAddress(fields[2]),
			Listening: fields[3] == listening}
		// A Lustre server also connects to its clients.
		if s.Service = ports[s.Local.Port()]; s.Peer.Port() == lustrePort {
			s.Service = ports[lustrePort]
		}
		if s.Service != "" && !s.Local.Addr().IsLoopback() {
			found = append(found, s)
		}
	}
	return found, err
}
