// SPDX-License-Identifier: GPL-2.0

package upgrade

import (
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"ibcm/ctl/internal/folder"
)

// The modules, and the copies of their files in the swap's folder.
const (
	moduleName  = "ibcm"
	latchName   = "ibcm_latch"
	latchCopy   = "ibcm_latch.ko"
	nextCopy    = "next.ko"
	runningCopy = "running.ko"
)

func isLoaded(module string) bool { return exists("/sys/module/" + module + "/initstate") }

// installed gives the file of a module for the running kernel, or "".
func (s Swapper) installed(module string) string { return s.Host.ModuleField(module, "filename") }

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return folder.Replace(to, func(w io.Writer) error { _, err := io.Copy(w, source); return err })
}

// KeepRunning copies the file of the running module, if that is the installed one. An upgrade deletes
// it, and a swap may need it as the way back. Without it, a swap can still go ahead.
func (s Swapper) KeepRunning() {
	if source := s.Host.Read("sys/module/ibcm/srcversion"); source != "" &&
		s.Host.ModuleField(moduleName, "srcversion") == source {
		_ = copyFile(s.installed(moduleName), s.inSwapDir(runningCopy))
	}
}

// insmod gives its process the lock too. So if we are killed, the next swap waits for it.
func (s *swap) insmod(file string, parameters ...string) error {
	command := exec.Command("/sbin/insmod", append([]string{file}, parameters...)...)
	command.ExtraFiles, command.Env = []*os.File{s.lock}, []string{"LC_ALL=C"}
	if out, err := command.CombinedOutput(); err != nil {
		return errors.New(cmp.Or(string(bytes.TrimSpace(out)), err.Error()))
	}
	return nil
}

// lackingSymbols gives what a module needs and the kernel does not have. It finds none in a
// compressed module, or if the kernel lists only its functions.
func lackingSymbols(path string) []string {
	const someVariable = "jiffies"
	file, err := elf.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	symbols, _ := file.Symbols()
	lacking := map[string]bool{someVariable: true}
	for _, symbol := range symbols {
		if symbol.Section == elf.SHN_UNDEF && elf.ST_BIND(symbol.Info) == elf.STB_GLOBAL &&
			symbol.Name != "_GLOBAL_OFFSET_TABLE_" {
			lacking[symbol.Name] = true
		}
	}
	// Each line is "ADDRESS TYPE NAME", and for a module's symbol a tab and more.
	text, _ := os.ReadFile("/proc/kallsyms")
	for line := range strings.Lines(string(text)) {
		name, _, _ := strings.Cut(line[strings.LastIndexByte(line, ' ')+1:len(line)-1], "\t")
		delete(lacking, strings.TrimPrefix(name, "__ksymtab_"))
	}
	if lacking[someVariable] {
		return nil
	}
	return slices.Sorted(maps.Keys(lacking))
}

// vet finds the faults that can be found while the old module is still loaded.
func (s *swap) vet(file string) error {
	if s.Host.ModuleField(file, "name") != moduleName {
		return errors.New("it is not ibcm's module, or is damaged")
	}
	if lacking := lackingSymbols(file); len(lacking) > 0 {
		return fmt.Errorf("it needs the symbol %s, which this kernel lacks", lacking[0])
	}
	// The kernel checks the signature and the release before it finds that the name is taken.
	if isLoaded(moduleName) {
		if err := s.insmod(file, loadHeld...); err != nil && !strings.HasSuffix(err.Error(), "File exists") {
			return err
		}
	}
	return nil
}

// gather copies the new module and its latch, so that an interrupted swap can be finished whatever becomes of them.
func (s *swap) gather(path string) error {
	next, latch := s.inSwapDir(nextCopy), s.inSwapDir(latchCopy)
	if path == "" && s.Unfinished() && exists(next) {
		return nil
	}
	if path = cmp.Or(path, s.installed(moduleName)); path == "" {
		return fmt.Errorf(`no module is installed for %s; name its file, or see "ibcmctl doctor"`, s.Host.Kernel())
	}
	candidate := s.inSwapDir("candidate.ko")
	defer os.Remove(candidate)
	if err := copyFile(path, candidate); err != nil {
		return err
	}
	if err := s.vet(candidate); err != nil {
		return fmt.Errorf("%s would not load: %w", path, err)
	}
	latches := []string{filepath.Join(filepath.Dir(path), latchCopy), s.installed(latchName), latch}
	i := slices.IndexFunc(latches,
		func(file string) bool { return exists(file) && s.Host.ModuleField(file, "name") == latchName })
	if i < 0 {
		return fmt.Errorf("%s, which is built with the module, is neither beside %s nor installed", latchCopy, path)
	}
	if err := copyFile(latches[i], latch); err != nil {
		return err
	}
	return os.Rename(candidate, next)
}
