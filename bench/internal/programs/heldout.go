package programs

import (
	"runtime"
	"strconv"
	"time"

	"github.com/threadcritical/threadcritical/bench/internal/measure"
)

// The locks are never tuned to the programs in this file, which show whether tuning carries over to others.

// ConnectionPool lends out four connections, and has the other callers wait for one.
// A query computes for a microsecond, and one in 16 gives up the processor, as if for a reply.
func ConnectionPool() func(random uint64) {
	type connection struct{ lastUsed time.Time }
	var mu mutex
	returned, idle, query := newCond(&mu), []*connection{{}, {}, {}, {}}, measure.WorkOf(time.Microsecond)
	return func(random uint64) {
		mu.Lock()
		for len(idle) == 0 {
			returned.Wait()
		}
		conn := idle[len(idle)-1]
		idle = idle[:len(idle)-1]
		mu.Unlock()

		if query.Do(); random>>60 == 0 {
			runtime.Gosched()
		}
		conn.lastUsed = time.Now()

		mu.Lock()
		idle = append(idle, conn)
		mu.Unlock()
		returned.Signal()
	}
}

// Broker publishes a message to the four subscribers of one of 32 topics, each of which keeps its
// latest 16 under a lock of its own. One request in 256 replaces a topic's oldest subscriber instead.
func Broker() func(random uint64) {
	type subscriber struct {
		mu       mutex
		latest   [16]string
		received int
	}
	var mu rwMutex
	names, topics := make([]string, 32), map[string][]*subscriber{}
	for i := range names {
		names[i] = "orders/" + strconv.Itoa(i)
		topics[names[i]] = []*subscriber{{}, {}, {}, {}}
	}
	return func(random uint64) {
		topic := names[random>>59]
		if random>>40%256 == 0 {
			mu.Lock()
			defer mu.Unlock()
			topics[topic] = append(topics[topic][1:], new(subscriber))
			return
		}
		message := strconv.FormatUint(random, 10)
		mu.RLock()
		defer mu.RUnlock()
		for _, s := range topics[topic] {
			s.mu.Lock()
			s.latest[s.received%len(s.latest)] = message
			s.received++
			s.mu.Unlock()
		}
	}
}
