// Package devstack holds the DevStack plugin, which is shell, and its tests.
package devstack
