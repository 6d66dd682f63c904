// SPDX-License-Identifier: GPL-2.0

package host

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// ProcessName is as in rping[412].
func (h Host) ProcessName(pid string) string {
	return fmt.Sprintf("%s[%s]", h.Read("proc/"+pid+"/comm"), pid)
}

// holders names the processes that have a wanted file open. link is as in proc/412/fd/3, and leads to file.
func (h Host) holders(wanted func(link, file string) bool) (names []string) {
	for _, link := range h.Glob("proc/[0-9]*/fd/*") {
		if file, err := fs.ReadLink(h.Root, link); err == nil && wanted(link, file) {
			names = append(names, h.ProcessName(strings.Split(link, "/")[1]))
		}
	}
	return slices.Compact(names)
}

// Users names the processes that have the file at path open.
func (h Host) Users(path string) []string {
	return h.holders(func(_, file string) bool { return file == path })
}

// DumpReaders names the processes that have begun a dump over generic netlink, and have not read it to its end.
func (h Host) DumpReaders() []string {
	const protocol, dumping, inode, generic = 1, 6, 9, "16"
	sockets := map[string]bool{}
	for line := range strings.Lines(h.Read("proc/net/netlink")) {
		if fields := strings.Fields(line); len(fields) > inode && fields[protocol] == generic &&
			fields[dumping] != "0" {
			sockets["socket:["+fields[inode]+"]"] = true
		}
	}
	return h.holders(func(_, file string) bool { return sockets[file] })
}

// LockHolders names the processes that have locked the file at path with flock.
func (h Host) LockHolders(path string) []string {
	return h.holders(func(link, file string) bool {
		return file == path && strings.Contains(h.Read(strings.Replace(link, "/fd/", "/fdinfo/", 1)), "FLOCK")
	})
}

// Calling names the processes that have a thread inside one of these functions of the kernel. Only root sees any.
func (h Host) Calling(functions ...string) (names []string) {
	for _, path := range h.Glob("proc/[0-9]*/task/*/stack") {
		stack := h.Read(path)
		if slices.ContainsFunc(functions, func(name string) bool { return strings.Contains(stack, " "+name+"+") }) {
			names = append(names, h.ProcessName(strings.Split(path, "/")[1]))
		}
	}
	return slices.Compact(names)
}
