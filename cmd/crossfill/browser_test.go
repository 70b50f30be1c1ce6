package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

//go:embed testdata/inspect.html
var inspector []byte

// rendered is what the inspector finds.
type rendered struct {
	Charts, Tips, Clipped []string
	Text                  string
	Fetches               int
	Scrolls               bool
}

// render opens the page that a command writes, in a Chromium that can resolve no host.
func render(t *testing.T, args ...string) rendered {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		if os.Getenv("CI") != "" || os.Getenv("REQUIRE_CHROMIUM") != "" {
			t.Fatal(err)
		}
		t.Skip("no chromium on PATH")
	}
	dir := t.TempDir()
	if _, err := simulate(append(args, "--html", filepath.Join(dir, "report.html"))...); err != nil {
		t.Fatal(err)
	}
	start := filepath.Join(dir, "inspect.html")
	if err := os.WriteFile(start, inspector, 0o600); err != nil {
		t.Fatal(err)
	}
	flags := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--allow-file-access-from-files", "--user-data-dir=" + filepath.Join(dir, "profile"), "--dump-dom",
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox") // without it Chromium does not start as root
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, chromium, append(flags, "file://"+start)...).Output()
	findings := regexp.MustCompile(`<pre id="findings">([^<]+)`).FindSubmatch(dom)
	if err != nil || findings == nil {
		t.Fatalf("chromium: %v\n%s", err, dom)
	}
	var page rendered
	text, _ := url.PathUnescape(string(findings[1]))
	if err := json.Unmarshal([]byte(text), &page); err != nil {
		t.Fatal(err)
	}
	if page.Fetches > 0 || len(page.Clipped) > 0 || page.Scrolls {
		t.Errorf("%d things to fetch, scrolls sideways: %v, cut off: %q", page.Fetches, page.Scrolls, page.Clipped)
	}
	return page
}

func TestReportOfATraceInChromium(t *testing.T) {
	const name = `</title><img src=x>&amp;`
	page := render(t, scenarioArgs(t, "name,count,vcpus,ram_mb\n"+name+",3,10,10\n",
		"name,count,vcpus,ram_mb,arrive_s,leave_s\na,6,3,2,0,50\nb,1,1,1,100,\n", "compare")...)
	for _, want := range []string{"Hosts in use: fewer is better", "Hosts in use over time", "nova: 3 of 3 hosts in use", "crossfill: 2 of 3 hosts in use"} {
		if !slices.Contains(page.Charts, want) {
			t.Errorf("no chart %q in %q", want, page.Charts)
		}
	}
	if want := name + "-1, vCPU 90%, RAM 60%"; !slices.Contains(page.Tips, want) {
		t.Errorf("no tile %q in %q", want, page.Tips)
	}
	if !strings.Contains(page.Text, "33.3% fewer hosts") {
		t.Errorf("no saving in\n%s", page.Text)
	}
}

func TestReportOverSeedsInChromium(t *testing.T) {
	if page := render(t, "compare", "--seeds", "2"); len(page.Charts) != 7 || !strings.Contains(page.Text, "means over 2 seeds") {
		t.Errorf("charts %q in\n%s", page.Charts, page.Text)
	}
}
