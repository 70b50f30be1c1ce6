package scheduler

import (
	"context"
	"maps"
	"slices"

	"nova-crossfill/internal/core/model"
)

// maxDetours is how many hosts beyond a cut-off list are asked about for a
// better fit. All of them are asked about before a refusal.
const maxDetours = 8

// offerBook is what Placement has offered one request. A nil book has no offers.
type offerBook struct {
	model.Offers
	detours int
	// exhaustive is set once the listed hosts have been found wanting.
	exhaustive bool
}

func (b *offerBook) narrowed() bool { return b.Partial && !b.exhaustive && b.detours >= maxDetours }

func (b *offerBook) current() *model.Offers {
	if b == nil {
		return nil
	}
	offers := b.Offers
	offers.Partial = b.Partial && !b.narrowed()
	return &offers
}

// widen brings back the hosts that were passed over, and reports whether there were any.
func (b *offerBook) widen() bool {
	if b == nil || !b.narrowed() {
		return false
	}
	b.exhaustive = true
	return true
}

// lacks reports whether Placement has yet to be asked about a picked host.
func (b *offerBook) lacks(picks []model.Pick) bool {
	return b != nil && slices.ContainsFunc(picks, func(p model.Pick) bool { return p.Candidate == nil })
}

// add copies the offers in, since concurrent requests share them.
func (b *offerBook) add(offers *model.Offers, wanted func(hostUUID string) bool) {
	maps.Copy(b.Providers, offers.Providers)
	for host, candidates := range offers.Candidates {
		if wanted(host) {
			b.Candidates[host] = slices.Concat(b.Candidates[host], candidates)
		}
	}
}

// fetch runs the request's queries into the book, and reports whether any answer was cut off.
func (s *search) fetch(ctx context.Context, req *model.Request, wanted func(hostUUID string) bool) (partial bool, err error) {
	for _, query := range []*model.Query{&req.Query, req.Fallback} {
		if query == nil {
			continue
		}
		// One group gives a few candidates for each host. Several can give a factorial number.
		limit := 0
		if len(query.Groups) > 1 {
			limit = s.options.MaxCandidates
		}
		offers, err := s.fleet.Offers(ctx, *query, limit)
		if err != nil {
			return false, err
		}
		s.offers.add(offers, wanted)
		partial = partial || offers.Partial
	}
	return partial, nil
}

func (s *search) askPlacement(ctx context.Context) (err error) {
	s.offers = &offerBook{Offers: model.Offers{Candidates: map[string][]model.Candidate{}, Providers: map[string]model.Provider{}}}
	s.offers.Partial, err = s.fetch(ctx, s.req, func(string) bool { return true })
	return err
}

// askAbout fetches the candidates of the picked hosts that a cut-off list left out.
func (s *search) askAbout(ctx context.Context, picks []model.Pick) error {
	for _, pick := range picks {
		uuid := pick.Host.UUID
		if _, asked := s.offers.Candidates[uuid]; asked {
			continue
		}
		s.offers.Candidates[uuid] = nil
		s.offers.detours++
		one := *s.req
		s.narrow(&one, uuid)
		if _, err := s.fetch(ctx, &one, func(host string) bool { return host == uuid }); err != nil {
			return err
		}
	}
	return nil
}

// askForSpare finds what is free on child and sharing providers, of each class that the request may take from one.
func (s *search) askForSpare(ctx context.Context) error {
	s.offers.Spare = map[model.Class]map[string][]string{}
	for class := range s.req.Demand.All() {
		probe := model.Resources{}.With(class, 1)
		switch {
		case class == model.DiskGB && s.fleet.Sharing():
			// A pool is in no host's tree, so only a request for something of the host's pairs the two.
			probe = probe.With(model.MemoryMB, 1)
		case class <= model.Bandwidth:
			continue
		}
		offers, err := s.fleet.Offers(ctx, model.Query{Groups: []model.ResourceGroup{{Resources: probe}}}, 0)
		if err != nil {
			return err
		}
		maps.Copy(s.offers.Providers, offers.Providers)
		s.offers.Spare[class] = suppliers(offers, class)
	}
	return nil
}

// suppliers returns the providers from which each host's candidates take the class.
func suppliers(offers *model.Offers, class model.Class) map[string][]string {
	byHost := map[string][]string{}
	for host, candidates := range offers.Candidates {
		for _, candidate := range candidates {
			for provider, amounts := range candidate.Allocations {
				if amounts.Of(class) > 0 && !slices.Contains(byHost[host], provider) {
					byHost[host] = append(byHost[host], provider)
				}
			}
		}
	}
	return byHost
}
