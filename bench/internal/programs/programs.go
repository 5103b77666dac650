package programs

import (
	"container/list"
	"os"
	"strconv"
	"time"

	"github.com/threadcritical/threadcritical/bench/internal/measure"
)

type shard[Lock mutex | rwMutex] struct {
	mu    Lock
	items map[uint64]uint64
	_     [64]byte
}

func newShards[Lock mutex | rwMutex]() *[16]shard[Lock] {
	var shards [16]shard[Lock]
	for i := range shards {
		shards[i].items = map[uint64]uint64{}
	}
	return &shards
}

// ShardedCounters looks a count up in one of 16 shards, and one time in eight adds to it.
func ShardedCounters() func(random uint64) {
	shards := newShards[mutex]()
	return func(random uint64) {
		key := random >> 50
		shard := &shards[key%16]
		shard.mu.Lock()
		defer shard.mu.Unlock()
		if old := shard.items[key]; random>>40%8 == 0 {
			shard.items[key] = old + 1
		}
	}
}

// ShardedMap reads from one of 16 shards, or one time in eight writes to it.
func ShardedMap() func(random uint64) {
	shards := newShards[rwMutex]()
	return func(random uint64) {
		key := random >> 50
		shard := &shards[key%16]
		if random>>40%8 == 0 {
			shard.mu.Lock()
			defer shard.mu.Unlock()
			shard.items[key] = key
			return
		}
		shard.mu.RLock()
		defer shard.mu.RUnlock()
		if value, ok := shard.items[key]; ok && value != key {
			panic("the map is corrupt")
		}
	}
}

// ReadMostlyCache looks up one of 512 host names. One request in 2,048 drops
// its entry instead, and the next to miss it computes it again.
func ReadMostlyCache() func(random uint64) {
	var mu rwMutex
	hosts, addresses, resolve := make([]string, 512), map[string]string{}, measure.WorkOf(time.Microsecond)
	for i := range hosts {
		hosts[i] = "host-" + strconv.Itoa(i) + ".example.com"
		addresses[hosts[i]] = "192.0.2.1"
	}
	return func(random uint64) {
		host := hosts[random>>55]
		if random>>40%2048 == 0 {
			mu.Lock()
			delete(addresses, host)
			mu.Unlock()
			return
		}
		mu.RLock()
		_, cached := addresses[host]
		mu.RUnlock()
		if !cached {
			resolve.Do()
			mu.Lock()
			addresses[host] = "192.0.2.1"
			mu.Unlock()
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
