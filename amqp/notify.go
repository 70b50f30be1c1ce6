package amqp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
)

// A Notification is an event for whoever listens on a topic.
type Notification struct {
	Topic       string // such as "notifications"
	PublisherID string
	EventType   string
	Priority    string // "INFO" if empty
	Payload     any
	Context     Context // sent without its token
	// Bare leaves out the envelope, as the driver "messaging" does and
	// "messagingv2" does not.
	Bare bool
}

type wireNotification struct {
	MessageID   string `json:"message_id"`
	PublisherID string `json:"publisher_id"`
	EventType   string `json:"event_type"`
	Priority    string `json:"priority"`
	Payload     any    `json:"payload"`
	SentAt      string `json:"timestamp"`
	UniqueID    string `json:"_unique_id"`
	wireContext
}

// Notify sends n, and returns when the broker has it. It declares the topic's
// queue, which keeps the event until a listener comes.
func (b *Bus) Notify(ctx context.Context, n Notification) error {
	n.Context.AuthToken = ""
	priority := strings.ToUpper(cmp.Or(n.Priority, "INFO"))
	marshal := encode
	if n.Bare {
		marshal = json.Marshal
	}
	body, err := marshal(wireNotification{
		MessageID:   uuid.NewString(),
		PublisherID: n.PublisherID,
		EventType:   n.EventType,
		Priority:    priority,
		Payload:     n.Payload,
		SentAt:      time.Now().UTC().Format("2006-01-02 15:04:05.000000"),
		UniqueID:    newID(),
		wireContext: packContext(n.Context),
	})
	if err == nil {
		err = b.publisher.send(ctx, parcel{to: b.config.topicQueue(n.Topic + "." + strings.ToLower(priority)), body: body})
	}
	if err != nil {
		return fmt.Errorf("notify %s: %w", n.EventType, err)
	}
	return nil
}
