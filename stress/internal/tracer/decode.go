package tracer

// An instruction is what the tracer needs to know of one machine instruction.
type instruction struct {
	size       uintptr // 0 if it could not be decoded
	systemCall bool
	private    bool      // it surely touches no memory that other threads share
	atomic     bool      // it is an atomic operation or orders memory
	call       bool      // it calls a function
	callee     uintptr   // the function that it calls; 0 for an indirect call
	branches   []uintptr //nolint:unused // Where a conditional jump can go. Only x86 has them listed.
	constant   uintptr   // where it loads a constant from, if that lies among the instructions
}

// longestInstruction is the most bytes that one instruction has on any supported processor.
const longestInstruction = 15
