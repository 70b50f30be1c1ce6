package api

import (
	"context"
	"net/http"
	"net/url"

	"github.com/gophercloud/gophercloud/v2"
)

// Call is one request. Body and Answer, if set, are sent and read as JSON.
type Call struct {
	Method       string
	Path         []string
	Query        url.Values
	Body, Answer any
}

// To sends the request to a service.
func (c Call) To(ctx context.Context, service *gophercloud.ServiceClient) error {
	address := service.ServiceURL(c.Path...)
	if len(c.Query) > 0 {
		address += "?" + c.Query.Encode()
	}
	response, err := service.Request(ctx, c.Method, address, &gophercloud.RequestOpts{
		JSONBody: c.Body, JSONResponse: c.Answer,
		OkCodes: []int{http.StatusOK, http.StatusAccepted, http.StatusNoContent},
	})
	if err == nil {
		err = response.Body.Close()
	}
	return Explain(err)
}
