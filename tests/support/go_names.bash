# What the tests of each version of Go share.
# shellcheck shell=bash

# assert_go_table_read SOURCE [FLAGS...]: stripping leaves main's functions and their lines as the
# symbol table and DWARF had them.
assert_go_table_read() {
	GOCACHE=$BATS_FILE_TMPDIR/go GOFLAGS='' CC=gcc CGO_ENABLED=1 \
		go build "${@:2}" -o program "$NAMES/$1"
	strip -o stripped program
	symbolize symbols program | grep ' main\.' | cut -d' ' -f1,3 | sed 's/\.abi0$//' >theirs
	assert_contains "$(<theirs)" main.main
	diff theirs <(symbolize symbols stripped | grep ' main\.' | cut -d' ' -f1,3)
	awk '{ print $1 }' theirs | while read -r start; do
		printf '%x\n' $((0x$start)) $((0x$start + 12))
	done >addresses
	symbolize lines program <addresses | awk '!seen[$1]++ && /names\// { print $1, $NF }' >theirs
	assert_contains "$(<theirs)" "$1:"
	diff theirs <(symbolize lines stripped <addresses | awk '/names\// { print $1, $NF }')
}

assert_every_go_layout_read() {
	assert_go_table_read language.go
	assert_contains "$(symbolize about stripped)" full
	llvm-objcopy --strip-sections stripped bare
	assert_contains "$(symbolize symbols bare)" 'main.(*counter).hot'
	assert_go_table_read language.go -buildmode=pie
	assert_go_table_read with_c.go
	assert_contains "$(symbolize about stripped)" exports
	assert_go_table_read with_c.go -buildmode=pie
	assert_go_table_read with_c.go -buildmode=pie -ldflags=-extldflags=-fuse-ld=lld
}
