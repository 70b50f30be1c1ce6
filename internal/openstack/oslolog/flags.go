package oslolog

import (
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"nova-crossfill/internal/openstack/nova/conf"
)

// AddFlags adds oslo.log's flags. After parsing, the function it returns puts
// those that were given into a Config.
func AddFlags(flags *pflag.FlagSet) func(*conf.Config) {
	given := map[string]string{}
	option := func(flag string) string { return strings.ReplaceAll(flag, "-", "_") }

	for _, f := range []struct{ name, old, usage string }{
		{"log-file", "logfile", "write the log to this `file`"},
		{"log-dir", "logdir", "write the log in this `directory`, as nova-scheduler.log unless --log-file is given"},
		{"log-date-format", "", "strftime `format` of the log's times"},
		{"log-config-append", "log-config", "accepted as nova does, but this `file` is not read"},
		{"syslog-log-facility", "", "syslog `facility`, such as LOG_LOCAL0"},
	} {
		set := func(value string) error {
			given[option(f.name)] = value
			return nil
		}
		flags.Func(f.name, f.usage, set)
		if f.old != "" {
			flags.Func(f.old, "", set)
			flags.Lookup(f.old).Hidden = true
		}
	}

	for _, f := range []struct{ name, short, usage string }{
		{"debug", "d", "log at level DEBUG"},
		{"use-journal", "", "log to systemd's journal"},
		{"use-syslog", "", "log to syslog"},
		{"use-json", "", "log in JSON"},
		{"watch-log-file", "", "no effect: a log file that is moved is always opened again"},
	} {
		set := func(meaning bool) func(string) error {
			return func(value string) error {
				on, err := strconv.ParseBool(value)
				given[option(f.name)] = strconv.FormatBool(on == meaning)
				return err
			}
		}
		flags.BoolFuncP(f.name, f.short, f.usage+" (undone by --no"+f.name+")", set(true))
		flags.BoolFunc("no"+f.name, "", set(false))
		flags.Lookup("no" + f.name).Hidden = true
	}

	return func(c *conf.Config) {
		for name, value := range given {
			c.Set("DEFAULT", name, value)
		}
	}
}
