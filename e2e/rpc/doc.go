// Package rpc tests package amqp against the lab's RabbitMQ and the Python
// library. Each test has an exchange and a topic of its own, and leaves nova alone.
package rpc
