package cloud

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

// RowsAreUp is the config under which hosts made as rows, which send no heartbeat, count as up.
const RowsAreUp = "[DEFAULT]\nservice_down_time = 86400\n"

// Rows is a fleet made by copying compute1's rows in nova's and Placement's
// databases. Nothing can build on it, so it is for calls made with a Caller.
type Rows struct {
	// First and Count give the hosts' numbers. First is 1 by default.
	First, Count         int
	VCPUs, RAMMB, DiskGB int
	// Servers of the flavor Load are on each host.
	Servers int
	Load    Flavor
	// Service, if set, is the one compute service of all the nodes, as with Ironic. It starts with "row-".
	Service string
	// Database is the cell's; nova_cell1 by default.
	Database string
}

// RowName is the name of the host with that number.
func RowName(n int) string { return fmt.Sprintf("row-%05d", n) }

// RowUUID is that host's compute node and resource provider.
func RowUUID(n int) string { return fmt.Sprintf(rowUUIDPrefix+"%012d", n) }

// RowServer is the UUID of one of that host's servers, which count from 1.
func RowServer(host, n int) string { return fmt.Sprintf(rowUUIDPrefix+"%04d%08d", n, host) }

// AnyRow matches all of these UUIDs in SQL's LIKE.
const AnyRow = rowUUIDPrefix + "%"

const rowUUIDPrefix = "f1ee7000-0000-4000-8000-"

// AddRows adds hosts until the test ends.
func (c *Lab) AddRows(r Rows) {
	c.t.Helper()
	r.First = cmp.Or(r.First, 1)
	r.VCPUs = cmp.Or(r.VCPUs, 32)
	r.RAMMB = cmp.Or(r.RAMMB, 131072)
	r.DiskGB = cmp.Or(r.DiskGB, 2000)
	const name = "concat('row-', lpad(h.seq, 5, '0'))"
	host := name
	if r.Service != "" {
		host = "'" + r.Service + "'"
	}
	fill := strings.NewReplacer(
		"{cell}", cmp.Or(r.Database, "nova_cell1"), "{name}", name, "{host}", host,
		"{uuid}", "concat('"+rowUUIDPrefix+"', lpad(h.seq, 12, '0'))", "{id}", "(1000000 + h.seq)",
		"{hosts}", fmt.Sprintf("seq_%d_to_%d h", r.First, r.First+r.Count-1),
		"{servers}", fmt.Sprintf("seq_1_to_%d s", r.Servers), "{count}", fmt.Sprint(r.Servers),
		"{server}", "concat('"+rowUUIDPrefix+"', lpad(s.seq, 4, '0'), lpad(h.seq, 8, '0'))",
		"{total}", fmt.Sprintf("elt(class.seq + 1, %d, %d, %d)", r.VCPUs, r.RAMMB, r.DiskGB),
		"{size}", fmt.Sprintf("elt(class.seq + 1, %d, %d, %d)", r.Load.VCPUs, r.Load.RAMMB, r.Load.DiskGB),
		"{totals}", fmt.Sprintf("%d, %d, %d", r.VCPUs, r.RAMMB, r.DiskGB),
		"{sizes}", fmt.Sprintf("%d, %d, %d", r.Load.VCPUs, r.Load.RAMMB, r.Load.DiskGB),
		"{used}", fmt.Sprintf("%d, %d, %d", r.Servers*r.Load.VCPUs, r.Servers*r.Load.RAMMB, r.Servers*r.Load.DiskGB),
		"{free}", fmt.Sprintf("%d, %d", r.RAMMB-r.Servers*r.Load.RAMMB, r.DiskGB-r.Servers*r.Load.DiskGB),
	)
	statements := addHostRows
	if r.Servers > 0 {
		statements = slices.Concat(addHostRows, addServerRows)
	}
	for _, statement := range statements {
		c.Exec(fill.Replace(statement))
	}
}

// Placement numbers VCPU, MEMORY_MB and DISK_GB from 0.
var addHostRows = []string{
	`insert into placement.resource_providers (id, uuid, name, generation, root_provider_id, created_at)
		select {id}, {uuid}, {name}, 1, {id}, utc_timestamp() from {hosts}`,
	`insert into placement.inventories (resource_provider_id, resource_class_id, total, reserved, min_unit,
		max_unit, step_size, allocation_ratio, created_at)
		select {id}, class.seq, {total}, 0, 1, {total}, 1, 1, utc_timestamp() from {hosts}, seq_0_to_2 class`,
	`insert into placement.resource_provider_traits (resource_provider_id, trait_id, created_at)
		select {id}, t.trait_id, utc_timestamp() from {hosts}, placement.resource_provider_traits t
		join placement.resource_providers p on p.id = t.resource_provider_id join placement.traits n on n.id = t.trait_id
		where p.name = 'compute1' and n.name != 'COMPUTE_STATUS_DISABLED'`,
	"insert into {cell}.services" +
		" (uuid, host, `binary`, topic, report_count, disabled, forced_down, deleted, version, created_at, last_seen_up)" +
		" select min({uuid}), {host} as service, 'nova-compute', 'compute', 1, 0, 0, 0, min(version), utc_timestamp()," +
		" utc_timestamp() from {hosts}, nova_cell1.services where host = 'compute1' and deleted = 0 group by service",
	`insert into {cell}.compute_nodes (uuid, host, hypervisor_hostname, vcpus, memory_mb, local_gb,
		vcpus_used, memory_mb_used, local_gb_used, free_ram_mb, free_disk_gb, running_vms, current_workload, stats,
		mapped, deleted, created_at, updated_at, cpu_allocation_ratio, ram_allocation_ratio, disk_allocation_ratio,
		hypervisor_type, hypervisor_version, cpu_info, supported_instances, host_ip, metrics, pci_stats)
		select {uuid}, {host}, {name}, {totals}, {used}, {free}, {count}, 0, json_object('num_instances', '{count}'),
		1, 0, utc_timestamp(), utc_timestamp(), 1, 1, 1,
		hypervisor_type, hypervisor_version, cpu_info, supported_instances, host_ip, metrics, pci_stats
		from {hosts}, nova_cell1.compute_nodes where host = 'compute1' and deleted = 0`,
	`insert into nova_api.host_mappings (host, cell_id, created_at)
		select distinct {host}, id, utc_timestamp() from {hosts}, nova_api.cell_mappings
		where database_connection like '%/{cell}'`,
}

