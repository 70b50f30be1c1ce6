package db

import (
	"context"
	"database/sql/driver"
	"fmt"
)

// statement is run on each new connection, because of the option that it names.
type statement struct {
	option, text string
	args         []driver.NamedValue
}

// statements are in the order in which PyMySQL and then oslo.db run them.
func (s Section) statements(initCommand string) (all []statement) {
	set := func(option, variable string, value driver.Value) {
		args := []driver.NamedValue{{Ordinal: 1, Value: value}}
		all = append(all, statement{option, "SET SESSION " + variable + " = ?", args})
	}
	if initCommand != "" {
		all = append(all, statement{option: "init_command", text: initCommand})
	}
	set("mysql_sql_mode", "sql_mode", s.SQLMode)
	if s.SyncWait != nil {
		set("mysql_wsrep_sync_wait", "wsrep_sync_wait", int64(*s.SyncWait))
	}
	return all
}

// sessions makes connections on which the statements have run. As in nova, one that fails gives no connection.
type sessions struct {
	driver.Connector
	statements []statement
}

func (s sessions) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := s.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	for _, each := range s.statements {
		if _, err := conn.(driver.ExecerContext).ExecContext(ctx, each.text, each.args); err != nil {
			conn.Close()
			return nil, fmt.Errorf("%s: %w", each.option, err)
		}
	}
	return conn, nil
}
