#!/usr/bin/env bats
# The web page, driven in headless Chromium by the scenarios in report/formats/html/tests/.

load ../../support/helpers
load ../../support/export_sessions

PAGE_DIR=$SOURCE_DIR/report/formats/html

setup_file() {
	command -v chromium >/dev/null && command -v npm >/dev/null || return 0
	export NODE_PATH=$PAGE_DIR/node_modules
	[[ ! -d $NODE_PATH/playwright-core ]] || return 0
	NODE_PATH=$BATS_FILE_TMPDIR/node_modules
	cp "$PAGE_DIR"/package{,-lock}.json "$BATS_FILE_TMPDIR"
	npm ci --prefix "$BATS_FILE_TMPDIR" --no-audit --no-fund --loglevel=error
}

setup() {
	need_program chromium
	need_program npm
	enter_sandbox
}

# drive SCENARIO [PCREPORT ARGUMENTS...]
drive() {
	pcreport --format=html -o page.html "${@:2}"
	timeout 600 node "$PAGE_DIR/tests/drive.cjs" "$1" page.html
}

@test "clicking a recorded function shows its hot line; changed and lost sources are said" {
	cp "$WORKLOADS/hot_line.c" .
	WORKLOADS=$PWD build_workload hot_line hot_line.c
	pcrecord -g -e CPU_CLOCK ./hot_line 0.6
	drive hotLine
	touch -d tomorrow hot_line.c
	drive staleSource
	rm hot_line.c
	drive missingSource
}

@test "totals, lists, sorting, searching and filters are exact" {
	make_stack_session
	drive figures
}

@test "links can be shared, and Back works" {
	make_stack_session
	drive links
}

@test "the flame graph zooms and searches" {
	make_stack_session
	drive flame
}

@test "the keyboard is enough" {
	make_stack_session
	drive keyboard
}

@test "hostile names stay text" {
	make_hostile_session
	drive hostile
}

@test "long names keep their own word" {
	session <<'E'
count samples=6 symbol="std::map<std::string, int, std::less<std::string> >::operator[](std::string&&)"
count samples=5 symbol="bool std::operator< <char, std::char_traits<char> >(std::string const&, char const*)"
count samples=4 symbol="std::less<std::string>::operator()(std::string const&, void (*)()) const"
count samples=3 symbol="(anonymous namespace)::Parser<std::vector<int> >::run()"
count samples=2 symbol="<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop"
count samples=1 symbol="operator new(unsigned long, std::align_val_t, std::nothrow_t const&)"
E
	drive longNames
}

@test "a flat session has a page, and a threshold leaves its shares alone" {
	make_flat_session separate=library
	drive flat -t 50
}

@test "shares follow periods where those vary" {
	session <<'E'
event name=CYCLES count=1000 frequency=1
count app=/bin/a symbol=brief samples=80 period=1000
count app=/bin/a symbol=long samples=20 period=9000
E
	drive periods
}

@test "a comparison is red and blue, and knows noise" {
	repeats() {
		for _ in {1..10}; do
			echo 'run depth=8'
			echo 'property key=recording.kind value=command'
			echo 'property key=recording.command value=app'
			printf 'count app=/bin/app stack=main symbol=%s samples=%s\n' "$@"
		done
	}
	repeats slow 6000 steady 3990 rare 10 | session previous
	repeats slow 500 steady 3990 rare 6 fresh 2500 | session
	drive compare '{' session:previous '}' '{' '}'
}

@test "a comparison has both sides of locks and paths" {
	session previous <<'E'
property key=locks.sampling value=1,0,1
count app=/bin/a samples=10
lock app=/bin/a image=vmlinux symbol=evict name=inode_lock type=0 contentions_sampled=4000 contentions=4000 wait_ns=800000000 max_wait_ns=900000
path name=parse count=1000 total_ns=600000 min_ns=580 max_ns=630 histogram=57:1000
E
	session <<'E'
property key=locks.sampling value=1,0,1
count app=/bin/a samples=10
lock app=/bin/a image=vmlinux symbol=evict name=inode_lock type=0 contentions_sampled=400 contentions=400 wait_ns=80000000 max_wait_ns=900000
path name=parse count=2000 total_ns=2000000 min_ns=970 max_ns=1000 histogram=63:2000
E
	drive comparedWaits '{' session:previous '}' '{' '}'
}

@test "locks have a section, even in a session with no samples" {
	session <<'E'
property key=locks.sampling value=1,0,1
lock app=/bin/a image=vmlinux symbol=evict name=inode_lock id=1 type=0 contentions=400 wait_ns=80000000 max_wait_ns=900000
lock app=/bin/a symbol=push name="<b id=injected>" id=2 type=8 contentions=4 wait_ns=20000000 max_wait_ns=9000000
lock app=/bin/a symbol=worker name=ready id=3 type=9 contentions=1 wait_ns=2000000000 max_wait_ns=2000000000
E
	drive locks --locks
}

@test "path counters have a section" {
	session <<'E'
count app=/bin/a symbol=f
path app=/bin/a cpu=0 name=parse count=1000 discarded=2 total_ns=5000000 min_ns=96 max_ns=68700 byte_count=1000 bytes=4096000
path app=/bin/a cpu=0 name="<b id=injected>" discarded=3
E
	drive paths
}

@test "50,000 distinct stacks stay under 4.5 MB" {
	# Random stacks share almost nothing, and so compress far worse than a real program's.
	awk 'BEGIN {
		print "run depth=64"
		for (i = 0; i < 50000; i++) {
			stack = "main;branch" int(i / 250) ";twig" i % 250
			for (depth = 0; depth < 20; depth++)
				stack = stack ";a_function_with_a_name_of_ordinary_length_" int(rand() * 5000)
			print "count app=/bin/big symbol=leaf" i % 1000 " stack=" stack
		}
	}' | session
	drive large
	assert_between "$(stat -c %s page.html)" 2500000 4500000
}
