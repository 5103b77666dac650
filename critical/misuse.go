package critical

import "strconv"

func tooDeep(call string) string {
	return "critical: " + call + " would overflow the depth of the section"
}

func (s *Section) notHeld(call string) string {
	name := "Section." + call + " of a section"
	if s == Global() {
		if call == "Unlock" {
			call = "Leave or Unlock"
		}
		name = call + " of the global section"
	}
	owner := s.state.Owner()
	switch {
	case owner == 0:
		return "critical: " + name + " that is not locked"
	case s.byThread():
		return "critical: " + name + " that another thread holds"
	default:
		return "critical: " + name + " that another goroutine holds (goroutine " + strconv.FormatInt(owner, 10) + ")"
	}
}
