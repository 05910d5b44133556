package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"time"
)

// A build keeps most of what it allocates until it exits, so collecting early
// frees little and costs a fifth of the run. The heap may therefore reach
// firstHeap, and then four times what is live, until that would pass roomyHeap;
// from there on it may grow by half.
const (
	firstHeap = 128 << 20
	roomyHeap = 640 << 20
	// The runtime's least goal is this much for each 100 percent.
	leastGoal = 4 << 20
)

// tuneCollector sets the collector's pace, unless the user has.
func tuneCollector() {
	runtime.MemProfileRate = 0
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		const percent = firstHeap / leastGoal * 100
		debug.SetGCPercent(percent)
		go pace(percent)
	}
}

// pace sets the growth that the collector allows anew after each collection. It looks
// by the clock: on busy cores a cleanup would run only hundreds of megabytes later.
func pace(percent uint64) {
	var stats runtime.MemStats
	for range time.Tick(20 * time.Millisecond) {
		seen := stats.NumGC
		if runtime.ReadMemStats(&stats); stats.NumGC == seen {
			continue
		}
		live := max(stats.NextGC*100/(100+percent), leastGoal)
		goal := max(firstHeap, min(4*live, roomyHeap), live+live/2)
		percent = (goal - live) * 100 / live
		debug.SetGCPercent(int(percent))
	}
}
