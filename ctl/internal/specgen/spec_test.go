// SPDX-License-Identifier: GPL-2.0

package main

import (
	"os"
	"path/filepath"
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
