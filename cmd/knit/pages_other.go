//go:build !linux

package main

func warmHeap() {}
