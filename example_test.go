package threadcritical_test

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/threadcritical/threadcritical"
)

func ExampleMutex() {
	var (
		mu      threadcritical.Mutex
		total   int
		workers sync.WaitGroup
	)
	for n := range 5 {
		workers.Go(func() {
			mu.Lock()
			defer mu.Unlock()
			total += n
		})
	}
	workers.Wait()
	fmt.Println(total)
	// Output: 10
}

func ExampleMutex_LockContext() {
	var mu threadcritical.Mutex
	mu.Lock() // A holder that takes too long.

	ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
	defer cancel()
	if err := mu.LockContext(ctx); err != nil {
		fmt.Println("gave up:", err)
		return
	}
	defer mu.Unlock()
	// Output: gave up: context deadline exceeded
}

func ExampleCond_WaitContext() {
	var (
		mu   threadcritical.Mutex
		jobs []string
	)
	added := threadcritical.NewCond(&mu)
	next := func(ctx context.Context) (string, error) {
		mu.Lock()
		defer mu.Unlock()
		for len(jobs) == 0 {
			if err := added.WaitContext(ctx); err != nil {
				return "", err
			}
		}
		job := jobs[0]
		jobs = jobs[1:]
		return job, nil
	}

	go func() {
		mu.Lock()
		defer mu.Unlock()
		jobs = append(jobs, "compile")
		added.Signal()
	}()
	ctx, cancel := context.WithCancel(context.Background())
	fmt.Println(next(ctx))
	cancel()
	_, err := next(ctx)
	fmt.Println(err)
	// Output:
	// compile <nil>
	// context canceled
}
