//go:build !race && (darwin || openbsd)

package blocking

func raceDisable() {}
func raceEnable()  {}
