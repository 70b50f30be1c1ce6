//go:build lab

package moves

import (
	"testing"

	"nova-crossfill/e2e/cloud"
	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/core/moves"
	"nova-crossfill/internal/openstack/nova/db"
	"nova-crossfill/internal/service/residents"
	"nova-crossfill/internal/service/settings"
)

// The lab has no Cinder, Manila or SR-IOV card, so the test writes the rows that nova would.
func TestWhatAServerHasIsReadFromItsCell(t *testing.T) {
	r := newRig(t, cloud.Attach(t))
	scheduler := r.StartWatched("[crossfill]\nredundancy_interval = 1\n")
	all := r.Boot(cloud.Boot{Host: "compute1", Count: 5})
	ids := cloud.IDs(all)
	plain, suspended := ids[0], ids[1]
	volume, port := ids[2], ids[3]
	share := ids[4]
	r.Act(all[1], "suspend", nil)
	r.Act(all[2], "lock", nil)
	const (
		setPorts   = "update nova_cell1.instance_info_caches set network_info = ? where instance_uuid = ?"
		setDevices = "update nova_cell1.instance_extra set pci_requests = ? where instance_uuid = ?"
	)
	r.Cleanup(func() {
		r.Exec("delete from nova_cell1.block_device_mapping where instance_uuid = ? and volume_id = 'v'", volume)
		r.Exec(setPorts, "[]", port)
		r.Exec(setDevices, "[]", port)
	})
	r.Exec(`insert into nova_cell1.block_device_mapping (instance_uuid, volume_id, destination_type, deleted)
		values (?, 'v', 'volume', 0)`, volume)
	r.Exec(setPorts, `[{"id": "p", "vnic_type": "direct"}]`, port)
	r.Exec(setDevices,
		`[{"count": 1, "spec": [{"physical_network": "fast"}], "alias_name": null, "request_id": null}]`, port)

	type facts struct {
		Fixed, Unevacuable moves.Cause
		Locked, ZoneBound  bool
		Devices            int
	}
	want := map[string]facts{
		plain:     {},
		suspended: {Fixed: moves.InWrongState, Unevacuable: moves.NotEvacuated},
		volume:    {Locked: true, ZoneBound: true},
		port:      {Fixed: moves.MustBeStopped, Devices: 1},
		share:     {},
	}
	stuck := "redundancy_stuck_servers 1"
	if r.Suite != "bookworm" { // Zed has no shares
		r.Cleanup(func() { r.Exec("delete from nova_cell1.share_mapping where instance_uuid = ?", share) })
		r.Exec("insert into nova_cell1.share_mapping (instance_uuid, share_id) values (?, 's')", share)
		want[share] = facts{Fixed: moves.NeverMoved, Unevacuable: moves.NeverMoved}
		stuck = "redundancy_stuck_servers 2"
	}
	got := map[string]facts{}
	for id, g := range r.readGuests(all) {
		got[id] = facts{g.Fixed.Cause, g.Unevacuable.Cause, g.Locked, g.ZoneBound, len(g.Request.PCI)}
	}
	cloud.Want(r.T, "the facts", got, want)

	r.Eventually("the gauges to show the stuck servers on a safe host", func() bool {
		return scheduler.Shows(stuck) && scheduler.Shows("redundancy_unsafe_hosts 0")
	})
	r.Cleanup(func() { r.Control("revive") })
	r.Fence("compute1")
	r.Eventually("the gauge to show the dead host", func() bool { return scheduler.Shows("redundancy_unsafe_hosts 1") })
}

func (r *rig) readGuests(all []cloud.Server) map[string]*moves.Guest {
	r.Helper()
	database, err := db.Open(settings.Databases(r.Config()))
	cloud.Must(r.T, err)
	defer database.Close()
	version, err := database.ServiceVersion(r.Context())
	cloud.Must(r.T, err)
	release, _ := model.ReleaseOf(version)
	host := &model.Host{Facts: &model.Facts{}}
	for _, s := range all {
		host.Servers = append(host.Servers, &model.Server{UUID: s.ID})
	}
	reader := residents.Reader{DB: database, ZonalVolumes: true}
	noPrefilters := func(*model.Request) error { return nil }
	guests, err := reader.Guests(r.Context(), []*model.Host{host}, release, noPrefilters)
	cloud.Must(r.T, err)
	return guests
}

// InstanceGroup.get_hosts, in nova/objects/instance_group.py, passes over a member that is on no host.
func TestShelvingMovesAHardAffinityGroup(t *testing.T) {
	r := newRig(t, cloud.Attach(t))
	r.StartCrossfill("")
	r.Disable("compute2", "compute3")
	members := r.Boot(cloud.Boot{Group: r.NewGroup("affinity"), Count: 2})
	r.Enable("compute2")
	r.Disable("compute1")
	r.Command("drain", "compute1").Exits(1, "shelve all members")
	for _, s := range members {
		r.Act(s, "shelve", nil)
	}
	r.Eventually("the members to leave their host", func() bool { return cloud.PerHost(r.Servers())["compute1"] == 0 })
	for _, s := range members {
		r.Act(s, "unshelve", nil)
	}
	cloud.Want(r.T, "the hosts", cloud.PerHost(r.Servers()), map[string]int{"compute2": 2})
}
