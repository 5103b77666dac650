package parking

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
	"github.com/threadcritical/threadcritical/internal/wait/waitq"
)

func Example() {
	var word atomic.Uint32
	go func() {
		word.Store(1)
		Wake(&word, 1)
	}()
	fmt.Println(Wait(&word, 0, &waitq.Limit{}, (*waitq.Waiter).Sleep))
	// Output: true
}

// neighbours returns words that share a bucket.
func neighbours(n int) (found []*atomic.Uint32) {
	words := make([]atomic.Uint32, 4*n*len(buckets))
	for i := 0; len(found) < n; i++ {
		if bucketOf(&words[i]) == bucketOf(&words[0]) {
			found = append(found, &words[i])
		}
	}
	return found
}

func TestWordsInOneBucketAreKeptApart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		words := neighbours(3)
		woken := make(chan *atomic.Uint32)
		for _, word := range words {
			go func() {
				Wait(word, 0, &waitq.Limit{}, (*waitq.Waiter).Sleep)
				woken <- word
			}()
			synctest.Wait()
		}
		for _, i := range []int{1, 2, 0} {
			require.Equal(t, 1, Wake(words[i], 3))
			require.Same(t, words[i], <-woken)
		}
	})
}

func TestTableKeepsNothingOnceWaitersHaveLeft(t *testing.T) {
	words := neighbours(3)
	var group sync.WaitGroup
	for i := range 12 {
		group.Go(func() {
			for round := range uint32(200) {
				limit := waitq.For(time.Microsecond)
				assert.Equal(t, round != 0, Wait(words[i%3], round, &limit, (*waitq.Waiter).Sleep))
			}
		})
	}
	testenv.Finishes(t, "every waiter", group.Wait)
	require.Nil(t, bucketOf(words[0]).Load())
}
