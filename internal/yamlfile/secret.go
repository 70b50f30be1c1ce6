package yamlfile

import (
	"errors"
	"regexp"
)

var quoted = regexp.MustCompile("(?s)(anchor|!!\\w+) ['`].*['`]")

// WithoutText takes the text of a file out of the error that reading it gave,
// since YAML takes a password that starts with * for an alias, and quotes it.
func WithoutText(err error) error {
	return errors.New(quoted.ReplaceAllString(err.Error(), "$1 ***"))
}
