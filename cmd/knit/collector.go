package main

import (
	"os"
	"runtime"
	"runtime/debug"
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
		pace(firstHeap / leastGoal * 100)
	}
}

// pace sets the growth that the collector allows, and sets it anew after the next collection.
func pace(percent uint64) {
	debug.SetGCPercent(int(percent))
	runtime.AddCleanup(new(*byte), func(struct{}) {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		live := max(stats.NextGC*100/(100+percent), leastGoal)
		goal := max(firstHeap, min(4*live, roomyHeap), live+live/2)
		pace((goal - live) * 100 / live)
	}, struct{}{})
}
