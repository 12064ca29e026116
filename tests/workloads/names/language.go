// Spends its time in one Go method.
package main

type counter struct{ sum uint64 }

//go:noinline
func (c *counter) hot() {
	for i := uint64(0); i < 300000000; i++ {
		c.sum += i ^ c.sum>>3
	}
}

func main() {
	new(counter).hot()
}
