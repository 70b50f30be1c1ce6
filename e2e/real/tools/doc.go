// Package tools runs the examples for Terraform, Heat and Ansible. `make real` runs it.
package tools
