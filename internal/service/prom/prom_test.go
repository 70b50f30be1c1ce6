package prom

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/prometheus/common/model"
)

var threeSteps = Steps{Last: time.Unix(900, 0), Every: 5 * time.Minute, Count: 3}

const answer = `{"status":"success","data":{"resultType":"matrix","result":[
	{"metric":{"uuid":"a\"b"},"values":[[300,"0.5"],[900,"+Inf"],[1200,"7"]]},
	{"metric":{},"values":[[299.5,"NaN"],[480,"1e-09"]]}]},"warnings":["partial"]}`

func TestARangeIsReadWholeOrNotAtAll(t *testing.T) {
	var got []string
	err := readRange(iotest.OneByteReader(strings.NewReader(answer)), threeSteps, func(l model.LabelSet, v []float32) {
		got = append(got, fmt.Sprint(l["uuid"], " ", v))
	})
	if want := `a"b [0.5 NaN +Inf]| [NaN 1e-09 NaN]`; err != nil || strings.Join(got, "|") != want {
		t.Errorf("got %q and %v", got, err)
	}
	for end := range len(answer) {
		if readRange(strings.NewReader(answer[:end]), threeSteps, func(model.LabelSet, []float32) {}) == nil {
			t.Errorf("took %s", answer[:end])
		}
	}
}

func FuzzRange(f *testing.F) {
	f.Add(answer)
	f.Add(`{"status":"error","error":"parse error"}`)
	f.Add(`<html>`)
	f.Fuzz(func(t *testing.T, text string) {
		_ = readRange(strings.NewReader(text), threeSteps, func(_ model.LabelSet, values []float32) {
			if len(values) != threeSteps.Count {
				t.Errorf("got %v", values)
			}
		})
	})
}

func TestNoErrorHasThePassword(t *testing.T) {
	quoting := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"status":"error","errorType":"bad_data","error":"refused %s"}`, password)
	}))
	defer quoting.Close()
	dropping := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		panic(http.ErrAbortHandler)
	}))
	defer dropping.Close()
	for address, want := range map[string]string{
		strings.Replace(quoting.URL, "//", "//user:hunter%2F2@", 1): "refused ***",
		strings.Replace(dropping.URL, "//", "//user:hunter2@", 1):   "EOF",
		strings.Replace(dropping.URL, "//", "//hunter2@", 1):        "EOF",
	} {
		c, err := New(address)
		if err != nil {
			t.Fatal(err)
		}
		_, queryErr := c.Query(t.Context(), "up", time.Time{})
		_, seriesErr := c.Series(t.Context(), []string{"up"}, time.Time{}, time.Time{})
		for _, err := range []error{queryErr, seriesErr, c.Range(t.Context(), "up", threeSteps, nil)} {
			if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "hunter") {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	}
	for _, address := range []string{"http://user:12/hunter2@host", "http://user:hunter/2@host", "user:hunter2@host"} {
		if _, err := New(address); err == nil || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}
