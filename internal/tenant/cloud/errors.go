package cloud

import (
	"errors"
	"net/http"
	"regexp"
	"strings"

	"github.com/gophercloud/gophercloud/v2"

	"nova-crossfill/internal/openstack/api"
)

// overQuota has the words of nova's database quotas, its unified limits and its check of Neutron's ports.
var overQuota = regexp.MustCompile(`(?i)quota exceeded|over a limit|maximum number of ports`)

// OverQuota reports that the request was refused for now, because the project uses too much.
func OverQuota(err error) bool {
	answer, ok := errors.AsType[*api.Error](err)
	return ok && api.Refused(err) && (answer.Status == http.StatusTooManyRequests || overQuota.MatchString(answer.Message))
}

// NoRoom reports that s failed to boot for want of a host or of quota, which nova checks again after scheduling.
func (s Server) NoRoom() bool {
	return s.FailedToBoot() && (strings.HasPrefix(s.Fault, "No valid host") || overQuota.MatchString(s.Fault))
}

func unlessGone(err error) error {
	if gophercloud.ResponseCodeIs(err, http.StatusNotFound) {
		return nil
	}
	return api.Explain(err)
}
