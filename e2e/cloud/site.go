package cloud

import (
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
)

// WithFilters is the config that adds filters to nova's default ones, under either scheduler. A bare name is in e2e/driver/lab_site.py.
func (c *Cloud) WithFilters(classes ...string) string {
	text := c.WithPython() + "[filter_scheduler]\navailable_filters = nova.scheduler.filters.all_filters\n"
	enabled := "enabled_filters = ComputeFilter,ComputeCapabilitiesFilter,ImagePropertiesFilter,ServerGroupAntiAffinityFilter,ServerGroupAffinityFilter"
	for _, class := range classes {
		if !strings.Contains(class, ".") {
			class = "lab_site." + class
		}
		text += "available_filters = " + class + "\n"
		enabled += "," + class[strings.LastIndex(class, ".")+1:]
	}
	return text + enabled + "\n"
}

// WithDigitWeigher is the config that adds the weigher of lab_site.py.
func (c *Cloud) WithDigitWeigher(multiplier float64) string {
	return c.WithPython() + fmt.Sprintf("[lab_site]\ndigit_weight_multiplier = %v\n", multiplier) +
		"[filter_scheduler]\nweight_classes = nova.scheduler.weights.all_weighers,lab_site.DigitWeigher\n"
}

// WithPython is the config that gives crossfill the lab's nova, and the modules that the stock scheduler can import.
func (c *Cloud) WithPython() string {
	return fmt.Sprintf("[crossfill]\npython = env PYTHONPATH=%q %q python\n", filepath.Join(c.State, "driver"), filepath.Join(Repository(), "e2e", "lab"))
}

// Prometheus is a real server.
type Prometheus struct {
	URL string
	*exec.Cmd
}

// StartPrometheus runs one until the test ends. Each second it scrapes what the function returns, labels included.
func (c *Cloud) StartPrometheus(metrics func() string) Prometheus {
	c.t.Helper()
	exporter, err := net.Listen("tcp", "127.0.0.1:0")
	c.must(err)
	c.t.Cleanup(func() { exporter.Close() })
	go http.Serve(exporter, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { //nolint:errcheck // It ends with the listener.
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		fmt.Fprint(w, metrics())
	}))
	config := c.writeFile("prometheus.yml", fmt.Sprintf(
		"scrape_configs: [{job_name: hosts, scrape_interval: 1s, honor_labels: true, static_configs: [{targets: [%q]}]}]", exporter.Addr()))

	program, err := exec.LookPath("prometheus")
	if err != nil {
		program = filepath.Join(Repository(), "bin", "tools-debian", "usr", "bin", "prometheus")
	}
	address := FreeAddress(c.t)
	p := Prometheus{"http://" + address, exec.Command(program, "--config.file", config, "--storage.tsdb.path", c.t.TempDir(), "--web.listen-address", address)}
	dieWithParent(p.Cmd)
	if err := p.Start(); err != nil {
		c.t.Fatalf("%v; `make prometheus` fetches it", err)
	}
	c.t.Cleanup(func() {
		_ = p.Process.Kill()
		_ = p.Wait()
	})
	return p
}

// ExampleRules returns the text of examples/rules.yaml, with its signal read every second.
func (c *Cloud) ExampleRules() string {
	return strings.Replace(c.readFile(filepath.Join(Repository(), "examples", "rules.yaml")), "every: 30s\n    max_age: 2m", "every: 1s\n    max_age: 4s", 1)
}

// WithRules writes a file of rules, and returns its path and the config that names it.
func (c *Cloud) WithRules(text string, p Prometheus) (path, conf string) {
	path = c.writeFile("rules.yaml", text)
	return path, "[crossfill]\nrules_file = " + path + "\nprometheus_url = " + p.URL + "\n"
}
