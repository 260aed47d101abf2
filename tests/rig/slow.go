//go:build slow

package rig

const slow = true
