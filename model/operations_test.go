// Package model holds the Spin model of the lock, and the test that ties it to the code.
package model

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const listFile = "operations.txt"

var update = flag.Bool("update", false, "rewrite "+listFile)

// A source is a file of the protocol.
type source struct {
	file string
	only []string // The functions that count, if not all do.
}

var (
	// The other functions of mutex.go and rwmutex.go are one swap and a call into the rest.
	// Nothing in spin.go counts: whatever it does, the model lets a waiter try or not.
	goSources = []source{
		{"mutex.go", []string{"held", "move", "take"}},
		{"rwmutex.go", []string{"Downgrade"}},
		{file: "unlock_amd64.go"},
		{file: "unlock_other.go"},
		{file: "contend.go"},
		{file: "contend_os.go"},
		{file: "release.go"},
		{file: "watchdog.go"},
		{file: "readers.go"},
		{file: "readertable.go"},
		{file: "internal/wait/lockstate/room.go"},
	}

	// Calls that touch shared memory: sync/atomic, the queues, the OS, and package thread.
	sharedCall = regexp.MustCompile(`\.((Load|Store|Swap|CompareAndSwap|Add|Or|And)(Uint32)?|` +
		`Push|Withdraw|SleepForLock|Empty|Wake|Suspended|Block|Unblock|spin)$|^backEnd\.`)
	sharedField = regexp.MustCompile(`^(Held|Wanted)$`)
	// Arguments that belong to the protocol. Tuning constants do not.
	protocolValue = regexp.MustCompile(`^(true|false|(lockstate|waitq)\.\w+|\w+First|newcomer|trying|admitted)$`)

	cFunction  = regexp.MustCompile(`(?ms)^\w[^\n(]*?(\w+)\([^\n]*\) \{\n(.*?)^\}`)
	cComment   = regexp.MustCompile(`(?s)/\*.*?\*/`)
	cOperation = regexp.MustCompile(`\b(\w+)\((?:&?s->([\w.]+)|s\b)`)
)

func TestModelHasSeenTheCodesSharedMemoryOperations(t *testing.T) {
	got := goOperations(t) + cOperations(t)
	if *update {
		require.NoError(t, os.WriteFile(listFile, []byte(got), 0o644))
	}
	require.Equal(t, read(t, listFile), got,
		"the protocol has changed: bring the model into line, run check.sh, then run this test with -update")
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func entry(file, function string, operations []string) string {
	if len(operations) == 0 {
		return ""
	}
	return fmt.Sprintf("%s %s\n\t%s\n", file, function, strings.Join(operations, "\n\t"))
}

func goOperations(t *testing.T) string {
	type function struct {
		file string
		*ast.FuncDecl
	}
	var functions []function
	for _, source := range goSources {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join("..", source.file), nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for _, decl := range file.Decls {
			if f, ok := decl.(*ast.FuncDecl); ok && (source.only == nil || slices.Contains(source.only, f.Name.Name)) {
				functions = append(functions, function{filepath.Base(source.file), f})
			}
		}
	}
	// Calling a function that has operations is one too, so repeat until no more are found.
	shared := map[string]bool{}
	for {
		known, list := len(shared), ""
		for _, f := range functions {
			if found := operationsIn(f.Body, shared); len(found) > 0 {
				shared[f.Name.Name] = true
				list += entry(f.file, f.Name.Name, found)
			}
		}
		if len(shared) == known {
			return list
		}
	}
}

// operationsIn lists the operations of body in the order in which they are written.
func operationsIn(body ast.Node, shared map[string]bool) (found []string) {
	ast.Inspect(body, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.IfStmt:
			// What only the lockcheck tag turns on is no part of the protocol.
			return types.ExprString(node.Cond) != "checking"
		case *ast.CallExpr:
			callee := types.ExprString(node.Fun)
			path := strings.Split(callee, ".")
			name := path[len(path)-1]
			if sharedCall.MatchString(callee) {
				name = strings.Join(path[len(path)-2:], ".")
			} else if !shared[name] {
				break
			}
			var values []string
			for _, arg := range node.Args {
				values = append(values, types.ExprString(arg))
			}
			values = slices.DeleteFunc(values, func(v string) bool { return !protocolValue.MatchString(v) })
			found = append(found, name+"("+strings.Join(values, ", ")+")")
		case *ast.SelectorExpr:
			if sharedField.MatchString(node.Sel.Name) {
				found = append(found, node.Sel.Name)
			}
		}
		return true
	})
	return found
}

// cOperations lists the calls that are given the shared state, or a word of the lock in it.
func cOperations(t *testing.T) (list string) {
	const file = "threadcritical.c"
	source := cComment.ReplaceAllString(read(t, filepath.Join("..", "internal", "cside", "csource", file)), "")
	for _, function := range cFunction.FindAllStringSubmatch(source, -1) {
		var found []string
		for _, call := range cOperation.FindAllStringSubmatch(function[2], -1) {
			if call[1] != "PEEK" && call[1] != "POKE" {
				found = append(found, call[1]+"("+call[2]+")")
			}
		}
		list += entry(file, function[1], found)
	}
	return list
}
