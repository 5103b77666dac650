package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/thread"
)

// operands says how many values each word needs on the stack. Any other word is a number.
var operands = map[string]int{
	"dup": 1, "drop": 1, "swap": 2, "over": 2, "+": 2,
	"cons": 2, "head": 1, "tail": 1,
	"begin": 0, "while": 1, "repeat": 0,
}

type instruction struct {
	word     string
	operands int
	argument int // A number's value, or where while and repeat jump to.
}

func compile(script string) ([]instruction, error) {
	var code []instruction
	var open []int // The begins and whiles that have no repeat yet.
	for pc, word := range strings.Fields(script) {
		need, known := operands[word]
		in := instruction{word: word, operands: need}
		switch {
		case word == "begin" || word == "while":
			open = append(open, pc)
		case word == "repeat":
			n := len(open)
			if n < 2 || code[open[n-2]].word != "begin" || code[open[n-1]].word != "while" {
				return nil, errors.New("repeat without begin and while")
			}
			in.argument, code[open[n-1]].argument, open = open[n-2], pc, open[:n-2]
		case !known:
			var err error
			if in.argument, err = strconv.Atoi(word); err != nil {
				return nil, fmt.Errorf("unknown word %q", word)
			}
		}
		code = append(code, in)
	}
	if len(open) > 0 {
		return nil, errors.New("a loop has no repeat")
	}
	return code, nil
}

// A machine runs one script on one thread.
type machine struct {
	heap   *heap
	thread *thread.Thread
	code   []instruction
	pc     int
	stack  []value
}

func start(h *heap, name, script string) (*machine, error) {
	code, err := compile(script)
	if err != nil {
		return nil, err
	}
	m := &machine{heap: h, code: code}
	m.thread = thread.New(m.run, thread.Options{Name: name, Group: &h.world})
	return m, m.thread.Start()
}

func (m *machine) run(self *thread.Thread) error {
	critical.Do(func() { m.heap.machines[m] = true })
	defer critical.Do(func() { delete(m.heap.machines, m) })
	for ; m.pc < len(m.code); m.pc++ {
		// Between instructions every value is on the stack, where a collection finds it.
		if err := self.Safepoint(); err != nil {
			return err
		}
		if err := m.step(m.code[m.pc]); err != nil {
			return fmt.Errorf("%s: %w", m.code[m.pc].word, err)
		}
	}
	return nil
}

func (m *machine) step(in instruction) error {
	top := len(m.stack) - 1
	if len(m.stack) < in.operands {
		return errors.New("too few values on the stack")
	}
	switch in.word {
	case "dup":
		m.push(m.stack[top])
	case "drop":
		m.pop()
	case "swap":
		m.stack[top], m.stack[top-1] = m.stack[top-1], m.stack[top]
	case "over":
		m.push(m.stack[top-1])
	case "+":
		a, b := m.pop(), m.pop()
		if a.isCell || b.isCell {
			return errors.New("not a number")
		}
		m.push(value{number: a.number + b.number})
	case "cons":
		return m.heap.cons(m)
	case "head", "tail":
		if !m.stack[top].isCell {
			return errors.New("not a cell")
		}
		if c := m.heap.cells[m.pop().number]; in.word == "head" {
			m.push(c.head)
		} else {
			m.push(c.tail)
		}
	case "begin":
	case "while":
		if m.pop() == (value{}) {
			m.pc = in.argument
		}
	case "repeat":
		m.pc = in.argument
	default:
		m.push(value{number: in.argument})
	}
	return nil
}

func (m *machine) push(v value) { m.stack = append(m.stack, v) }

func (m *machine) pop() value {
	v := m.stack[len(m.stack)-1]
	m.stack = m.stack[:len(m.stack)-1]
	return v
}
