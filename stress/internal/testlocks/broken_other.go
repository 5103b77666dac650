//go:build !linux

package testlocks

var brokenOnThisSystem []Specimen
