// Package deployed tests crossfill in the lab as deployment tools set it up.
package deployed
