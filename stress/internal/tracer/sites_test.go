//go:build amd64 || 386 || arm64

package tracer_test

import (
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/threadcritical/threadcritical/stress/internal/tracer"
)

func TestSitesAreInOtherModulesAndNotInTheStandardLibraryOrTheHarness(t *testing.T) {
	has := func(f reflect.Value) bool { return slices.Contains(tracer.Functions(), f.Pointer()) }
	assert.True(t, has(reflect.ValueOf(assert.True)))
	assert.True(t, has(reflect.ValueOf(addInOneLine)))
	assert.False(t, has(reflect.ValueOf(strings.Fields)))
	assert.False(t, has(reflect.ValueOf(tracer.Sites)))
}

func addInOneLine(n *atomic.Int32) { n.Store(n.Load() + 1) }

func TestOneLineCanHoldSeveralSitesAndEachKeepsItsName(t *testing.T) {
	sites := tracer.Sites(reflect.ValueOf(addInOneLine).Pointer())
	synchronizing := slices.DeleteFunc(slices.Clone(sites), func(s tracer.Site) bool { return !s.Sync })
	require.GreaterOrEqual(t, len(synchronizing), 2)
	for _, site := range sites {
		pc, ok := tracer.SiteNamed(tracer.SiteName(site.PC))
		assert.True(t, ok && pc == site.PC, tracer.SiteName(site.PC))
	}
}
