// SPDX-License-Identifier: GPL-2.0

package bans

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"ibcm/ctl/ibcm"
)

func TestFormat1(t *testing.T) {
	bans, err := readFile("testdata/format1")
	if got := fmt.Sprint(bans); err != nil || got != "[{192.0.2.8/30 0001-01-01 00:00:00 +0000 UTC} {lid:7-9 2999-01-02 03:04:05.678 +0000 UTC}]" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestRunsAtOnceLoseNoBan(t *testing.T) {
	dir := t.TempDir() + "/new"
	var runs sync.WaitGroup
	for lid := range ibcm.LID(20) {
		runs.Go(func() {
			store, err := lock(dir)
			if err == nil {
				defer store.unlock()
				err = store.update(nil, []savedBan{{ibcm.Source{FirstLID: 1 + lid/2, LastLID: 1 + lid/2}, time.Now().Add(time.Hour)}})
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	files, _ := os.ReadDir(dir)
	if bans, err := readFile(dir); len(bans) != 10 || len(files) != 1 {
		t.Errorf("got %v, %v in %v", bans, err, files)
	}
}

func TestAFaultyFileIsNamedAndKept(t *testing.T) {
	for text, want := range map[string]string{
		"version = 2\nnew = 1":        "out of date",
		"[[ban]]\nhost = 'node1'":     "bans.toml:2:",
		"[[ban]]\nhosts = '10.0.0.1'": "bans.toml",
		"[[ban]]":                     "no host",
	} {
		dir := t.TempDir()
		os.WriteFile(filePath(dir), []byte(text), 0o600)
		store, _ := lock(dir)
		err := store.update(nil, nil)
		store.unlock()
		if after, _ := os.ReadFile(filePath(dir)); err == nil || !strings.Contains(err.Error(), want) || string(after) != text {
			t.Errorf("%q: got %v, and the file is %q", text, err, after)
		}
	}
}
