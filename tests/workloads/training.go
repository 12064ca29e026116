// A hot call to a function that Go finds too large to inline, unless a profile asks for it.
package main

import "time"

var sink uint64

func large(x uint64) uint64 {
	x = (x ^ x>>7) * 3
	x = (x ^ x>>9) * 5
	x = (x ^ x>>11) * 7
	x = (x ^ x>>13) * 9
	x = (x ^ x>>15) * 11
	x = (x ^ x>>17) * 13
	x = (x ^ x>>19) * 15
	x = (x ^ x>>21) * 17
	x = (x ^ x>>23) * 19
	x = (x ^ x>>25) * 21
	x = (x ^ x>>27) * 23
	return x
}

func step(x uint64) uint64 {
	return large(x) | 1 // HOT
}

func main() {
	x := large(uint64(time.Now().Unix())) // COLD
	for i := 0; i < 15000000; i++ {
		x = step(x)
	}
	sink = x
}
