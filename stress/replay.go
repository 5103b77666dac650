package stress

import (
	"fmt"
	"hash/crc32"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"
)

// replayVariable holds "<tag of a call>:<token>", so that a test replays without being edited.
const replayVariable = "THREADCRITICAL_REPLAY"

// A replay identifies a trial, and the stop in it at which something went wrong.
type replay struct {
	scenario Scenario
	seed     uint64 // of the trial
	pattern  int    // which pattern or plan the trial followed
	hit      int    // which visit to where, from 1; 0 if no thread was frozen
	where    string
}

func (r replay) String() string {
	return fmt.Sprintf("%s,%d,%d,%d,%s", r.scenario, r.seed, r.pattern, r.hit, r.where)
}

func parseReplay(token string) (*replay, error) {
	if fields := strings.SplitN(token, ",", 5); len(fields) == 5 {
		scenario := Scenario(fields[0])
		seed, seedErr := strconv.ParseUint(fields[1], 10, 64)
		pattern, patternErr := strconv.ParseUint(fields[2], 10, 16)
		hit, hitErr := strconv.ParseUint(fields[3], 10, 31)
		if scenario.Promise() != "" && seedErr == nil && patternErr == nil && hitErr == nil {
			return &replay{scenario, seed, int(pattern), int(hit), fields[4]}, nil
		}
	}
	return nil, fmt.Errorf("%q is not a replay token; copy one from a violation's report", token)
}

func (c call) tag() string { return fmt.Sprintf("%08x:", crc32.ChecksumIEEE([]byte(c.id))) }

func replayFromEnvironment(c call) []Option {
	if token, ok := strings.CutPrefix(os.Getenv(replayVariable), c.tag()); ok {
		return []Option{Replay(token)}
	}
	return nil
}

// replayCommand returns a line for the system's shell that repeats c with token.
func (c call) replayCommand(token string) string {
	words := os.Args
	if info, ok := debug.ReadBuildInfo(); ok && c.test != "" {
		words = append([]string{"go", "test", "-count=1"}, buildFlags(info)...)
		words = append(words, "-run", testPattern(c.test), strings.TrimSuffix(info.Path, ".test"))
		if args := usersArgs(os.Args[1:]); len(args) > 0 {
			words = append(append(words, "-args"), args...)
		}
	}
	line := replayVariable + "=" + quote(c.tag()+token)
	if runtime.GOOS == "windows" {
		line = "$env:" + line + "; &"
	}
	for _, word := range words {
		line += " " + quote(word)
	}
	return line
}

// buildFlags returns the flags of this build that move instructions about.
func buildFlags(info *debug.BuildInfo) (flags []string) {
	for _, setting := range info.Settings {
		switch setting.Key {
		case "-race", "-tags", "-gcflags", "-trimpath":
			flags = append(flags, setting.Key+"="+setting.Value)
		}
	}
	if mode := testing.CoverMode(); mode != "" {
		flags = append(flags, "-covermode="+mode)
	}
	return flags
}

// quote protects word from sh or, on Windows, from PowerShell.
func quote(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./="
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	if runtime.GOOS == "windows" {
		return "'" + strings.ReplaceAll(word, "'", "''") + "'"
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
