// Package prom is the client of the site's Prometheus. None of its errors holds the password.
package prom

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

// Patience is how long a quick query may take.
const Patience = 30 * time.Second

// Client is safe for concurrent use.
type Client struct {
	base *url.URL
	http *http.Client
	api  v1.API
}

// New connects to nothing. Its error follows the option's name.
func New(address string) (*Client, error) {
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("must be a URL such as http://prometheus.example:9090")
	}
	// A password with a / in it would pass for a port and a path, which errors show.
	if strings.Contains(base.EscapedPath()+base.RawQuery+base.EscapedFragment(), "@") {
		return nil, errors.New("has an @ after the host: in a password, write / as %2F, ? as %3F and # as %23")
	}
	c := &Client{base: base, http: &http.Client{Transport: api.DefaultRoundTripper}}
	library, err := api.NewClient(api.Config{Address: address, Client: c.http})
	c.api = v1.NewAPI(library)
	return c, c.plain(err)
}

// Query gives the series at one time. With the zero time, Prometheus goes by its own clock.
func (c *Client) Query(ctx context.Context, query string, at time.Time) (model.Vector, error) {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	result, _, _, err := c.api.Query(ctx, query, at)
	if err != nil {
		return nil, c.plain(err)
	}
	series, isVector := result.(model.Vector)
	if !isVector {
		return nil, fmt.Errorf("the query gives a %s, and must give series with labels", result.Type())
	}
	return series, nil
}

// Series lists those of some metrics that there were between two times. Prometheus reads no sample for it.
func (c *Client) Series(ctx context.Context, metrics []string, from, to time.Time) ([]model.LabelSet, error) {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	series, _, _, err := c.api.Series(ctx, metrics, from, to)
	return series, c.plain(err)
}

// plain leaves out the URL, whose user may be a token, and the password, which a proxy may quote.
func (c *Client) plain(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	text := err.Error()
	if errors.Is(err, context.DeadlineExceeded) {
		text = "no answer in time"
	}
	if password, _ := c.base.User.Password(); password != "" {
		_, escaped, _ := strings.Cut(c.base.User.String(), ":")
		text = strings.NewReplacer(escaped, "***", password, "***").Replace(text)
	}
	return fmt.Errorf("asking Prometheus at %s: %.300s", c.base.Host, text)
}
