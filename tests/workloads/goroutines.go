// A goroutine that spends its time in a leaf with no frame of its own.
package main

//go:noinline
func leaf(seed uint64) uint64 {
	for i := 0; i < 100000; i++ {
		seed = seed*6364136223846793005 + 1
	}
	return seed
}

//go:noinline
func middle(seed uint64) uint64 {
	return leaf(seed) + 1
}

//go:noinline
func worker(done chan uint64) {
	var seed uint64
	for i := 0; i < 2000; i++ {
		seed = middle(seed)
	}
	done <- seed
}

func main() {
	done := make(chan uint64)
	go worker(done)
	<-done
}
