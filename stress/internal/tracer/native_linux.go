package tracer

import (
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// nativeFrame names an instruction outside Go as well as its file allows: by function
// and line, by function, or by offset in the file.
func (p *Process) nativeFrame(pc uintptr) Frame {
	at := p.place(pc)
	if at.frames == nil {
		path, offset := p.mapping(uint64(pc))
		frame := Frame{Function: fmt.Sprintf("%s+%#x", filepath.Base(path), offset)}
		if file, err := elf.Open(path); err == nil {
			symbolize(file, offset, &frame)
			_ = file.Close() // Only read.
		}
		at.frames = []Frame{frame}
	}
	return at.frames[0]
}

// mapping returns the file that the child has mapped at pc, and pc's offset in it.
func (p *Process) mapping(pc uint64) (path string, offset uint64) {
	maps, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", p.pid)) // A dead child has none.
	for line := range strings.Lines(string(maps)) {
		var start, end uint64
		var access string
		if _, err := fmt.Sscanf(line, "%x-%x %s %x", &start, &end, &access, &offset); err != nil || pc < start || pc >= end {
			continue
		}
		if i := strings.IndexAny(line, "/["); i >= 0 {
			return strings.TrimSpace(line[i:]), pc - start + offset
		}
	}
	return "memory", pc
}

func symbolize(file *elf.File, offset uint64, frame *Frame) {
	var address uint64
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_LOAD && offset-segment.Off < segment.Filesz {
			address = offset - segment.Off + segment.Vaddr
		}
	}
	// Either table may have been stripped, and so may the line table.
	static, _ := file.Symbols()
	dynamic, _ := file.DynamicSymbols()
	for _, symbol := range append(dynamic, static...) {
		if elf.ST_TYPE(symbol.Info) == elf.STT_FUNC && address-symbol.Value < symbol.Size {
			frame.Function = fmt.Sprintf("%s+%#x", symbol.Name, address-symbol.Value)
		}
	}
	debug, err := file.DWARF()
	if err != nil {
		return
	}
	unit, err := debug.Reader().SeekPC(address)
	if err != nil {
		return
	}
	var line dwarf.LineEntry
	if lines, _ := debug.LineReader(unit); lines != nil && lines.SeekPC(address, &line) == nil {
		frame.File, frame.Line = line.File.Name, line.Line
	}
}
