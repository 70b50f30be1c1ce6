package mover

import (
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"nova-crossfill/internal/core/moves"
)

func want[V any](t *testing.T, what string, got, want V) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %q", err, text)
	}
}

var unlimited = moves.Limits{Moves: math.MaxInt}

func consolidate(ctx context.Context, m *Mover, limits moves.Limits) error {
	c, err := m.Look(ctx, WithReason(m.Reasons(), Consolidating))
	if err != nil {
		return err
	}
	return m.Consolidate(ctx, Reopened(c, m.Reasons()).Consolidate(limits), limits)
}

func TestMovesAtOnceKeepTheirLimitsAndAlwaysFit(t *testing.T) {
	mostAtOnce := 0
	for seed := range uint64(40) {
		random, loads := rand.New(rand.NewPCG(seed, 0)), make([][]int64, 20)
		for i := range loads {
			for free := 3 + random.Int64N(6); free > 0; free -= loads[i][len(loads[i])-1] {
				loads[i] = append(loads[i], 1+random.Int64N(min(free, 5)))
			}
		}
		inCloud(t, loads, func(t *testing.T, n *nova) {
			m, plan := n.mover(false), n.cloud(false).Consolidate(unlimited)
			m.PerHost = 1 + int(seed%2)
			must(t, m.Consolidate(t.Context(), plan, unlimited))
			want(t, "moves, refusals and hosts", []int{m.Made(), n.refusals, len(n.inUse())}, []int{len(plan.Moves), 0, moves.InUse(plan.After)})
			if want(t, "disabled", n.disabled(), nil); n.mostAtOnce > m.Parallel || n.mostPerHost > m.PerHost || n.mostDisabled > m.Parallel+1 {
				t.Errorf("seed %d: %d moves at once, %d on a host, %d hosts disabled", seed, n.mostAtOnce, n.mostPerHost, n.mostDisabled)
			}
			mostAtOnce = max(mostAtOnce, n.mostAtOnce)
		})
	}
	want(t, "the most moves at once", mostAtOnce, 3)
}

func TestAHostIsDisabledWhileItsServersLeave(t *testing.T) {
	inCloud(t, [][]int64{{3, 1, 1}, {1, 1}}, func(t *testing.T, n *nova) {
		n.fate = func(string, string) string {
			want(t, "the reason", n.reasons["h1"], Consolidating)
			return ""
		}
		must(t, consolidate(t.Context(), n.mover(false), unlimited))
		want(t, "in use", n.inUse(), []string{"h0"})
	})
}

func TestAfterAFailedMoveOrADeletionThePlanIsMadeAgain(t *testing.T) {
	inCloud(t, [][]int64{{2, 1, 1}, {4}, {1}}, func(t *testing.T, n *nova) {
		n.fate = func(_, to string) string { return map[string]string{"h1": "fails"}[to] }
		time.AfterFunc(time.Second, func() { n.with(func() { delete(n.servers, "v2") }) })
		stuck, err := n.mover(false).Drain(t.Context(), []string{"h0"}, false)
		must(t, err)
		want(t, "stuck", stuck, nil)
		want(t, "in use", n.inUse(), []string{"h1", "h2"})
		want(t, "disabled", n.disabled(), map[string]string{"h0": Drained})
	})
}

func TestAnOverdueMoveIsAbortedAndItsServerNamed(t *testing.T) {
	inCloud(t, [][]int64{{2, 1}, nil, nil}, func(t *testing.T, n *nova) {
		n.fate = func(server, _ string) string { return map[string]string{"v0": "hangs"}[server] }
		stuck, err := n.mover(false).Drain(t.Context(), []string{"h0"}, true)
		if must(t, err); len(stuck) != 1 || !strings.Contains(stuck[0].Reason.String(), "aborted after 1m0s") || n.servers["v1"].Host == "h0" {
			t.Errorf("got %+v", stuck)
		}
	})
}

func TestARunEndsWhenEveryMoveFails(t *testing.T) {
	inCloud(t, slices.Repeat([][]int64{{1}}, 20), func(t *testing.T, n *nova) {
		n.fate = func(string, string) string { return "fails" }
		wantError(t, consolidate(t.Context(), n.mover(false), unlimited), "in a row have failed")
		want(t, "disabled", n.disabled(), nil)
	})
}

func TestTheBudgetHoldsOverEveryPlan(t *testing.T) {
	inCloud(t, slices.Repeat([][]int64{{1}}, 8), func(t *testing.T, n *nova) {
		n.fate = func(server, _ string) string { return map[string]string{"v2": "fails"}[server] }
		m := n.mover(false)
		must(t, consolidate(t.Context(), m, moves.Limits{Moves: 4}))
		want(t, "moves", m.Made(), 4)
	})
}

func TestAKilledRunIsTakenUp(t *testing.T) {
	inCloud(t, [][]int64{{2, 1, 1}, {1, 1}, {1}}, func(t *testing.T, n *nova) {
		n.reasons["h1"], n.reasons["h2"], n.servers["v5"].State = Consolidating, Consolidating, "stopped"
		must(t, errors.Join(n.Migrate(t.Context(), "v3", "h0", false), n.Migrate(t.Context(), "v5", "h0", true)))
		must(t, consolidate(t.Context(), n.mover(true), unlimited))
		want(t, "in use", n.inUse(), []string{"h0"})
		want(t, "disabled", n.disabled(), nil)
		want(t, "the stopped server", n.servers["v5"].State, "stopped")
	})
}

