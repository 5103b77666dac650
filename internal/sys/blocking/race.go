//go:build race && (darwin || openbsd)

package blocking

import "runtime"

func raceDisable() { runtime.RaceDisable() }
func raceEnable()  { runtime.RaceEnable() }
