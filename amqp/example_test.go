package amqp_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sirupsen/logrus"

	"nova-crossfill/amqp"
)

func ExampleBus_Call() {
	url, err := amqp.ParseURL("rabbit://guest:guest@localhost:5672/")
	if err != nil {
		log.Fatal(err)
	}
	bus, err := amqp.Open(amqp.Config{Brokers: url.Brokers, VirtualHost: url.VirtualHost, Exchange: "nova"}, logrus.New())
	if err != nil {
		log.Fatal(err)
	}
	defer bus.Close()

	var pong struct{ Service string }
	ping := amqp.Message{Topic: "scheduler", Namespace: "baseapi", Method: "ping", Args: map[string]string{"arg": "hello"}}
	err = bus.Call(context.Background(), ping, &pong)
	fmt.Println(pong.Service, err)
}
