// Package cloud drives the running lab (see docs/lab.md) for tests, benchmarks and the demo.
// Its methods fail the test rather than return errors.
package cloud

import (
	"context"
	"database/sql"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	_ "github.com/go-sql-driver/mysql" // the driver for DB
	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/stretchr/testify/require"

	"nova-crossfill/internal/openstack/nova/conf"
)

// The lab's addresses.
const (
	AuthURL   = "http://127.0.0.1:15000/v3"
	BrokerURL = "amqp://guest:guest@" + brokerAddress + "/"

	brokerAddress = "127.0.0.1:15673"
	dsn           = "lab:lab@tcp(127.0.0.1:13306)/nova_api?parseTime=true"
)

// Hosts are the computes that the lab always has. The first two are in cell1, the third in cell2.
var Hosts = []string{"compute1", "compute2", "compute3"}

// patience bounds every wait. It is long because a busy machine is not a failure.
const patience = 3 * time.Minute

// T is the part of testing.TB that the package uses.
type T interface {
	Helper()
	Name() string
	Cleanup(func())
	TempDir() string
	Failed() bool
	FailNow()
	Logf(format string, args ...any)
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Lab is the lab, as its admin sees it.
type Lab struct {
	*Project
	Identity, Placement *gophercloud.ServiceClient
	// DB reaches every database: name tables as in nova_cell1.instances or placement.allocations.
	DB *sql.DB

	Suite    string // trixie or bookworm
	Root     string // the chroot
	State    string // the folder that the services see as /srv/lab
	Logs     string
	NovaConf string
	Brokers  []string // the address of each RabbitMQ node
}

var ctx = context.Background()

// Attach takes the running lab for one test, and empties it before and after. No scheduler is running.
// Other tests, in any process, wait their turn.
func Attach(t T) *Lab {
	t.Helper()
	c := &Lab{Project: &Project{t: t}}
	paths := map[string]string{}
	for line := range strings.Lines(c.Control("paths")) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		paths[key] = value
	}
	c.Suite, c.Root = paths["suite"], paths["root"]
	c.State, c.Logs = paths["state"], paths["logs"]
	c.NovaConf = filepath.Join(c.State, "nova.conf")
	c.Brokers = strings.Split(paths["brokers"], ",")
	c.lock()

	var err error
	c.DB, err = sql.Open("mysql", dsn)
	c.must(err)
	t.Cleanup(func() { c.DB.Close() })

	c.revive()
	c.Project = c.logIn("admin")
	c.Identity, c.Placement = c.client(openstack.NewIdentityV3), c.client(openstack.NewPlacementV1)
	c.Placement.Microversion = "1.36"
	c.empty()
	t.Cleanup(c.Reset)
	return c
}

var holder atomic.Pointer[string]

func (c *Lab) lock() {
	c.t.Helper()
	name := c.t.Name()
	if held := holder.Load(); held != nil && strings.HasPrefix(name+"/", *held+"/") {
		c.t.Fatalf("%s has already attached to the lab: pass its Lab on, with For in a subtest", *held)
	}
	file, err := os.Open(filepath.Join(c.Logs, "suite"))
	c.must(err)
	c.must(syscall.Flock(int(file.Fd()), syscall.LOCK_EX))
	holder.Store(&name)
	c.t.Cleanup(func() {
		holder.Store(nil)
		file.Close()
	})
}

// For returns the same cloud, reporting to a subtest.
func (c *Lab) For(t T) *Lab {
	sub, project := *c, *c.Project
	project.t, sub.Project = t, &project
	return &sub
}

// Repository is the root of the source tree.
func Repository() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// LabCommand prepares a run of e2e/lab.
func LabCommand(args ...string) *exec.Cmd {
	return exec.Command(filepath.Join(Repository(), "e2e", "lab"), args...)
}

// Control runs e2e/lab and returns its output.
func (c *Lab) Control(args ...string) string {
	c.t.Helper()
	var stderr strings.Builder
	cmd := LabCommand(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(c.t, err, "e2e/lab %s\n%s", strings.Join(args, " "), &stderr)
	return string(out)
}

// Stop kills a service: "placement", "rabbitmq", "mariadb", "keystone", a compute, or any other in `e2e/lab status`.
func (c *Lab) Stop(service string) {
	c.t.Helper()
	c.Control("stop", service)
}

// Start starts a stopped service and waits until it is ready.
func (c *Lab) Start(service string) {
	c.t.Helper()
	c.Control("start", service)
}

// Exec runs an SQL statement.
func (c *Lab) Exec(statement string, args ...any) {
	c.t.Helper()
	_, err := c.DB.Exec(statement, args...)
	c.must(err)
}

// Column runs an SQL query of one column. NULL reads as "".
func (c *Lab) Column(query string, args ...any) []string {
	c.t.Helper()
	rows, err := c.DB.Query(query, args...)
	c.must(err)
	defer rows.Close()
	var values []string
	for rows.Next() {
		var value sql.NullString
		c.must(rows.Scan(&value))
		values = append(values, value.String)
	}
	c.must(rows.Err())
	return values
}

// inCells repeats a query for each cell's database, which it calls CELL.
func inCells(query string) string {
	var parts []string
	for _, cell := range []string{"nova_cell0", "nova_cell1", "nova_cell2"} {
		parts = append(parts, strings.ReplaceAll(query, "CELL", cell))
	}
	return strings.Join(parts, " union all ")
}

// execInCells runs the statement in each cell that has computes, with its database in place of CELL.
func (c *Lab) execInCells(statement string) {
	c.t.Helper()
	for _, cell := range []string{"nova_cell1", "nova_cell2"} {
		c.Exec(strings.ReplaceAll(statement, "CELL", cell))
	}
}

// Eventually waits until done returns true. what completes "waiting for".
func (p *Project) Eventually(what string, done func() bool) {
	p.t.Helper()
	p.EventuallyWithin(patience, what, done)
}

// EventuallyWithin is Eventually for what is known to be slow.
func (p *Project) EventuallyWithin(limit time.Duration, what string, done func() bool) {
	p.t.Helper()
	await(p.t, what, limit, 100*time.Millisecond, done)
}

func await(t T, what string, limit, pause time.Duration, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(limit); !done(); time.Sleep(pause) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up after %v of waiting for %s", limit, what)
		}
	}
}

func (p *Project) must(err error) {
	p.t.Helper()
	Must(p.t, err)
}

// Config is the lab's nova.conf, as crossfill reads it.
func (p *Project) Config() *conf.Config {
	p.t.Helper()
	config, err := conf.Parse("nova.conf", p.readFile(p.admin.NovaConf))
	p.must(err)
	return config
}

func (p *Project) readFile(path string) string {
	p.t.Helper()
	text, err := os.ReadFile(path)
	p.must(err)
	return string(text)
}

// TempFile writes a file in a new folder, and returns its path.
func (p *Project) TempFile(name, text string) string {
	p.t.Helper()
	path := filepath.Join(p.t.TempDir(), name)
	p.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}
