package main

import (
	"context"

	"github.com/sirupsen/logrus"

	"nova-crossfill/amqp"
	"nova-crossfill/internal/openstack/nova/db"
	"nova-crossfill/internal/openstack/placement"
	"nova-crossfill/internal/service/live"
	"nova-crossfill/internal/service/settings"
	"nova-crossfill/internal/service/siterules"
)

// withCloud opens what nova.conf names for as long as use runs. It waits for none of it.
func withCloud(ctx context.Context, all *settings.All, log logrus.FieldLogger, use func(context.Context, live.Clients) error) error {
	bus, err := amqp.Open(all.Broker, log)
	if err != nil {
		return err
	}
	defer bus.Close()
	database, err := db.Open(all.Databases)
	if err != nil {
		return err
	}
	defer database.Close()
	site := siterules.New(all.Site, log)
	defer site.Close()
	return use(ctx, live.Clients{Bus: bus, DB: database, Placement: placement.New(all.Placement), Site: site})
}
