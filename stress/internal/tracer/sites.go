package tracer

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"
)

// A Site is an instruction before which it can matter that a thread is frozen: one that may use
// shared memory, or that calls the standard library. Between two sites a thread does nothing that
// others can see, so one stop there is as good as another.
type Site struct {
	PC uintptr
	// Sync is set on an atomic operation, and on a call that may lock, signal or wait.
	Sync bool
}

// Functions returns the first addresses of this program's functions that have sites, in order.
// They are the ones written in Go outside the standard library, and [wakingFunctions].
var Functions = sync.OnceValue(func() (entries []uintptr) {
	for f := runtime.FuncForPC(lastInstruction()); f != nil; f = runtime.FuncForPC(f.Entry() - 1) {
		if hasSites(f.Entry()) {
			entries = append(entries, f.Entry())
		}
	}
	slices.Reverse(entries)
	return entries
})

// wakingFunctions are where the standard library goes on after a wake, and acts on what it then
// finds. No site of the caller lies in that window.
var wakingFunctions = []string{"sync.(*Cond).Wait", "sync.(*WaitGroup).Wait"}

func lastInstruction() uintptr {
	pc := Address(runtime.Gosched)
	for stride := uintptr(1 << 30); stride > 0; stride /= 2 {
		if runtime.FuncForPC(pc+stride) != nil {
			pc += stride
		}
	}
	return pc
}

func hasSites(entry uintptr) bool {
	at := describe(entry)
	if at.kind == native {
		return false
	}
	f := at.outermost()
	if f.generated() { // A wrapper, into which the method that it calls may be inlined.
		return !isStandard(f.pkg()) && !f.ofHarness()
	}
	return f.UserCode() && !strings.HasSuffix(f.File, ".s") || slices.Contains(wakingFunctions, f.Function)
}

// Sites returns the sites of the function that starts at entry.
func Sites(entry uintptr) (sites []Site) {
	constants := map[uintptr]bool{}
	for pc := entry; inFunction(entry, pc); {
		inst := decode(pc, ownCode(pc, longestInstruction))
		if inst.size == 0 {
			pc = nextLine(entry, pc)
			continue
		}
		if inst.constant != 0 { // A breakpoint there would change its value.
			constants[inst.constant], constants[inst.constant+inst.size] = true, true
		}
		if site, ok := siteAt(pc, inst); ok {
			sites = append(sites, site)
		}
		pc += inst.size
	}
	return slices.DeleteFunc(sites, func(s Site) bool { return constants[s.PC] })
}

// inFunction is false in the padding after a function, which has no line.
func inFunction(entry, pc uintptr) bool { return lineIn(entry, pc) > 0 }

func lineIn(entry, pc uintptr) int {
	f := runtime.FuncForPC(pc)
	if f == nil || f.Entry() != entry {
		return 0
	}
	_, line := f.FileLine(pc)
	return line
}

// nextLine returns where the line next changes, which is always the start of an instruction.
func nextLine(entry, pc uintptr) uintptr {
	for line := lineIn(entry, pc); lineIn(entry, pc) == line; {
		pc++
	}
	return pc
}

func siteAt(pc uintptr, inst instruction) (site Site, ok bool) {
	if inst.private && !inst.call {
		return Site{}, false
	}
	at := describe(pc)
	if at.kind == native || at.outermost().generated() && !slices.ContainsFunc(at.frames, Frame.UserCode) {
		return Site{}, false
	}
	if inst.callee == 0 {
		return Site{pc, inst.atomic || inst.call || at.frames[0].atomic()}, true
	}
	callee := describe(inst.callee)
	if callee.kind == native {
		return Site{PC: pc}, true
	}
	switch f := callee.outermost(); {
	case f.UserCode() && !strings.HasSuffix(f.File, ".s"): // It has sites of its own.
		return Site{}, false
	case hasAnyPrefix(f.Function, syncCalls):
		return Site{pc, true}, true
	default:
		return Site{PC: pc}, f.pkg() != "" && f.pkg() != "runtime" || hasAnyPrefix(f.Function, memoryCalls)
	}
}

// The compiler also calls the runtime to allocate, to grow the stack and to tell the race
// detector of an access. Such a call is in neither list, and is no site.
var (
	syncCalls = []string{
		"runtime.chan", "runtime.closechan", "runtime.select", "runtime.newproc", "runtime.Gosched", "runtime.cgocall",
		"sync.", "sync/atomic.", "internal/sync.", "context.", "time.", "syscall.", "os.", "net.", "io.", "weak.",
	}
	memoryCalls = []string{"runtime.map", "runtime.memmove", "runtime.typed", "runtime.growslice", "runtime.duff"}
)

// ownCode returns size bytes of this program's code. The child's are the same.
func ownCode(pc, size uintptr) []byte {
	known := reflect.ValueOf(runtime.Gosched).UnsafePointer()
	return unsafe.Slice((*byte)(unsafe.Add(known, pc-uintptr(known))), size)
}

// SiteStack returns the calls that are inlined at pc in this program, innermost first.
func SiteStack(pc uintptr) []Frame {
	frames := framesAt(pc)
	if !slices.ContainsFunc(frames, Frame.UserCode) {
		// The tables leave out the wrapper of a go or defer statement where its call is inlined.
		if entry := framesAt(runtime.FuncForPC(pc).Entry()); entry[0].UserCode() {
			return append(frames, entry[0])
		}
	}
	return frames
}

// SiteName identifies the site at pc by its function, so that it survives a change elsewhere.
func SiteName(pc uintptr) string {
	entry := runtime.FuncForPC(pc).Entry()
	name := describe(entry).outermost().Function
	// The instances of a generic function share a name.
	twins := strings.Repeat("'", slices.Index(functionsNamed(name), entry))
	return fmt.Sprintf("%s%s+%#x", name, twins, pc-entry)
}

// SiteNamed returns the site that has this [SiteName], if the program has one.
func SiteNamed(name string) (pc uintptr, ok bool) {
	function := strings.TrimRight(name[:max(strings.LastIndexByte(name, '+'), 0)], "'")
	for _, entry := range functionsNamed(function) {
		for _, site := range Sites(entry) {
			if SiteName(site.PC) == name {
				return site.PC, true
			}
		}
	}
	return 0, false
}

func functionsNamed(name string) []uintptr { return functionsByName()[name] }

var functionsByName = sync.OnceValue(func() map[string][]uintptr {
	byName := map[string][]uintptr{}
	for _, entry := range Functions() {
		name := describe(entry).outermost().Function
		byName[name] = append(byName[name], entry)
	}
	return byName
})
