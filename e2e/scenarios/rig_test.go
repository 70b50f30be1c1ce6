//go:build lab

package scenarios

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"
	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"golang.org/x/sync/errgroup"

	"nova-crossfill/e2e/cloud"
)

// rig is the lab with its three real computes out of the way, so that only hosts made as rows take servers.
type rig struct {
	*cloud.Lab
	*testing.T
	caller *cloud.Caller
}

func newRig(t *testing.T, rows cloud.Rows) *rig {
	c := cloud.Attach(t)
	c.AddRows(rows)
	c.Disable(cloud.Hosts...)
	c.AwaitDisabledTrait(cloud.Hosts...)
	return &rig{c, t, c.NewCaller()}
}

// process is a crossfill that serves its metrics.
type process struct {
	*cloud.Scheduler
	t       *testing.T
	address string
}

func (r *rig) start(conf string, args ...string) process {
	address := cloud.FreeAddress(r.T)
	conf = cloud.RowsAreUp + "[crossfill]\nmetrics_address = " + address + "\n" + conf
	return process{r.StartCrossfill(conf, args...), r.T, address}
}

// addRow puts a host that was made as rows in an aggregate, behind nova's back.
func (r *rig) addRow(aggregate, n int) {
	r.Exec("insert into nova_api.aggregate_hosts (aggregate_id, host) values (?, ?)", aggregate, cloud.RowName(n))
}

func (r *rig) startMany(n int, conf string) (all []process) {
	for range n {
		all = append(all, r.start(conf))
	}
	return all
}

func (p process) get(path string) (int, string) {
	response, err := http.Get("http://" + p.address + path)
	cloud.Must(p.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	cloud.Must(p.t, err)
	return response.StatusCode, string(body)
}

func (p process) metric(series string) float64 {
	p.t.Helper()
	_, text := p.get("/metrics")
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (\S+)$`).FindStringSubmatch(text)
	require.NotNil(p.t, match, "there is no metric %s", series)
	value, err := strconv.ParseFloat(match[1], 64)
	cloud.Must(p.t, err)
	return value
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		assert.Contains(t, text, part)
	}
}

// place fails the test unless the request succeeds.
func (r *rig) place(request cloud.Request) []cloud.Answer {
	r.Helper()
	answers, err := r.caller.Select(request)
	cloud.Must(r.T, err)
	return answers
}

func (r *rig) wantHost(request cloud.Request, n int) {
	r.Helper()
	cloud.Want(r.T, "the host", r.place(request)[0].Node, cloud.RowName(n))
}

func (r *rig) wantFailure(request cloud.Request, parts ...string) {
	r.Helper()
	answers, err := r.caller.Select(request)
	require.Error(r, err, "got %v", answers)
	holds(r.T, err.Error(), parts...)
}

// atOnce sends the requests together, and fails the test if any is refused.
func (r *rig) atOnce(requests []cloud.Request) []cloud.Answer {
	r.Helper()
	return r.byCallers(len(requests), requests)
}

// byCallers is atOnce with so many requests under way at a time.
func (r *rig) byCallers(callers int, requests []cloud.Request) []cloud.Answer {
	r.Helper()
	answers, err := r.tryByCallers(callers, requests)
	cloud.Must(r.T, err)
	return answers
}

// tryByCallers returns each request's first answer, which is empty if it failed, and the first error.
func (r *rig) tryByCallers(callers int, requests []cloud.Request) ([]cloud.Answer, error) {
	answers := make([]cloud.Answer, len(requests))
	var group errgroup.Group
	group.SetLimit(callers)
	for i, request := range requests {
		group.Go(func() error {
			got, err := r.caller.Select(request)
			if err == nil {
				answers[i] = got[0]
			}
			return err
		})
	}
	return answers, group.Wait()
}

func perNode(answers []cloud.Answer) map[string]int {
	return lo.CountValuesBy(answers, func(a cloud.Answer) string { return a.Node })
}

func nodesOf(answers []cloud.Answer) map[string]string {
	return lo.SliceToMap(answers, func(a cloud.Answer) (string, string) { return a.Instance, a.Node })
}

// link is a toxiproxy between crossfill and one of the lab's services.
type link struct {
	*toxiproxy.Proxy
	t *testing.T
}

const (
	brokerPort    = 15673
	databasePort  = 13306
	keystonePort  = 15000
	placementPort = 18778
)

func newLink(t *testing.T, port int) link {
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	l := link{toxiproxy.NewProxy(server, "link", cloud.FreeAddress(t), fmt.Sprint("127.0.0.1:", port)), t}
	cloud.Must(t, l.Start())
	t.Cleanup(l.Stop)
	return l
}

// harm adds a toxic to the service's answers.
func (l link) harm(kind, attributes string) {
	toxic := `{"stream": "downstream", "type": "` + kind + `", "attributes": {` + attributes + `}}`
	_, err := l.Toxics.AddToxicJson(strings.NewReader(toxic))
	assert.NoError(l.t, err)
}

func (l link) slow(ms int) { l.harm("latency", fmt.Sprint(`"latency": `, ms)) }
func (l link) hang()       { l.harm("timeout", `"timeout": 0`) }
func (l link) cutOff()     { l.harm("limit_data", `"bytes": 10`) }

// heal also drops the connections that are open.
func (l link) heal() {
	l.Stop()
	// ResetToxics can wait for ever on a connection that is closing.
	l.Toxics = toxiproxy.NewToxicCollection(l.Proxy)
	assert.NoError(l.t, l.Start())
}

func (l link) asPlacement() string {
	return "[placement]\nendpoint_override = http://" + l.Listen + "\n"
}

func asBrokers(links ...link) string {
	brokers := lo.Map(links, func(l link, _ int) string { return "guest:guest@" + l.Listen })
	return "[DEFAULT]\ntransport_url = rabbit://" + strings.Join(brokers, ",") + "/\n"
}

// asCell makes a cell's URL a template, so that only a service with this config goes through the link.
func (l link) asCell(c *cloud.Lab, cell string) string {
	c.TemplateCell(cell)
	return "[database]\nconnection = mysql+pymysql://lab:lab@" + l.Listen + "/nova_cell1\n"
}

// result is how a command ended.
type result struct {
	stdout, stderr string
	code           int
}

// run runs an operator's command on the lab's nova.conf and conf.
func run(t *testing.T, c *cloud.Lab, conf string, args ...string) result {
	t.Helper()
	extra := c.TempFile("extra.conf", conf)
	return runPlain(t, c, append(args, "--config-file", c.NovaConf, "--config-file", extra)...)
}

func runPlain(t *testing.T, c *cloud.Lab, args ...string) result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.Command(cloud.Binary(t), args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.Env = append(os.Environ(), "OS_CLOUD=lab",
		"OS_CLIENT_CONFIG_FILE="+filepath.Join(c.State, "clouds.yaml"), "GORACE=atexit_sleep_ms=0")
	err := cmd.Run()
	require.NotNil(t, cmd.ProcessState, "%v", err)
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}
