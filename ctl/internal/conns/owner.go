// SPDX-License-Identifier: GPL-2.0

package conns

import (
	"cmp"
	"fmt"
	"os/user"
	"strconv"
	"strings"

	"ibcm/ctl/ibcm"
	"ibcm/ctl/internal/host"
)

// Process leads from a connection to a job or a pod. It is empty for the kernel.
type Process struct {
	PID    int     `json:"pid,omitempty"`
	UID    *uint32 `json:"uid,omitempty"`
	User   string  `json:"user,omitempty"`
	Cgroup string  `json:"cgroup,omitempty"`
}

// owners looks each process up once.
type owners struct {
	host      host.Host
	names     map[int]string
	processes map[int]Process
}

func ownersOn(h host.Host) owners { return owners{h, map[int]string{}, map[int]Process{}} }

// name is as in nvmet_rdma or rping[412]. The module has no name for a process without a queue pair.
func (o owners) name(conn ibcm.Conn) string {
	if conn.PID == 0 {
		return conn.Owner
	}
	if _, known := o.names[conn.PID]; !known && conn.Owner == "" {
		o.names[conn.PID] = o.host.Read(fmt.Sprintf("proc/%d/comm", conn.PID))
	}
	return fmt.Sprintf("%s[%d]", cmp.Or(conn.Owner, o.names[conn.PID]), conn.PID)
}

// cgroupIn takes the first hierarchy that has placed the process anywhere. With cgroup v2 there is only one.
func cgroupIn(file string) (cgroup string) {
	for line := range strings.Lines(file) {
		if fields := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3); len(fields) == 3 &&
			len(cgroup) <= len("/") {
			cgroup = fields[2]
		}
	}
	return cgroup
}

func (o owners) process(conn ibcm.Conn) Process {
	p, known := o.processes[conn.PID]
	if !known && conn.PID != 0 {
		p = Process{PID: conn.PID, Cgroup: cgroupIn(o.host.Read(fmt.Sprintf("proc/%d/cgroup", conn.PID)))}
	}
	if conn.PID != 0 && conn.Owner != "" && (p.UID == nil || *p.UID != conn.UID) {
		p.UID, p.User = &conn.UID, strconv.Itoa(int(conn.UID))
		if account, err := user.LookupId(p.User); err == nil {
			p.User = account.Username
		}
	}
	o.processes[conn.PID] = p
	return p
}
