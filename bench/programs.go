package main

import (
	"container/list"
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/threadcritical/threadcritical/bench/internal/measure"
)

// A program builds its data with new locks, and returns one operation on it.
type program func(newLock func() sync.Locker) (op func(*measure.Member), finish func())

func programCases() []measure.Case {
	programs := []struct {
		name  string
		build program
	}{{"sharded map", shardedMap}, {"LRU cache", lruCache}, {"logger", logger}, {"work queue", workQueue}}
	var cases []measure.Case
	for _, p := range programs {
		for _, procs := range gridProcs {
			for _, goroutines := range []int{8, 1000} {
				l := load(func(newLock func() sync.Locker, d time.Duration) measure.Sample {
					op, finish := p.build(newLock)
					defer finish()
					return measure.Crowd{Size: goroutines, Brief: true}.Run(d, op)
				})
				cases = append(cases, l.against("program", fmt.Sprintf("P=%d G=%d %s", procs, goroutines, p.name), procs, mutex, section))
			}
		}
	}
	return cases
}

// shardedMap writes one time in eight, over 16 shards.
func shardedMap(newLock func() sync.Locker) (func(*measure.Member), func()) {
	var locks [16]sync.Locker
	var shards [16]map[uint64]uint64
	for i := range shards {
		locks[i], shards[i] = newLock(), map[uint64]uint64{}
	}
	return func(m *measure.Member) {
		key := m.Random >> 50
		m.Lock(locks[key%16])
		defer locks[key%16].Unlock()
		if old := shards[key%16][key]; m.Random>>40%8 == 0 {
			shards[key%16][key] = old + 1
		}
	}, func() {}
}

// lruCache holds half of the keys, and computes a missing value outside the lock.
func lruCache(newLock func() sync.Locker) (func(*measure.Member), func()) {
	const capacity = 2048
	l, order, index, compute := newLock(), list.New(), map[uint64]*list.Element{}, measure.WorkOf(300)
	return func(m *measure.Member) {
		key := m.Random >> 52
		m.Lock(l)
		entry := index[key]
		if entry != nil {
			order.MoveToFront(entry)
		}
		l.Unlock()
		if entry != nil {
			return
		}
		compute.Do()
		m.Lock(l)
		defer l.Unlock()
		if index[key] == nil {
			index[key] = order.PushFront(key)
		}
		if order.Len() > capacity {
			delete(index, order.Remove(order.Back()).(uint64))
		}
	}, func() {}
}

// logger formats a line outside the lock, and buffers and writes it inside.
func logger(newLock func() sync.Locker) (func(*measure.Member), func()) {
	out, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	must(err == nil)
	l, buffer := newLock(), make([]byte, 0, 8192)
	return func(m *measure.Member) {
		var space [96]byte
		line := time.Now().AppendFormat(space[:0], time.RFC3339Nano)
		line = append(strconv.AppendUint(append(line, " served request "...), m.Random, 16), '\n')
		m.Lock(l)
		defer l.Unlock()
		if buffer = append(buffer, line...); len(buffer) > 4096 {
			_, err := out.Write(buffer)
			must(err == nil)
			buffer = buffer[:0]
		}
	}, func() { must(out.Close() == nil) }
}

// workQueue takes a job of up to 2 µs, does it, and queues the one that follows from it.
func workQueue(newLock func() sync.Locker) (func(*measure.Member), func()) {
	l, jobs, longest := newLock(), make([]measure.Work, 1024), uint64(measure.WorkOf(2*µs))
	return func(m *measure.Member) {
		m.Lock(l)
		job := jobs[0]
		jobs = jobs[1:]
		l.Unlock()
		job.Do()
		m.Lock(l)
		defer l.Unlock()
		jobs = append(jobs, measure.Work(m.Random>>33%longest))
	}, func() {}
}
