package critical

func (s *Section) list() {}
