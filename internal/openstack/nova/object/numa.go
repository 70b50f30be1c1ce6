package object

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"nova-crossfill/internal/core/model"
)

type hostCell struct {
	ID           int     `json:"id"`
	Socket       *int    `json:"socket"`
	Shared       []int   `json:"cpuset"`
	SharedUsed   int64   `json:"cpu_usage"`
	Dedicated    []int   `json:"pcpuset"`
	Pinned       []int   `json:"pinned_cpus"`
	Siblings     [][]int `json:"siblings"`
	MemoryMB     int64   `json:"memory"`
	MemoryUsedMB int64   `json:"memory_usage"`
	Pages        []in[struct {
		SizeKB   int64 `json:"size_kb"`
		Total    int64 `json:"total"`
		Used     int64 `json:"used"`
		Reserved int64 `json:"reserved"`
	}] `json:"mempages"`
	Networks in[networkMetadata] `json:"network_metadata"`
}

func readNUMA(h *model.Host, text []byte) error {
	var topology in[struct {
		Cells []in[hostCell] `json:"cells"`
	}]
	if err := json.Unmarshal(text, &topology); err != nil {
		return err
	}
	if !topology.isSet() {
		return readOldNUMA(h, text)
	}
	for _, o := range topology.Data.Cells {
		cell, err := o.Data.model()
		if err != nil {
			return err
		}
		h.Facts.NUMA = append(h.Facts.NUMA, cell)
	}
	return nil
}

func (c *hostCell) model() (model.NUMACell, error) {
	slices.Sort(c.Shared)
	slices.Sort(c.Dedicated)
	free := make(map[int]bool, len(c.Dedicated))
	for _, cpu := range c.Dedicated {
		free[cpu] = true
	}
	for _, cpu := range c.Pinned {
		delete(free, cpu)
	}
	cell := model.NUMACell{
		ID: c.ID, Socket: *cmp.Or(c.Socket, new(model.Unknown)),
		SharedCPUs: int64(len(c.Shared)), SharedUsed: c.SharedUsed,
		DedicatedCPUs: int64(len(c.Dedicated)), DedicatedFree: int64(len(free)),
		Overlap:     slices.Equal(c.Shared, c.Dedicated),
		FreeThreads: make([]uint8, len(c.Siblings)),
		MemoryMB:    c.MemoryMB, MemoryUsedMB: c.MemoryUsedMB,
		Networks: model.Networks(c.Networks.Data),
	}
	for core, threads := range c.Siblings {
		if len(threads) > math.MaxUint8 {
			return cell, errors.New("a core has more than 255 threads")
		}
		cell.Threads = max(cell.Threads, uint8(len(threads)))
		for _, cpu := range threads {
			if free[cpu] {
				cell.FreeThreads[core]++
			}
		}
	}
	for _, o := range c.Pages {
		if o.Data.SizeKB < 1 {
			return cell, errors.New("a page size is not positive")
		}
		cell.Pages = append(cell.Pages, model.PagePool(o.Data))
	}
	slices.SortStableFunc(cell.Pages, func(a, b model.PagePool) int { return cmp.Compare(a.SizeKB, b.SizeKB) })
	return cell, nil
}

// readOldNUMA reads the form from before versioned objects, which knows nothing of pinning.
func readOldNUMA(h *model.Host, text []byte) error {
	var topology struct {
		Cells []struct {
			ID     int                         `json:"id"`
			CPUs   string                      `json:"cpus"`
			Used   int64                       `json:"cpu_usage"`
			Memory struct{ Total, Used int64 } `json:"mem"`
		} `json:"cells"`
	}
	if err := json.Unmarshal(text, &topology); err != nil {
		return err
	}
	for _, c := range topology.Cells {
		cpus, err := parseCPUs(c.CPUs)
		if err != nil {
			return err
		}
		h.Facts.NUMA = append(h.Facts.NUMA, model.NUMACell{
			ID: c.ID, Socket: model.Unknown, SharedCPUs: int64(len(cpus)), SharedUsed: c.Used,
			MemoryMB: c.Memory.Total, MemoryUsedMB: c.Memory.Used,
		})
	}
	return nil
}
