//go:build !unix

package measure

import "time"

// cpuTime is not measured here: Windows counts it in ticks too coarse for a short round.
func cpuTime() time.Duration { return 0 }
