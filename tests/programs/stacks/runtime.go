// Spends its time in C, called through cgo, and in the garbage collector.
package main

/*
static volatile long sink;
__attribute__((noinline)) void c_leaf(void) { for (long i = 0; i < 40000000; i++) sink += i; }
__attribute__((noinline)) void c_entry(void) { c_leaf(); sink++; }
*/
import "C"

import "runtime"

type node struct{ next *node }

var list *node

//go:noinline
func callC() { C.c_entry() }

func main() {
	callC()
	for i := 0; i < 500000; i++ {
		list = &node{list}
	}
	for i := 0; i < 10; i++ {
		runtime.GC()
	}
}
