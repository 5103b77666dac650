package thread

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/threadcritical/threadcritical/internal/cside/identity"
	"github.com/threadcritical/threadcritical/internal/wait/lockstate"
	"github.com/threadcritical/threadcritical/thread/internal/osthread"
)

// Info describes one OS thread. For an [Unmanaged] one, only OSID, Name and CPUTime are set.
type Info struct {
	ID           uint64
	OSID         int64
	Name         string
	State        State
	SuspendCount int
	GlobalDepth  int           // Levels held of the global section.
	CPUTime      time.Duration // Negative where the system does not tell.
}

// List describes every OS thread of the process: this package's by ID, then the rest by OSID.
// A started thread that finished while it held the global section stays listed, as [Done].
//
// List stops nothing and waits for no thread, so it works while threads are suspended or
// deadlocked; each row is read at a slightly different moment. If the system cannot
// list its threads, List returns this package's along with the error.
func List() ([]Info, error) {
	osids, err := osthread.All()
	if err != nil {
		err = fmt.Errorf("thread: List: %w", err)
	}
	list := listManaged()
	ours := make(map[int64]bool, len(list))
	for _, info := range list {
		ours[info.OSID] = ours[info.OSID] || info.State != Done
	}
	slices.Sort(osids)
	for _, osid := range osids {
		if !ours[osid] {
			// Either query fails if the thread has just exited.
			name, _ := osthread.Name(osid)
			list = append(list, Info{OSID: osid, Name: name, CPUTime: orUnknown(osthread.CPUTime(osid))})
		}
	}
	return list, err
}

func listManaged() []Info {
	var list []Info
	for _, value := range registry.Range {
		list = append(list, value.(*Thread).info())
	}
	if t := finishedHolder.Load(); t != nil && !slices.ContainsFunc(list, func(info Info) bool { return info.ID == t.id }) {
		list = append(list, t.info())
	}
	slices.SortFunc(list, func(a, b Info) int { return cmp.Compare(a.ID, b.ID) })
	return list
}

func (t *Thread) info() Info {
	return Info{
		ID:           t.id,
		OSID:         t.OSID(),
		Name:         t.Name(),
		State:        t.State(),
		SuspendCount: t.SuspendCount(),
		GlobalDepth:  t.host.Load().globalDepth(),
		CPUTime:      orUnknown(t.CPUTime()),
	}
}

func orUnknown(used time.Duration, err error) time.Duration {
	if err != nil {
		return -1
	}
	return used
}

// Dump writes [List] to w, in one Write, as a table under a line of totals. Names are quoted.
// If only this package's threads can be listed, the text says so, and that is not an error.
func Dump(w io.Writer) error {
	list, listErr := List()
	var text bytes.Buffer
	text.WriteString(totals(list) + "\n")
	if holder := globalHolder(list); holder != "" {
		text.WriteString("global section: held by " + holder + "\n")
	}
	if listErr != nil {
		text.WriteString("other OS threads are missing: " + listErr.Error() + "\n")
	}
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, err := table.Write(rows(list))
	if err := errors.Join(err, table.Flush()); err != nil {
		return err
	}
	_, err = text.WriteTo(w)
	return err
}

func totals(list []Info) string {
	var count [Done + 1]int
	for _, info := range list {
		count[info.State]++
	}
	alive := len(list) - count[Done]
	return fmt.Sprintf("OS threads: %d, managed: %d, running: %d, blocked: %d, suspended: %d",
		alive, alive-count[Unmanaged], count[Running], count[Blocked], count[Suspended])
}

// globalHolder names the holder of the global section, or returns "" if it is free.
func globalHolder(list []Info) string {
	for _, info := range list {
		if info.GlobalDepth > 0 {
			return fmt.Sprintf("%s (%v) at depth %d", label(info.ID, info.Name), info.State, info.GlobalDepth)
		}
	}
	global := lockstate.GlobalSection()
	holder, depth := global.Section.Holder()
	if identity.ThreadIdentity != nil {
		holder = global.Goroutine.Load()
	}
	switch {
	case depth == 0:
		return ""
	case holder == 0:
		return fmt.Sprintf("C code at depth %d", depth)
	default:
		return fmt.Sprintf("goroutine %d at depth %d", holder, depth)
	}
}

func rows(list []Info) []byte {
	text := []byte("ID\tOSID\tSTATE\tSUSPEND\tDEPTH\tCPU\tNAME\n")
	for _, info := range list {
		cpu, name := "-", "-"
		if info.CPUTime >= 0 {
			cpu = info.CPUTime.Round(time.Microsecond).String()
		}
		if info.Name != "" {
			name = strconv.Quote(info.Name)
		}
		if info.State == Unmanaged {
			text = fmt.Appendf(text, "-\t%d\t-\t-\t-\t%s\t%s\n", info.OSID, cpu, name)
			continue
		}
		text = fmt.Appendf(text, "%d\t%d\t%v\t%d\t%d\t%s\t%s\n",
			info.ID, info.OSID, info.State, info.SuspendCount, info.GlobalDepth, cpu, name)
	}
	return text
}
