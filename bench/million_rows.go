package main

import (
	"fmt"
	"slices"
)

// hubProgram is the hub's name among processor times.
const hubProgram = "atoll"

// gathered joins some rounds of each run.
func gathered[T any](runs []fleetRun, rounds func(fleetRun) []T) (all []T) {
	for _, run := range runs {
		all = slices.Concat(all, rounds(run))
	}
	return all
}

// growthRow compares the time for each copy in the largest fleet with that in a smaller one.
func growthRow(what string, smaller, largest []fleetRun, of func(fleetRun) cost) row {
	each := func(runs []fleetRun) spread {
		return spreadOf(runs, func(r fleetRun) float64 { return of(r).seconds() * 1e6 / float64(r.copies) })
	}
	ratio := each(largest).median / each(smaller).median
	return row{
		measure: fmt.Sprintf("%s, for each of %d copies", what, largest[0].copies), atoll: each(largest).format(0, " µs"),
		baseline: fmt.Sprintf("%s of %d", each(smaller).format(0, " µs"), smaller[0].copies),
		result:   fmt.Sprintf("%.2fx", ratio), target: fmt.Sprintf("<= %gx, linear", linear), met: ratio <= linear,
		notes: []string{cpuNote("the largest", gathered(largest, func(r fleetRun) []cost { return []cost{of(r)} }))},
	}
}

func sizeNote(runs []fleetRun) string {
	return fmt.Sprintf("%d copies: delivery %s, the hub's CPU %s, restart %s, added live heap %s, peak %s, and %s in the restart", runs[0].copies,
		spreadOf(runs, func(r fleetRun) float64 { return r.delivery.seconds() }).format(1, " s"),
		spreadOf(runs, func(r fleetRun) float64 { return r.delivery.cpu[hubProgram].Seconds() }).format(1, " s"),
		spreadOf(runs, func(r fleetRun) float64 { return r.restart.seconds() }).format(1, " s"),
		spreadOf(runs, func(r fleetRun) float64 { return r.grown.live / (1 << 20) }).format(0, " MiB"),
		spreadOf(runs, func(r fleetRun) float64 { return r.peak / (1 << 20) }).format(0, " MiB"),
		spreadOf(runs, func(r fleetRun) float64 { return r.restartPeak / (1 << 20) }).format(0, " MiB"))
}

func copyMemoryRow(runs []fleetRun) row {
	resident := spreadOf(runs, fleetRun.residentEach)
	return row{
		measure: fmt.Sprintf("Resident memory for each of %d copies", runs[0].copies), atoll: resident.format(0, " bytes"),
		baseline: "the same hub before", result: fmt.Sprintf("%.2f KiB", resident.median/1024), target: "<= 1 KiB", met: resident.median <= 1024,
		notes: []string{"live heap: " + spreadOf(runs, fleetRun.liveEach).format(0, " bytes")},
	}
}

// editRow compares the hub's work for an edit before and after the bulk was delivered to the same members.
func editRow(runs []fleetRun) row {
	among, alone := gathered(runs, func(r fleetRun) []editing { return r.edits }), gathered(runs, func(r fleetRun) []editing { return r.lone })
	cpu := func(e editing) float64 { return e.cpu[hubProgram].Seconds() * 1000 / editsInRound }
	note := func(title string, rounds []editing) string {
		return fmt.Sprintf("%s: %s until every member has it, %s", title,
			spreadOf(rounds, func(e editing) float64 { return e.seconds() * 1000 / editsInRound }).format(0, " ms"),
			spreadOf(rounds, func(e editing) float64 { return e.runs / editsInRound }).format(0, " controller runs"))
	}
	ratio := spreadOf(among, cpu).median / spreadOf(alone, cpu).median
	return row{
		measure: fmt.Sprintf("The hub's CPU for one edit among %d copies", runs[0].copies), atoll: spreadOf(among, cpu).format(0, " ms"),
		baseline: spreadOf(alone, cpu).format(0, " ms") + " without them",
		result:   fmt.Sprintf("%.2fx", ratio), target: fmt.Sprintf("<= %gx", linear), met: ratio <= linear,
		notes: []string{note("among them", among), note("without them", alone)},
	}
}

func hangingRow(runs []fleetRun) row {
	beside, apart := gathered(runs, func(r fleetRun) []cost { return r.beside }), gathered(runs, func(r fleetRun) []cost { return r.apart })
	each := func(c cost) float64 { return c.seconds() * 1000 / editsInRound }
	ratio := spreadOf(beside, each).median / spreadOf(apart, each).median
	return row{
		measure: "An edit to the others while a tenth of the members hang", atoll: spreadOf(beside, each).format(0, " ms"),
		baseline: spreadOf(apart, each).format(0, " ms") + " while none does",
		result:   fmt.Sprintf("%.2fx", ratio), target: "<= 1.2x", met: ratio <= 1.2,
		notes: []string{cpuNote("hanging", beside), cpuNote("none", apart)},
	}
}
