//go:build lab

package deployed

import (
	"fmt"
	"strings"
	"testing"

	logtest "github.com/sirupsen/logrus/hooks/test"

	"nova-crossfill/amqp"
	"nova-crossfill/e2e/cloud"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestBrokerCertificates(t *testing.T) {
	dir := cloud.Attach(t).State + "/tls/"
	ca, cert, key := dir+"ca.pem", dir+"guest.pem", dir+"guest.key"
	for _, try := range []struct {
		host, login string
		tls         amqp.TLS
		failure     string
	}{
		{"localhost", "EXTERNAL", amqp.TLS{CAFile: ca, CertFile: cert, KeyFile: key}, ""},
		{"127.0.0.1", "PLAIN", amqp.TLS{CAFile: ca, CertFile: cert, KeyFile: key, SkipHostname: true}, ""},
		{"127.0.0.1", "", amqp.TLS{CertFile: cert, KeyFile: key, SkipVerify: true}, ""},
		{"127.0.0.1", "", amqp.TLS{CAFile: ca, CertFile: cert, KeyFile: key}, "IP SANs"},
		{"localhost", "", amqp.TLS{CertFile: cert, KeyFile: key, SkipHostname: true}, "unknown authority"},
		{"localhost", "", amqp.TLS{CAFile: ca}, "localhost:15671"},
	} {
		log, _ := logtest.NewNullLogger()
		broker := amqp.Broker{Address: try.host + ":15671", User: "guest", Password: "guest"}
		bus, err := amqp.Open(amqp.Config{Brokers: []amqp.Broker{broker}, LoginMethod: try.login, TLS: &try.tls}, log)
		must(t, err)
		if err := bus.Check(t.Context()); (err != nil) != (try.failure != "") || !strings.Contains(fmt.Sprint(err), try.failure) {
			t.Errorf("%+v gives %v", try, err)
		}
		bus.Close()
	}
}
