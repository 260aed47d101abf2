package mysql

import (
	"context"
	"fmt"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// checker gathers the prerequisites of one role.
type checker struct {
	role      datastore.Role
	maria     bool
	variables map[string]string
	grants    grants
	found     []datastore.Prerequisite
}

// Check implements datastore.Datastore.
func (d *Datastore) Check(ctx context.Context, role datastore.Role) (_ []datastore.Prerequisite, err error) {
	defer d.explain(&err, change.LoginRefused)
	return read(ctx, d, func(ctx context.Context, c *conn) ([]datastore.Prerequisite, error) {
		k := &checker{role: role, maria: c.maria, variables: map[string]string{}}
		if err := k.load(ctx, c); err != nil {
			return nil, err
		}
		if role == datastore.AsTarget {
			k.setting("read_only", "OFF")
			// A table's triggers are hidden from a login without TRIGGER.
			k.privileges(d.address.database, "SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "ALTER", "DROP", "TRIGGER")
			return k.found, nil
		}
		k.source(d.address.database)
		// Without the privilege, which is reported above, there is nothing to see.
		if f, err := c.filter(ctx); err == nil {
			k.add("binary log filters", f.passes(d.address.database), f.String(), "-- "+removeFilters)
		}
		return k.found, nil
	})
}

func (k *checker) load(ctx context.Context, c *conn) error {
	variables, err := c.ask(ctx, `SHOW GLOBAL VARIABLES WHERE Variable_name LIKE 'binlog%'
		OR Variable_name IN ('log_bin', 'read_only', 'gtid_slave_pos', 'log_slave_updates', 'log_replica_updates')`)
	if err != nil {
		return err
	}
	for _, row := range variables {
		k.variables[row[0]] = row[1]
	}
	k.grants, err = c.grants(ctx)
	return err
}

func (k *checker) add(name string, met bool, detail, cure string) {
	k.found = append(k.found, datastore.Prerequisite{Role: k.role, Name: name, Met: met, Detail: detail, Cure: cure})
}

func (k *checker) source(database string) {
	_, recent := k.variables["binlog_row_metadata"]
	k.add("version", recent, either(recent, "it can log the names and types of columns", "it is too old to log the names and types of columns"),
		"-- upgrade to MariaDB 10.5 or MySQL 8.0, or later")
	k.add("log_bin", k.variables["log_bin"] == "ON", "log_bin is "+k.variables["log_bin"], "-- put log_bin under [mysqld] in the option file, and restart the server")
	k.setting("binlog_format", "ROW")
	k.setting("binlog_row_image", "FULL")
	k.setting("binlog_row_metadata", "FULL")
	k.setting("binlog_row_value_options", "")
	k.setting("binlog_alter_two_phase", "OFF")
	k.setting("binlog_order_commits", "ON")
	if name := either(k.maria, "log_slave_updates", "log_replica_updates"); k.variables[name] == "OFF" && (!k.maria || k.variables["gtid_slave_pos"] != "") {
		k.add(name, false, name+" is OFF, so what the server replicates is not logged", "-- put "+name+" under [mysqld] in the option file, and restart the server")
	}
	if k.maria {
		k.privileges("", "REPLICATION SLAVE", "BINLOG MONITOR")
	} else {
		k.privileges("", "REPLICATION SLAVE", "REPLICATION CLIENT", "RELOAD")
	}
	k.privileges(database, "SELECT")
}

// setting passes over a variable that this server does not have.
func (k *checker) setting(name, want string) {
	if have, exists := k.variables[name]; exists {
		cure := fmt.Sprintf("SET PERSIST %s = '%s'", name, want)
		if k.maria {
			cure = fmt.Sprintf("SET GLOBAL %s = '%s' -- and put %[1]s = %[2]s under [mysqld] in the option file", name, want)
		}
		if name == "binlog_format" || name == "binlog_row_image" {
			cure += either(k.maria, ";", " --") + " sessions that are open keep the old value until they reconnect"
		}
		k.add(name, have == want, fmt.Sprintf("%s is '%s'", name, have), cure)
	}
}

func (k *checker) privileges(database string, wanted ...string) {
	p := k.grants.check(database, wanted...)
	k.add(p.Name, p.Met, p.Detail, p.Cure)
}