var addServerRows = []string{
	`insert ignore into placement.projects (external_id) values ('rows')`,
	`insert ignore into placement.users (external_id) values ('rows')`,
	`insert into placement.consumers (uuid, project_id, user_id, generation, created_at)
		select {server}, p.id, u.id, 1, utc_timestamp() from {hosts}, {servers}, placement.projects p, placement.users u
		where p.external_id = 'rows' and u.external_id = 'rows'`,
	`insert into placement.allocations (resource_provider_id, consumer_id, resource_class_id, used, created_at)
		select {id}, {server}, class.seq, {size}, utc_timestamp() from {hosts}, {servers}, seq_0_to_2 class`,
	`insert into {cell}.instances
		(uuid, host, node, project_id, user_id, vm_state, vcpus, memory_mb, root_gb, deleted, created_at)
		select {server}, {host}, {name}, 'rows', 'rows', 'active', {sizes}, 0, utc_timestamp() from {hosts}, {servers}`,
}

// RemoveRows takes away what AddRows and AddProvider made, with whatever is claimed there.
func (c *Lab) RemoveRows() {
	c.t.Helper()
	const ours = "(select id from placement.resource_providers where name like 'row-%')"
	for _, statement := range []string{
		"delete from nova_cell1.instances where host like 'row-%'",
		"delete from nova_cell1.compute_nodes where host like 'row-%'",
		"delete from nova_cell1.services where host like 'row-%'",
		"delete from nova_api.host_mappings where host like 'row-%'",
		"delete from nova_api.aggregate_hosts where host like 'row-%'",
		"delete a from placement.allocations a where resource_provider_id in " + ours,
		"delete c from placement.consumers c left join placement.allocations a on a.consumer_id = c.uuid where a.id is null",
		"delete i from placement.inventories i where resource_provider_id in " + ours,
		"delete t from placement.resource_provider_traits t where resource_provider_id in " + ours,
		"delete g from placement.resource_provider_aggregates g where resource_provider_id in " + ours,
		`update placement.resource_providers set parent_provider_id = null,
			root_provider_id = (select min(id) from (select id from placement.resource_providers) first)
			where name like 'row-%'`,
		"delete from placement.resource_providers where name like 'row-%'",
	} {
		c.Exec(statement)
	}
}

// DropClaims deletes, behind Placement's back, every allocation that a Caller was given.
func (c *Lab) DropClaims() {
	c.t.Helper()
	const claimed = "not like '" + rowUUIDPrefix + "%'"
	c.Exec("delete from placement.allocations where consumer_id " + claimed)
	c.Exec("delete from placement.consumers where uuid " + claimed)
}

// GroupRequests makes a server group as rows, and a request like the given one for each of its members.
// A request lists only the members made before it, as conductor's would, while the database has them all.
func (c *Lab) GroupRequests(group Group, members int, like Request) (requests []Request) {
	c.t.Helper()
	group.UUID = uuid.NewString()
	c.Exec("insert into nova_api.instance_groups (uuid, name, project_id, user_id) values (?, 'rows', ?, ?)",
		group.UUID, c.ID, c.UserID)
	c.t.Cleanup(func() {
		c.Exec(`delete m from nova_api.instance_group_member m join nova_api.instance_groups g on g.id = m.group_id
			where g.uuid = ?`, group.UUID)
		c.Exec("delete from nova_api.instance_groups where uuid = ?", group.UUID)
	})
	like.Hints = map[string][]string{"group": {group.UUID}}
	like.Timeout = 10 * time.Minute
	for range members {
		member := uuid.NewString()
		c.Exec(`insert into nova_api.instance_group_member (group_id, instance_uuid)
			select id, ? from nova_api.instance_groups where uuid = ?`, member, group.UUID)
		group.Members = append(slices.Clone(group.Members), member)
		like.Instances = []string{member}
		like.Group = new(group)
		requests = append(requests, like)
	}
	return requests
}

// ReportRAM writes what is claimed to the rows of the nodes, as nova-compute would. Stock weighs by those rows.
func (c *Lab) ReportRAM() {
	c.t.Helper()
	const claimed = `(select coalesce(sum(used), 0) from placement.allocations
		where resource_class_id = 1 and resource_provider_id = 1000000 + substr(host, 5))`
	c.Exec("update nova_cell1.compute_nodes set memory_mb_used = " + claimed +
		", free_ram_mb = memory_mb - " + claimed + ", updated_at = utc_timestamp() where host like 'row-%'")
}
