package fleet

import (
	"context"

	"nova-crossfill/internal/core/model"
	"nova-crossfill/internal/openstack/nova/object"
)

// eachCell asks the cells that are answering. One that fails is logged and left out, as in nova.
func (f *Fleet) eachCell(ctx context.Context, ask func(context.Context, CellRows) error) {
	for _, uuid := range f.cellUUIDs() {
		c, up := f.Cell(uuid)
		if !up {
			continue
		}
		ctx, cancel := context.WithTimeout(ctx, cellPatience)
		if err := ask(ctx, f.nova.Open(c)); err != nil {
			f.log.Warnf("Going on without cell %s: %v", c.Name, err)
		}
		cancel()
	}
}

// Neighbours counts, for ImagePropertiesWeigher, the servers whose images share properties with this one.
func (f *Fleet) Neighbours(ctx context.Context, image *model.Image) map[string]map[string]int {
	neighbours := object.NewNeighbours(image)
	f.eachCell(ctx, func(ctx context.Context, c CellRows) error { return c.CountNeighbours(ctx, neighbours) })
	return neighbours.Counts
}

// OldestCompute returns the lowest service version of nova-compute in any cell, or 0 if there is none.
func (f *Fleet) OldestCompute(ctx context.Context) (oldest int) {
	seen := false
	f.eachCell(ctx, func(ctx context.Context, c CellRows) error {
		version, found, err := c.OldestCompute(ctx)
		if found && (!seen || version < oldest) {
			oldest, seen = version, true
		}
		return err
	})
	return oldest
}