func TestAStoppedServerMovesOnlyIfAsked(t *testing.T) {
	inCloud(t, [][]int64{{1}, nil}, func(t *testing.T, n *nova) {
		n.servers["v0"].State, n.reasons["h0"] = "stopped", "a bad fan"
		for _, cold := range []bool{false, true} {
			stuck, err := n.mover(cold).Drain(t.Context(), []string{"h0"}, false)
			must(t, err)
			want(t, "moved", []bool{len(stuck) == 0, n.servers["v0"].Server == Server{Host: "h1", State: "stopped"}}, []bool{cold, cold})
		}
		want(t, "the reason", n.reasons["h0"], "a bad fan")
	})
}

func TestNothingChangesWithoutTheRightsOrTheLock(t *testing.T) {
	inCloud(t, [][]int64{{1}, {1}}, func(t *testing.T, n *nova) {
		m := n.mover(false)
		m.Held = func(context.Context) bool { return false }
		wantError(t, consolidate(t.Context(), m, unlimited), "lock")
		n.forbidden = true
		wantError(t, m.Start(t.Context()), "needs an admin's credentials")
		want(t, "changes", n.changes, 0)
	})
}

func TestARoundStopsAtAFailedCommandAndGoesOnLater(t *testing.T) {
	inCloud(t, [][]int64{{4, 4}, {4}, {4}, nil, {1}, nil}, func(t *testing.T, n *nova) {
		n.servers["v4"].State, n.reasons["h5"] = "stopped", "a bad fan"
		var (
			mu     sync.Mutex
			broken = "h2"
			todo   = []string{"h0", "h1", "h2", "h3", "h4", "h5"}
			runs   = map[string]int{}
		)
		work := Work{
			Host: func(_ context.Context, host string) error {
				mu.Lock()
				defer mu.Unlock()
				if runs[host]++; slices.Contains(n.inUse(), host) || n.disabled()[host] != Maintenance || host == broken {
					return errors.New("it broke")
				}
				return nil
			},
			Done: func(host string) error {
				todo = slices.DeleteFunc(todo, func(other string) bool { return other == host })
				return nil
			},
		}
		_, err := n.mover(false).Maintain(t.Context(), todo, 0, work)
		wantError(t, err, "h2 stays disabled: it broke")

		broken = ""
		round, err := n.mover(false).Maintain(t.Context(), todo, 0, work)
		must(t, err)
		want(t, "skipped", round.Skipped, []string{"h4", "h5"})
		want(t, "runs", runs, map[string]int{"h0": 1, "h1": 1, "h2": 2, "h3": 1})
		want(t, "disabled", n.disabled(), map[string]string{"h5": "a bad fan"})
	})
}

func TestPowerLeavesAloneAHostThatHasChanged(t *testing.T) {
	inCloud(t, make([][]int64, 7), func(t *testing.T, n *nova) {
		n.reasons["h5"], n.reasons["h6"] = PoweredOff, PoweringOff
		m := n.mover(false)
		n.reasons["h1"] = "a bad fan"
		time.AfterFunc(11*time.Second, func() { n.with(func() { n.servers["late"] = &server{Server: Server{Host: "h2"}, cpus: 1} }) })
		var switched []string
		action := func(_ context.Context, host string) error {
			if switched = append(switched, host); host == "h3" {
				return errors.New("no answer from the BMC")
			} else if host == "h0" || host == "h6" {
				n.with(func() { n.off[host] = time.Now() })
			}
			return nil
		}
		err := m.Power(t.Context(), moves.Switching{Off: []string{"h0", "h1", "h2", "h3", "h4"}, On: []string{"h5"}}, action, action)
		wantError(t, err, "BMC")
		wantError(t, err, "h4 has not gone down")
		want(t, "switched", switched, []string{"h5", "h6", "h0", "h3", "h4"})
		want(t, "disabled", n.disabled(), map[string]string{"h0": PoweredOff, "h1": "a bad fan", "h6": PoweredOff})
	})
}

func TestACommandGetsTheHostAsOneArgumentAndNoShell(t *testing.T) {
	var output strings.Builder
	action, err := Command(`printf '[%s]' "two words" $HOME`, &output)
	must(t, err)
	must(t, action(t.Context(), "a; b"))
	want(t, "output", output.String(), "[two words][$HOME][a; b]")
	for line, text := range map[string]string{"": "empty", "no-such-program": "not found", `true "open`: "quote"} {
		_, err := Command(line, io.Discard)
		wantError(t, err, text)
	}
}

// testdata/version1.round is what that format first wrote, and never changes.
func TestTheRoundFileLastsUntilItsRoundEnds(t *testing.T) {
	stored, err := OpenRoundFile("testdata/version1.round")
	must(t, err)
	want(t, "stored", stored.Done, []string{"h1", "h2"})

	path := filepath.Join(t.TempDir(), "round.json")
	open := func() *RoundFile {
		f, err := OpenRoundFile(path)
		must(t, err)
		return f
	}
	must(t, open().Add("east1", "west1"))
	must(t, open().End([]string{"west1", "west2"}))
	want(t, "done", open().Done, []string{"east1"})
	must(t, open().End([]string{"east1"}))
	want(t, "done", open().Done, nil)
	for text, cause := range map[string]string{`{"version": 2}`: "version 2", "hosts": "damaged"} {
		must(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := OpenRoundFile(path)
		wantError(t, err, cause)
	}
}

func TestARoundCountsOnTheHostsThatAKilledRunLeftDisabled(t *testing.T) {
	inCloud(t, [][]int64{{4}, nil}, func(t *testing.T, n *nova) {
		n.reasons["h1"] = Maintenance
		round := n.cloud(false).Maintain([]string{"h0", "h1"}, moves.Waves{})
		want(t, "waves and skipped hosts", []int{len(round.Waves), len(round.Skipped)}, []int{2, 0})
	})
}
