package child

// excerptPart is enough for a panic with its stack, or a race report.
const excerptPart = 8 << 10

// An excerpt keeps the beginning and the end of what is written to it.
type excerpt struct {
	head, tail []byte
	cut        bool
}

func (e *excerpt) Write(p []byte) (int, error) {
	room := min(excerptPart-len(e.head), len(p))
	e.head = append(e.head, p[:room]...)
	e.tail = append(e.tail, p[room:]...)
	if extra := len(e.tail) - excerptPart; extra > 0 {
		e.tail, e.cut = e.tail[extra:], true
	}
	return len(p), nil
}

func (e *excerpt) String() string {
	if e.cut {
		return string(e.head) + "\n[...]\n" + string(e.tail)
	}
	return string(e.head) + string(e.tail)
}
