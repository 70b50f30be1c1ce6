// Package rabbitmq tests crossfill on a cluster of three RabbitMQ 4 nodes: the package amqp alone
// (TestBus...), and the service in a whole cloud (TestCloud...).
package rabbitmq
