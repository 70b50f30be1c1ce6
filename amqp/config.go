package amqp

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	rabbit "github.com/rabbitmq/amqp091-go"
)

// Config says where the brokers are and how the cloud declares its queues. The
// names in comments are oslo.messaging's options.
type Config struct {
	Brokers     []Broker
	VirtualHost string        // "/" if empty
	Exchange    string        // control_exchange; "openstack" if empty
	TLS         *TLS          // nil for plain TCP
	LoginMethod string        // AMQPLAIN (if empty), PLAIN or EXTERNAL
	Heartbeat   time.Duration // heartbeat_timeout_threshold, for sending; the broker's choice if 0
	Prefetch    int           // rabbit_qos_prefetch_count; 32 if 0

	Durable          bool          // amqp_durable_queues
	AutoDelete       bool          // amqp_auto_delete
	Mirrored         bool          // rabbit_ha_queues
	Quorum           bool          // rabbit_quorum_queue
	TransientQuorum  bool          // rabbit_transient_quorum_queue
	StreamFanout     bool          // rabbit_stream_fanout
	TransientTTL     time.Duration // rabbit_transient_queues_ttl; no expiry if 0
	CancelOnFailover bool          // enable_cancel_on_failover

	QuorumDeliveryLimit int // rabbit_quorum_delivery_limit
	QuorumMemoryLength  int // rabbit_quorum_max_memory_length
	QuorumMemoryBytes   int // rabbit_quorum_max_memory_bytes

	// ReplyRetry is how long a reply is tried again while the broker or the
	// caller's queue is away: kombu_missing_consumer_retry_timeout; 60 s if 0.
	ReplyRetry time.Duration
}

// A Broker is one node of the cluster.
type Broker struct {
	Address  string // host:port
	User     string
	Password Secret
}

// TLS names the files that secure a connection. They are read again for each
// one, so a renewed certificate needs no restart.
type TLS struct {
	CAFile       string // the system's authorities if empty
	CertFile     string
	KeyFile      string // CertFile if empty
	SkipHostname bool   // check the chain alone
	SkipVerify   bool   // check nothing
}

// A Secret is text that prints and marshals as "***". Convert it to a string to
// use it.
type Secret string

// Format hides the secret from every fmt verb.
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, "***") }

// MarshalText hides the secret from encoders.
func (Secret) MarshalText() ([]byte, error) { return []byte("***"), nil }

func (c Config) withDefaults() Config {
	c.VirtualHost = cmp.Or(c.VirtualHost, "/")
	c.Exchange = cmp.Or(c.Exchange, "openstack")
	c.LoginMethod = cmp.Or(c.LoginMethod, "AMQPLAIN")
	c.Prefetch = cmp.Or(c.Prefetch, 32)
	c.ReplyRetry = cmp.Or(c.ReplyRetry, time.Minute)
	return c
}

func (c Config) validate() error {
	switch {
	case len(c.Brokers) == 0:
		return errors.New("no broker is configured")
	case c.login(Broker{}) == nil:
		return fmt.Errorf("login method %q is not supported; use AMQPLAIN, PLAIN or EXTERNAL", c.LoginMethod)
	case c.Mirrored && (c.Quorum || c.TransientQuorum):
		return errors.New("queues cannot be both mirrored and quorum queues")
	case c.Prefetch < 0 || c.Prefetch > 65535:
		return errors.New("the prefetch count must be from 0 to 65535")
	case c.TLS != nil:
		_, err := c.TLS.load(c.Brokers[0].Address)
		return err
	}
	return nil
}

func (c Config) login(b Broker) rabbit.Authentication {
	switch c.LoginMethod {
	case "AMQPLAIN":
		return &rabbit.AMQPlainAuth{Username: b.User, Password: string(b.Password)}
	case "PLAIN":
		return &rabbit.PlainAuth{Username: b.User, Password: string(b.Password)}
	case "EXTERNAL":
		return &rabbit.ExternalAuth{}
	}
	return nil
}

func (t *TLS) load(address string) (*tls.Config, error) {
	host, _, _ := net.SplitHostPort(address)
	config := &tls.Config{ServerName: host, InsecureSkipVerify: t.SkipVerify || t.SkipHostname}
	if t.CAFile != "" {
		pem, err := os.ReadFile(t.CAFile)
		if err != nil {
			return nil, fmt.Errorf("the broker's CA file: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("the broker's CA file %s holds no PEM certificate", t.CAFile)
		}
	}
	if t.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(t.CertFile, cmp.Or(t.KeyFile, t.CertFile))
		if err != nil {
			return nil, fmt.Errorf("the client certificate %s: %w", t.CertFile, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if t.SkipHostname && !t.SkipVerify {
		config.VerifyConnection = func(state tls.ConnectionState) error {
			options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
			for _, cert := range state.PeerCertificates[1:] {
				options.Intermediates.AddCert(cert)
			}
			_, err := state.PeerCertificates[0].Verify(options)
			return err
		}
	}
	return config, nil
}
