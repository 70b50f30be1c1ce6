package db

import (
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
)

// plainMySQL has none of Galera's variables. MariaDB has them even outside a cluster.
type plainMySQL struct {
	driver.Connector
	driver.Conn
	ran    []string
	closed bool
}

func (m *plainMySQL) Connect(context.Context) (driver.Conn, error) { return m, nil }

func (m *plainMySQL) Close() error {
	m.closed = true
	return nil
}

func (m *plainMySQL) ExecContext(_ context.Context, text string, _ []driver.NamedValue) (driver.Result, error) {
	m.ran = append(m.ran, text)
	if strings.Contains(text, "wsrep") {
		return nil, &mysql.MySQLError{Number: 1193, Message: "Unknown system variable"}
	}
	return driver.ResultNoRows, nil
}

func TestAServerWithoutGaleraFailsOnlyUnderTheOption(t *testing.T) {
	server := &plainMySQL{}
	_, err := sessions{server, Section{}.statements("DO 1")}.Connect(t.Context())
	if err != nil || !slices.Equal(server.ran, []string{"DO 1", "SET SESSION sql_mode = ?"}) {
		t.Errorf("ran %q, and got %v", server.ran, err)
	}
	_, err = sessions{server, Section{SyncWait: new(1)}.statements("")}.Connect(t.Context())
	if !strings.Contains(fmt.Sprint(err), "mysql_wsrep_sync_wait") || !server.closed {
		t.Errorf("got %v; closed: %t", err, server.closed)
	}
}
