package programs

import (
	"container/list"
	"os"
	"strconv"
	"time"

	"github.com/threadcritical/threadcritical/bench/internal/measure"
)

// ShardedCounters looks a count up in one of 16 shards, and one time in eight adds to it.
func ShardedCounters() func(random uint64) {
	shards := make([]struct {
		mu     mutex
		counts map[uint64]uint64
		_      [64]byte
	}, 16)
	for i := range shards {
		shards[i].counts = map[uint64]uint64{}
	}
	return func(random uint64) {
		key := random >> 50
		shard := &shards[key%16]
		shard.mu.Lock()
		defer shard.mu.Unlock()
		if old := shard.counts[key]; random>>40%8 == 0 {
			shard.counts[key] = old + 1
		}
	}
}

// LRUCache holds half of the keys, and computes a missing value outside the lock.
func LRUCache() func(random uint64) {
	const capacity = 2048
	var mu mutex
	order, index, compute := list.New(), map[uint64]*list.Element{}, measure.WorkOf(300)
	return func(random uint64) {
		key := random >> 52
		mu.Lock()
		entry := index[key]
		if entry != nil {
			order.MoveToFront(entry)
		}
		mu.Unlock()
		if entry != nil {
			return
		}
		compute.Do()
		mu.Lock()
		defer mu.Unlock()
		if index[key] == nil {
			index[key] = order.PushFront(key)
		}
		if order.Len() > capacity {
			delete(index, order.Remove(order.Back()).(uint64))
		}
	}
}

// Logger formats a line outside the lock, and buffers and writes it inside.
func Logger() func(random uint64) {
	file, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0) // Closed when it is collected.
	if err != nil {
		panic(err)
	}
	var mu mutex
	buffer := make([]byte, 0, 8192)
	return func(random uint64) {
		var space [96]byte
		line := time.Now().AppendFormat(space[:0], time.RFC3339Nano)
		line = append(strconv.AppendUint(append(line, " served request "...), random, 16), '\n')
		mu.Lock()
		defer mu.Unlock()
		if buffer = append(buffer, line...); len(buffer) > 4096 {
			if _, err := file.Write(buffer); err != nil {
				panic(err)
			}
			buffer = buffer[:0]
		}
	}
}

// WorkQueue takes a job of up to 2 µs, does it, and queues the one that follows from it.
// It has jobs for 1,024 goroutines at once.
func WorkQueue() func(random uint64) {
	var mu mutex
	jobs, longest := make([]measure.Work, 1024), uint64(measure.WorkOf(2*time.Microsecond))
	return func(random uint64) {
		mu.Lock()
		job := jobs[0]
		jobs = jobs[1:]
		mu.Unlock()
		job.Do()
		mu.Lock()
		defer mu.Unlock()
		jobs = append(jobs, measure.Work(random>>33%longest))
	}
}
