package prom

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	jsoniter "github.com/json-iterator/go"
	"github.com/prometheus/common/model"
)

// rangePatience is Prometheus's own default limit.
const rangePatience = 2 * time.Minute

// Steps are evenly spaced times, in whole seconds.
type Steps struct {
	Last  time.Time
	Every time.Duration
	Count int
}

// At returns the time of a step, counted from 0.
func (s Steps) At(step int) time.Time { return s.Last.Add(time.Duration(step+1-s.Count) * s.Every) }

// Visit takes one series, with NaN for each step that it lacks. It must not keep the values.
type Visit func(labels model.LabelSet, values []float32)

// Range visits each series as it arrives. The library would hold the whole answer several times over, and takes
// too long for the history of a large cloud.
func (c *Client) Range(ctx context.Context, query string, steps Steps, visit Visit) error {
	ctx, cancel := context.WithTimeout(ctx, rangePatience)
	defer cancel()
	form := url.Values{
		"query": {query},
		"start": {fmt.Sprint(steps.At(0).Unix())},
		"end":   {fmt.Sprint(steps.Last.Unix())},
		"step":  {fmt.Sprint(steps.Every.Seconds())},
	}
	address := c.base.JoinPath("api/v1/query_range")
	address.RawQuery = strings.TrimPrefix(address.RawQuery+"&"+form.Encode(), "&")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return c.plain(err)
	}
	// Packing the answer costs Prometheus more than the query does.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := c.http.Do(request)
	if err != nil {
		return c.plain(err)
	}
	defer response.Body.Close()
	err = readRange(response.Body, steps, visit)
	if response.StatusCode != http.StatusOK && !errors.Is(err, errRefused) {
		err = errors.New(response.Status)
	}
	return c.plain(err)
}

var errRefused = errors.New("the query failed")

func readRange(body io.Reader, steps Steps, visit Visit) error {
	in := jsoniter.Parse(jsoniter.ConfigDefault, body, 64<<10)
	var status, refusal string
	whole := in.ReadObjectCB(func(in *jsoniter.Iterator, field string) bool {
		switch field {
		case "status":
			status = in.ReadString()
		case "error":
			refusal = in.ReadString()
		case "data":
			return readData(in, steps, visit)
		default:
			in.Skip()
		}
		return in.Error == nil
	})
	switch {
	case refusal != "":
		return fmt.Errorf("%w: %s", errRefused, refusal)
	case !whole || status != "success":
		return errors.New("the answer is cut short, or is not that of a query")
	}
	return nil
}

func readData(in *jsoniter.Iterator, steps Steps, visit Visit) bool {
	values := make([]float32, steps.Count)
	return in.ReadObjectCB(func(in *jsoniter.Iterator, field string) bool {
		if field != "result" {
			in.Skip()
			return in.Error == nil
		}
		return in.ReadArrayCB(func(in *jsoniter.Iterator) bool {
			labels := readSeries(in, steps, values)
			if in.Error == nil {
				visit(labels, values)
			}
			return in.Error == nil
		})
	})
}

func readSeries(in *jsoniter.Iterator, steps Steps, values []float32) model.LabelSet {
	for i := range values {
		values[i] = float32(math.NaN())
	}
	labels := model.LabelSet{}
	in.ReadObjectCB(func(in *jsoniter.Iterator, field string) bool {
		switch field {
		case "metric":
			in.ReadMapCB(func(in *jsoniter.Iterator, name string) bool {
				labels[model.LabelName(name)] = model.LabelValue(in.ReadString())
				return in.Error == nil
			})
		case "values":
			readPoints(in, steps, values)
		default:
			in.Skip()
		}
		return in.Error == nil
	})
	return labels
}

// readPoints reads such as [[1700000000,"0.5"]]. A cache before Prometheus may round the times down to its own steps.
func readPoints(in *jsoniter.Iterator, steps Steps, values []float32) {
	first := float64(steps.At(0).Unix())
	every := steps.Every.Seconds()
	for in.Error == nil && in.ReadArray() {
		in.ReadArray()
		step := math.Ceil((in.ReadFloat64() - first) / every)
		in.ReadArray()
		value, err := strconv.ParseFloat(string(in.ReadStringAsSlice()), 32)
		in.ReadArray()
		if err == nil && step >= 0 && step < float64(len(values)) {
			values[int(step)] = float32(value)
		}
	}
}
