package amqp

import (
	"context"
	"errors"
	"net"
	"testing"
	"time"

	rabbit "github.com/rabbitmq/amqp091-go"
	"github.com/sirupsen/logrus/hooks/test"
)

// silentBus is a bus whose broker takes a connection and never answers.
func silentBus(t *testing.T) *Bus {
	t.Helper()
	broker, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = broker.Close() })
	log, _ := test.NewNullLogger()
	b, err := Open(Config{Brokers: []Broker{{Address: broker.Addr().String()}}}, log)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.Close() })
	return b
}

func TestAClosedBusIsAnError(t *testing.T) {
	b, ctx, m := silentBus(t), t.Context(), Message{Topic: "t", Method: "m"}
	_ = b.Close()
	for name, use := range map[string]func() error{
		"Serve":         func() error { return b.Serve(ctx, Service{Topic: "t", Host: "h"}) },
		"Overhear":      func() error { return b.Overhear(ctx, "t", func() {}, func(*Request) {}) },
		"AnswerSurveys": func() error { return b.AnswerSurveys(ctx, "t", nil, func() {}) },
		"Survey":        func() error { _, err := b.Survey(ctx, m); return err },
		"Call":          func() error { return b.Call(ctx, m, nil) },
		"Cast":          func() error { return b.Cast(ctx, m) },
		"Notify":        func() error { return b.Notify(ctx, Notification{Topic: "t"}) },
		"Lock":          func() error { _, err := b.Lock(ctx, "l"); return err },
	} {
		if err := use(); !errors.Is(err, errClosed) {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

func TestOnlyARefusalThatLastsIsFinal(t *testing.T) {
	for reason, want := range map[string]bool{
		"inequivalent arg 'x-queue-type' for queue 'scheduler' in vhost '/'":                             true,
		"stream queue 'scheduler_fanout' in vhost '/' does not have a running replica on the local node": false,
	} {
		if isFinal(&rabbit.Error{Code: rabbit.PreconditionFailed, Server: true, Reason: reason}) != want {
			t.Errorf("%s: want final = %v", reason, want)
		}
	}
}

func TestASurveyThatWasNeverSentIsAnError(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := silentBus(t).Survey(ctx, Message{Topic: "t", Method: "m"}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
