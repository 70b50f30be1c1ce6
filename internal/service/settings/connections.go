package settings

import (
	"strings"

	"nova-crossfill/internal/openstack/keystone"
	"nova-crossfill/internal/openstack/nova/conf"
	"nova-crossfill/internal/openstack/nova/db"
)

// Databases reads the URLs of the API database and the main one.
func Databases(c *conf.Config) db.Config {
	url := func(group string) string {
		s := c.Section(group)
		text := s.String("connection", "")
		if extra := s.String("connection_parameters", ""); extra != "" && strings.Contains(text, "?") {
			text += "&" + extra
		} else if extra != "" {
			text += "?" + extra
		}
		if text == "" {
			s.Reject("connection", "is not set; is this the nova.conf of a controller?")
		} else if err := db.CheckURL(text); err != nil {
			s.Reject("connection", "%v", err)
		}
		return text
	}
	c.Section("database").Alias("connection", "DEFAULT", "sql_connection")
	return db.Config{API: url("api_database"), Main: url("database")}
}

// Placement reads how to reach Placement.
func Placement(c *conf.Config) *keystone.Session {
	session := keystone.New(c, "placement", "placement")
	if !session.Configured() {
		c.Section("placement").Reject("auth_type", "is not set, so Placement cannot be reached")
	}
	return session
}
