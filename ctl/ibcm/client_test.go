// SPDX-License-Identifier: GPL-2.0

package ibcm

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/mdlayher/genetlink"
	"github.com/mdlayher/genetlink/genltest"
	"github.com/mdlayher/netlink"

	"ibcm/ctl/internal/uapi"
)

// echoModule answers each request with the request, if that is for its family's ID.
type echoModule struct {
	id   uint16 // 0 while it is unloaded
	last []byte
}

func (m *echoModule) open(t *testing.T) *Client {
	const controller = 0x10
	client, err := OpenWith(func() (*genetlink.Conn, error) {
		return genltest.Dial(func(request genetlink.Message, raw netlink.Message) ([]genetlink.Message, error) {
			if m.id == 0 || raw.Header.Type != controller && uint16(raw.Header.Type) != m.id {
				return nil, genltest.Error(int(syscall.ENOENT))
			}
			return genltest.ServeFamily(genetlink.Family{ID: m.id, Name: uapi.Family},
				func(genetlink.Message, netlink.Message) ([]genetlink.Message, error) {
					m.last = request.Data
					return []genetlink.Message{request}, nil
				})(request, raw)
		}), nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestAClientOutlivesAReload(t *testing.T) {
	module := &echoModule{id: 40}
	client := module.open(t)
	module.id = 0
	if _, err := client.Status(); !errors.Is(err, ErrNotLoaded) {
		t.Errorf("while unloaded: %v", err)
	}
	module.id = 41
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if _, err := client.Status(); err != nil {
				t.Errorf("after the reload: %v", err)
			}
		})
	}
	callers.Wait()
}

func TestAShortHoldDoesNotDisableSuppression(t *testing.T) {
	module := &echoModule{id: 40}
	for hold, want := range map[time.Duration]time.Duration{0: 0, 500 * time.Microsecond: time.Millisecond,
		time.Second: time.Second} {
		err := module.open(t).SetDedup(Dedup{Class: ClassSA, Hold: hold})
		if sent, _ := decode(module.last, (*Dedup).decode); err != nil || sent.Hold != want {
			t.Errorf("%s was sent as %s, %v", hold, sent.Hold, err)
		}
	}
}

func TestLongCallsHeedTheirContext(t *testing.T) {
	client := (&echoModule{id: 40}).open(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, stageErr := client.StageContext(ctx, Config{})
	_, _, configErr := client.ConfigContext(ctx)
	_, listensErr := client.ListensContext(ctx)
	for _, err := range []error{stageErr, configErr, listensErr} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	}
}

// roundTrip tries every value, those that only a newer module knows too.
func roundTrip[T ~uint8 | ~uint32](t *testing.T) {
	var got T
	for i := range 256 {
		text, _ := json.Marshal(T(i))
		if err := json.Unmarshal(text, &got); err != nil || got != T(i) {
			t.Errorf("%T %d: %s was read as %d, %v", got, i, text, got, err)
		}
	}
	for _, text := range []string{`"nonsense"`, `"4294967296"`} {
		if json.Unmarshal([]byte(text), &got) == nil {
			t.Errorf("%T took %s", got, text)
		}
	}
}

func TestEnumsAreReadBackFromTheirJSON(t *testing.T) {
	for _, test := range []func(*testing.T){
		roundTrip[Verdict], roundTrip[Link], roundTrip[Cause], roundTrip[Counter], roundTrip[SAType], roundTrip[Fault],
		roundTrip[Policy], roundTrip[Support], roundTrip[Feature], roundTrip[EventKind], roundTrip[Change],
		roundTrip[Class],
	} {
		test(t)
	}
}
