// Has both Go and C code, so that the C linker makes the program.
package main

/*
static __attribute__((noinline)) int in_c(int x) { return x * 7; }
*/
import "C"

//go:noinline
func inGo(x int) int { return int(C.in_c(C.int(x))) + 1 }

func main() { println(inGo(3)) }
