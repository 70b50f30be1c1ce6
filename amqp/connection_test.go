package amqp

import (
	"errors"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"
)

func TestASocketTakesNothingAfterAFreeze(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		go func() { _, _ = io.Copy(io.Discard, theirs) }()
		s := &socket{Conn: ours, maxSilence: 7 * time.Second}
		defer s.Close()
		for range 3 {
			time.Sleep(6 * time.Second)
			if _, err := s.Write([]byte("heartbeat")); err != nil {
				t.Fatal(err)
			}
		}
		time.Sleep(8 * time.Second)
		if _, err := s.Write([]byte("ack")); !errors.Is(err, errSilent) {
			t.Errorf("after the freeze, Write gave %v", err)
		}
	})
}
