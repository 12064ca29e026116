// The assembly of Go's hashes uses the frame pointer for data.
package main

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha512"
)

//go:noinline
func work(bytes []byte) {
	for i := 0; i < 60; i++ {
		md5.Sum(bytes)
		sha1.Sum(bytes)
		sha512.Sum512(bytes)
	}
}

func main() {
	work(make([]byte, 1<<20))
}
