package settings_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"nova-crossfill/internal/openstack/nova/conf"
	"nova-crossfill/internal/openstack/nova/db"
	"nova-crossfill/internal/service/settings"
)

func TestEachDatabaseSectionKeepsItsOwnOptions(t *testing.T) {
	const urls = "[api_database]\nconnection = mysql://db/api\n[database]\nconnection = mysql://db/main\n"
	load := func(text string) *conf.Config {
		c, err := conf.Parse("nova.conf", text)
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	c := load(urls + "connection_parameters = charset=utf8\nmysql_wsrep_sync_wait = 0\nmysql_sql_mode =\n" +
		"connection_recycle_time = -1\n")
	want := db.Config{
		API:  db.Section{URL: "mysql://db/api", SQLMode: "TRADITIONAL", Lifetime: time.Hour},
		Main: db.Section{URL: "mysql://db/main", Parameters: "charset=utf8", SyncWait: new(0)},
	}
	if got := settings.Databases(c); !reflect.DeepEqual(got, want) || c.Err() != nil {
		t.Errorf("got %+v and %v", got, c.Err())
	}
	for option, value := range map[string]string{
		"connection_parameters": "ssl_ca=/no/file", "mysql_wsrep_sync_wait": "yes",
	} {
		c := load(urls + option + " = " + value)
		settings.Databases(c)
		if !strings.Contains(fmt.Sprint(c.Err()), "[database] "+option) {
			t.Errorf("a wrong %s gives %v", option, c.Err())
		}
	}
}
