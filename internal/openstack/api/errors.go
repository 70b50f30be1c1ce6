// Package api calls OpenStack's REST APIs, and has the calls of nova's that move servers.
package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
)

// Error is an API's answer to a request that it did not carry out.
type Error struct {
	Status  int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s (HTTP %d)", e.Message, e.Status) }

// Explain cuts gophercloud's account of a failed request down to the service's own message.
func Explain(err error) error {
	if renewal, ok := errors.AsType[*gophercloud.ErrUnableToReauthenticate](err); ok {
		// Not wrapped: Keystone's answer is no verdict on the request.
		return errors.New("signing in again: " + Explain(renewal.ErrReauth).Error())
	}
	response, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err)
	if !ok {
		return err
	}
	answer := &Error{Status: response.Actual, Message: http.StatusText(response.Actual)}
	// nova, Neutron and Keystone each wrap the message in one key, whose name varies.
	var body map[string]struct{ Message string }
	if json.Unmarshal(response.Body, &body) == nil {
		for _, fault := range body {
			if fault.Message != "" {
				answer.Message = fault.Message
			}
		}
	}
	if answer.Status == http.StatusUnauthorized {
		// Keystone's usual words say nothing. Its others tell of an expired password or a locked account.
		detail := strings.TrimPrefix(answer.Message, "The request you have made requires authentication.")
		answer.Message = strings.TrimSuffix("the credentials were refused: "+detail, ": ")
	}
	return answer
}

// Refused reports that the request had no effect. After any other error it may have had one.
func Refused(err error) bool {
	answer, ok := errors.AsType[*Error](err)
	return ok && answer.Status < http.StatusInternalServerError
}

// HasStatus reports whether the API answered with one of the statuses.
func HasStatus(err error, statuses ...int) bool {
	answer, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(statuses, answer.Status)
}
