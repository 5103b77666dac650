// Package lazycache has a bug that the race detector passes and stress.Explore finds.
//
//	go test -race ./examples/lazycache          passes
//	go test ./examples/lazycache -explore-bug   fails, and shows the line
package lazycache

import "sync"

// A Cache loads the value of each key on first use. The zero Cache is empty.
type Cache struct {
	mu     sync.RWMutex
	values map[string]string
}

func (c *Cache) lookUp(key string) (string, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	value, ok := c.values[key]
	return value, ok
}

func (c *Cache) store(key, value string) string {
	if c.values == nil {
		c.values = map[string]string{}
	}
	c.values[key] = value
	return value
}

// GetRacily is meant to call load once for each key. Every access is under the lock, and yet it is wrong.
func (c *Cache) GetRacily(key string, load func() string) string {
	if value, ok := c.lookUp(key); ok {
		return value
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.store(key, load())
}

// Get calls load once for each key.
func (c *Cache) Get(key string, load func() string) string {
	if value, ok := c.lookUp(key); ok {
		return value
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if value, ok := c.values[key]; ok { // Somebody may have come in between the two locks.
		return value
	}
	return c.store(key, load())
}
