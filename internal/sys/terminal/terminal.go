// Package terminal makes text from users and their programs safe to print.
package terminal

import (
	"strconv"
	"strings"
)

// Escape replaces each character that a terminal would obey or hide by its Go escape.
func Escape(line string) string { return escape(line, "") }

// EscapeLines is like [Escape], but keeps newlines and tabs.
func EscapeLines(text string) string { return escape(text, "\n\t") }

func escape(text, kept string) string {
	var safe strings.Builder
	for _, r := range text {
		if strconv.IsGraphic(r) || strings.ContainsRune(kept, r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return safe.String()
}
