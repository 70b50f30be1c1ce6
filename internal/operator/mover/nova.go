package mover

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"github.com/gophercloud/gophercloud/v2"

	"nova-crossfill/internal/tenant/cloud"
)

// Nova is what the mover needs of nova's API.
type Nova interface {
	// Services lists the compute services: that of one host, or all for "".
	Services(ctx context.Context, host string) ([]Service, error)
	// SetDisabled enables the service if the reason is empty.
	SetDisabled(ctx context.Context, service, reason string) error
	Server(ctx context.Context, id string) (Server, error)
	Migrate(ctx context.Context, server, host string, cold bool) error
	// Migrations has the newest first.
	Migrations(ctx context.Context, filter url.Values) ([]Migration, error)
	Abort(ctx context.Context, m Migration) error
	Confirm(ctx context.Context, server string) error
}

// Service is a host's nova-compute service.
type Service struct {
	ID        string `json:"id"`
	Host      string `json:"host"`
	Status    string `json:"status"`
	State     string `json:"state"`
	Reason    string `json:"disabled_reason"`
	Heartbeat string `json:"updated_at"`
}

// Server is where a server is, and what nova is doing with it.
type Server struct {
	Host  string `json:"OS-EXT-SRV-ATTR:host"`
	State string `json:"OS-EXT-STS:vm_state"`
	Task  string `json:"OS-EXT-STS:task_state"`
}

// Migration is nova's record of a move.
type Migration struct {
	ID     int    `json:"id"`
	Server string `json:"instance_uuid"`
	Source string `json:"source_compute"`
	Status string `json:"status"`
}

// microversion can abort a migration that is still queued, and has no force.
const microversion = "2.68"

// API is the real Nova.
type API struct{ client gophercloud.ServiceClient }

// NewAPI takes a client for nova's endpoint.
func NewAPI(client *gophercloud.ServiceClient) *API {
	a := &API{*client}
	a.client.Type, a.client.Microversion = "compute", microversion
	return a
}

func (a *API) call(ctx context.Context, method string, path []string, query url.Values, body, answer any) error {
	address := a.client.ServiceURL(path...)
	if len(query) > 0 {
		address += "?" + query.Encode()
	}
	response, err := a.client.Request(ctx, method, address, &gophercloud.RequestOpts{
		JSONBody: body, JSONResponse: answer, OkCodes: []int{http.StatusOK, http.StatusAccepted, http.StatusNoContent},
	})
	if err == nil {
		err = response.Body.Close()
	}
	return cloud.Explain(err)
}

// Services is GET /os-services, which only an admin may call.
func (a *API) Services(ctx context.Context, host string) ([]Service, error) {
	query := url.Values{"binary": {"nova-compute"}}
	if host != "" {
		query.Set("host", host)
	}
	var answer struct{ Services []Service }
	err := a.call(ctx, http.MethodGet, []string{"os-services"}, query, nil, &answer)
	return answer.Services, err
}

// SetDisabled is PUT /os-services/ID.
func (a *API) SetDisabled(ctx context.Context, service, reason string) error {
	body := map[string]string{"status": "enabled"}
	if reason != "" {
		body = map[string]string{"status": "disabled", "disabled_reason": reason}
	}
	return a.call(ctx, http.MethodPut, []string{"os-services", service}, nil, body, nil)
}

// Server is GET /servers/ID.
func (a *API) Server(ctx context.Context, id string) (Server, error) {
	var answer struct{ Server Server }
	err := a.call(ctx, http.MethodGet, []string{"servers", id}, nil, nil, &answer)
	return answer.Server, err
}

// Migrate names the host without force, so the scheduler checks it.
func (a *API) Migrate(ctx context.Context, server, host string, cold bool) error {
	if cold {
		return a.act(ctx, server, "migrate", map[string]string{"host": host})
	}
	return a.act(ctx, server, "os-migrateLive", map[string]string{"host": host, "block_migration": "auto"})
}

// Confirm ends a cold migration.
func (a *API) Confirm(ctx context.Context, server string) error {
	return a.act(ctx, server, "confirmResize", nil)
}

func (a *API) act(ctx context.Context, server, action string, arguments map[string]string) error {
	return a.call(ctx, http.MethodPost, []string{"servers", server, "action"}, nil, map[string]map[string]string{action: arguments}, nil)
}

// Migrations is the first page of GET /os-migrations.
func (a *API) Migrations(ctx context.Context, filter url.Values) ([]Migration, error) {
	var answer struct{ Migrations []Migration }
	err := a.call(ctx, http.MethodGet, []string{"os-migrations"}, filter, nil, &answer)
	return answer.Migrations, err
}

// Abort is DELETE /servers/ID/migrations/ID.
func (a *API) Abort(ctx context.Context, m Migration) error {
	return a.call(ctx, http.MethodDelete, []string{"servers", m.Server, "migrations", strconv.Itoa(m.ID)}, nil, nil, nil)
}

func hasStatus(err error, status int) bool {
	answer, ok := errors.AsType[*cloud.Error](err)
	return ok && answer.Status == status
}
