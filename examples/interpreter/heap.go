package main

import (
	"context"
	"errors"

	"github.com/threadcritical/threadcritical/critical"
	"github.com/threadcritical/threadcritical/thread"
)

// A value is a number, or the place of a cell in the heap. The empty list is the number 0.
type value struct {
	number int
	isCell bool
}

type cell struct {
	head, tail value
	moved      bool // During a collection: head is the cell's new place.
}

// A heap is shared by all machines. They change it only in the global section, but
// read cells and shuffle their stacks with no lock, so moving cells needs them stopped.
type heap struct {
	world       thread.Group
	machines    map[*machine]bool
	cells       []cell
	spare       []cell
	used        int
	collections int
}

var errHeapFull = errors.New("the heap is full")

func newHeap(cells int) *heap {
	return &heap{machines: map[*machine]bool{}, cells: make([]cell, cells), spare: make([]cell, cells)}
}

// cons replaces the top two values of m's stack with a cell that holds them.
func (h *heap) cons(m *machine) error {
	critical.Enter() // Cells may move while this waits, so the two values stay on the stack.
	defer critical.Leave()
	if h.used == len(h.cells) {
		if err := h.collect(); err != nil {
			return err
		}
		if h.used == len(h.cells) {
			return errHeapFull
		}
	}
	tail, head := m.pop(), m.pop()
	m.push(h.place(cell{head: head, tail: tail}))
	return nil
}

func (h *heap) place(c cell) value {
	h.cells[h.used] = c
	h.used++
	return value{number: h.used - 1, isCell: true}
}

// collect copies the cells that some stack can reach to the spare half, and drops the rest.
//
// Preconditions: the caller holds the global section. So every other machine either reaches
// a safe point or waits for the section, which counts as stopped; none stops holding it.
func (h *heap) collect() error {
	if err := h.world.Suspend(context.Background()); err != nil {
		return err
	}
	old := h.cells
	h.cells, h.spare, h.used = h.spare, old, 0
	move := func(v *value) {
		if !v.isCell {
			return
		}
		if c := &old[v.number]; !c.moved {
			*c = cell{head: h.place(*c), moved: true}
		}
		*v = old[v.number].head
	}
	for m := range h.machines {
		for i := range m.stack {
			move(&m.stack[i])
		}
	}
	for i := 0; i < h.used; i++ {
		move(&h.cells[i].head)
		move(&h.cells[i].tail)
	}
	h.collections++
	return h.world.Resume()
}
