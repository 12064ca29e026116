// Each goroutine starts with a small stack and outgrows it, which the runtime handles on another.
package main

//go:noinline
func deep(levels int) int {
	var pad [64]int
	pad[levels%64] = levels
	if levels == 0 {
		return 0
	}
	return deep(levels-1) + pad[3]
}

func main() {
	for i := 0; i < 8000; i++ {
		done := make(chan int)
		go func() { done <- deep(90) }()
		<-done
	}
}
