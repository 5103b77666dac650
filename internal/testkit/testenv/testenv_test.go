package testenv_test

import (
	"fmt"
	"os"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/internal/testkit/testenv"
)

func ExampleGo() {
	<-testenv.Go(func() { fmt.Println("on another goroutine") })
	// Output: on another goroutine
}

func TestIsolateRunsTheTestInAnotherProcess(t *testing.T) {
	t.Run("a name (with) pattern+characters", func(t *testing.T) {
		if testenv.Isolate(t, "GREETING=hello") {
			require.Equal(t, "hello", os.Getenv("GREETING"))
		}
	})
}

func TestTempDirGoesWithItsContents(t *testing.T) {
	var dir string
	t.Run("user", func(t *testing.T) {
		dir = testenv.TempDir(t)
		require.NoError(t, os.Mkdir(dir+"/inner", 0o700))
		require.NoError(t, os.WriteFile(dir+"/inner/file", nil, 0o600))
	})
	require.NoDirExists(t, dir)
}

// A verdict keeps the message of a fatal failure, and ends the goroutine by a panic.
type verdict struct{ testing.TB }

func (verdict) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func failure(t *testing.T, f func(testing.TB)) (message string) {
	defer func() { message, _ = recover().(string) }()
	f(verdict{t})
	return ""
}

func TestIsolatePassesOnAFailure(t *testing.T) {
	if testenv.InChild(t) {
		t.Fatal("broken on purpose")
	}
	require.Contains(t, failure(t, func(tb testing.TB) { testenv.Isolate(tb) }), "broken on purpose")
}

func TestAHangFailsWithAllStacks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, hang := range []func(testing.TB){
			func(tb testing.TB) { testenv.Eventually(tb, "nothing", func() bool { return false }) },
			func(tb testing.TB) { testenv.Receive(tb, "nothing", make(chan int)) },
		} {
			require.Regexp(t, `(?s)for: nothing.*goroutine \d+.*TestAHangFailsWithAllStacks`, failure(t, hang))
		}
	})
}
