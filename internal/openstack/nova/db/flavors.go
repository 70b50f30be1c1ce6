package db

import (
	"context"
	"database/sql"

	"nova-crossfill/internal/core/model"
)

// Flavor is a row of the API database's flavors.
type Flavor struct {
	model.Flavor
	ID       string
	Disabled bool
}

// Flavors returns every flavor, private ones too, smallest first.
func (d *DB) Flavors(ctx context.Context) ([]Flavor, error) {
	var (
		all   []Flavor
		f     Flavor
		key   sql.NullString
		value string
	)
	err := d.api.each(ctx, "SELECT f.flavorid, f.name, f.vcpus, f.memory_mb, COALESCE(f.root_gb, 0), COALESCE(f.ephemeral_gb, 0), f.swap,"+
		" COALESCE(f.disabled, 0), s.`key`, COALESCE(s.value, '') FROM flavors f LEFT JOIN flavor_extra_specs s ON s.flavor_id = f.id"+
		" ORDER BY f.vcpus, f.memory_mb, f.root_gb, f.id", nil,
		[]any{&f.ID, &f.Name, &f.VCPUs, &f.MemoryMB, &f.RootGB, &f.EphemeralGB, &f.SwapMB, &f.Disabled, &key, &value}, func() {
			if len(all) == 0 || all[len(all)-1].ID != f.ID {
				f.ExtraSpecs = map[string]string{}
				all = append(all, f)
			}
			if key.Valid {
				f.ExtraSpecs[key.String] = value
			}
		})
	return all, err
}

// RequiredTraits returns the traits that some flavor requires, sorted.
func (d *DB) RequiredTraits(ctx context.Context) (traits []string, err error) {
	var trait string
	err = d.api.each(ctx, "SELECT DISTINCT SUBSTRING_INDEX(s.`key`, ':', -1) FROM flavor_extra_specs s WHERE s.`key` LIKE 'trait%:%' AND s.value = 'required' ORDER BY 1",
		nil, []any{&trait}, func() { traits = append(traits, trait) })
	return traits, err
}
