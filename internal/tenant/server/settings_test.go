package server

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestWithDefaults(t *testing.T) {
	defaults := Settings{
		Flavor: "small", Image: "debian", Networks: []string{"private"}, KeyName: "me",
		SecurityGroups: []string{"ssh"}, Zone: "east", BootVolumeGB: new(20), UserData: "#!/bin/sh",
	}
	if diff := cmp.Diff(defaults, Settings{}.WithDefaults(defaults)); diff != "" {
		t.Errorf("empty settings take every default:\n%s", diff)
	}
	own := Settings{
		Flavor: "large", Image: "alma", Networks: []string{}, KeyName: "you",
		SecurityGroups: []string{}, Zone: "west", BootVolumeGB: new(0), UserData: "#cloud-config",
	}
	if diff := cmp.Diff(own, own.WithDefaults(defaults)); diff != "" {
		t.Errorf("own settings win, even an empty list or a zero size:\n%s", diff)
	}
}
