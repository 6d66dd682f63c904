// SPDX-License-Identifier: GPL-2.0

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const top = "../../.."

func files(t *testing.T) map[string]string {
	s, err := load(top)
	if err != nil {
		t.Fatal(err)
	}
	return s.files()
}

func TestHeaderPoliciesAndConstantsFollowTheSpec(t *testing.T) {
	for path, want := range files(t) {
		if got, _ := os.ReadFile(filepath.Join(top, path)); string(got) != want {
			t.Errorf(`%s differs from the spec; run "make generate"`, path)
		}
	}
}

// Add to testdata/released.txt at each release; never change a line of it.
func TestReleasedNumbersStay(t *testing.T) {
	released, err := os.ReadFile("testdata/released.txt")
	if err != nil {
		t.Fatal(err)
	}
	header := files(t)["kmod/include/uapi/rdma/ibcm_netlink.h"]
	for line := range strings.Lines(string(released)) {
		if !strings.Contains(header, "\t"+line) {
			t.Errorf("no longer true: %s", line)
		}
	}
}
