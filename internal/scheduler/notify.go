package scheduler

import "nova-crossfill/amqp"

// Notifications says where the start and end of each request are announced.
type Notifications struct {
	Broker amqp.Config
	// Bare leaves out the envelope, as the driver "messaging" does.
	Bare            bool
	Topics          []string
	VersionedTopics []string
}
