# page_NAME writes the page for the scenario NAME in report/formats/html/tests/. Each runs in a
# directory of its own, which is also its PCPROF_DIR.
# shellcheck shell=bash

write_page() {
	pcreport --format=html -o page.html "$@"
}

# One recording serves three pages: as it is, with a newer source file, and with none.
page_hotLine() {
	cp "$WORKLOADS/hot_line.c" .
	WORKLOADS=$PWD build_workload hot_line hot_line.c
	pcrecord -g -e CPU_CLOCK ./hot_line 0.6
	write_page
	mkdir ../staleSource ../missingSource
	touch -d tomorrow hot_line.c
	write_page -o ../staleSource/page.html
	rm hot_line.c
	write_page -o ../missingSource/page.html
}

page_figures() {
	make_stack_session
	write_page
	for scenario in links flame keyboard cutShort; do
		mkdir "../$scenario"
		cp page.html "../$scenario"
	done
}

page_hostile() {
	make_hostile_session
	write_page
}

page_longNames() {
	local arguments
	arguments=$(printf 'std::__cxx11::basic_string<char>, %.0s' {1..50})
	session <<E
count samples=7 symbol="std::map<std::string, int, std::less<std::string> >::operator[](std::string&&)"
count samples=6 symbol="bool std::operator< <char, std::char_traits<char> >(std::string const&, char const*)"
count samples=5 symbol="std::less<std::string>::operator()(std::string const&, void (*)()) const"
count samples=4 symbol="(anonymous namespace)::Parser<std::vector<int> >::run()"
count samples=3 symbol="<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop"
count samples=2 symbol="operator new(unsigned long, std::align_val_t, std::nothrow_t const&)"
count samples=1 symbol="Index<${arguments}int>::lookup(int) const"
E
	write_page
}

page_instances() {
	session <<'E'
count app=/bin/a samples=3 symbol="std::vector<Customer, std::allocator<Customer> >::push_back(Customer const&)"
count app=/bin/a samples=1 symbol="std::vector<Invoice, std::allocator<Invoice> >::push_back(Invoice const&)"
E
	write_page
}

# The user's own files, in private directories. An offset holds the first line and the running one.
page_interpreted() {
	(umask 077 && mkdir -p src/main/java/demo)
	printf '%s\n' 'class Parser:' '  def feed(self):' '    total += 1 # HOT' >src/parser.py
	printf '%s\n' 'class Shop {' '  void sell() {' '    stock--; // HOT' >src/main/java/demo/Shop.java
	touch -d @1600000000 src/parser.py src/main/java/demo/Shop.java
	session <<E
run host=$(uname -n)
property key=source.users value=$EUID
image path=$PWD/src/parser.py kind=source identity=python
image path=demo/Shop.java kind=source identity=java
symbol image=$PWD/src/parser.py name=Parser.feed offset=0x200000 size=0x100000
symbol image=demo/Shop.java name=demo.Shop.sell offset=0x200000 size=0x100000
count app=/bin/python image=$PWD/src/parser.py symbol=Parser.feed offset=3 samples=6
count app=/bin/java image=demo/Shop.java symbol=demo.Shop.sell offset=3 samples=4
E
	write_page
}

# The command ran from 0.3 s to 0.5 s of a session that lasted a second.
page_timelineScale() {
	session <<'E'
run cpus=8
event name=CPU_CLOCK count=10000000
property key=recording.started_ns value=1700000000300000000
property key=recording.elapsed_ns value=200000000
count app=/bin/a pid=7 tid=7 thread=even symbol=f at=0.309 every=0.01 samples=20
count app=/bin/a pid=7 tid=8 thread=bunched symbol=f at=0.319 every=0.02 samples=10
count app=/bin/a pid=7 tid=8 thread=bunched symbol=g at=0.319 every=0.02 samples=10
E
	write_page
}

page_flat() {
	make_flat_session separate=library
	write_page -t 50
}

# place_at MARK SYMBOL: the words that tell make-session the first instruction of a marked line.
place_at() {
	local line address
	line=$(grep -n "$1" src/page_lines.cc | cut -d: -f1)
	address=$(objdump -dl --disassemble="$2" lines |
		awk -v line=":$line( |\$)" '$0 ~ "page_lines.cc" line { found = 1 }
			found == 1 && /^ +[0-9a-f]+:/ { print substr($1, 1, length($1) - 1); found = 2; line = "none" }')
	echo "app=$PWD/lines offset=0x$address"
}

# Exact samples in a real binary. Its paths are trimmed, so that only --search-dirs finds its source.
make_source_session() {
	mkdir src
	cp "$WORKLOADS/page_lines.cc" src
	g++ -g -O0 -fPIE -pie -Wl,--build-id=0x1234567812345678 -fdebug-prefix-map="$PWD"=/trimmed \
		-o lines src/page_lines.cc
	{
		echo "run depth=8"
		echo "property key=locks.sampling value=1,0,1"
		echo "image path=$PWD/lines identity=1234567812345678 names=full"
		echo "segment image=$PWD/lines offset=0 size=0x100000 address=0"
		nm -nS lines | awk -v image="$PWD/lines" '$3 ~ /[TW]/ && NF == 4 {
			print "symbol image=" image " name=" $4 " offset=0x" $1 " size=0x" $2 }'
		echo "count $(place_at SPINS _Z4spinILi1EEvi) samples=3"
		echo "count $(place_at SPINS _Z4spinILi2EEvi) samples=57"
		echo "count $(place_at INSIDE _Z4hosti) samples=32"
		echo "count $(place_at BESIDE _Z4hosti) samples=1"
		echo "count app=$PWD/lines image=/lib/bare.so symbol=bare samples=7"
		echo "lock $(place_at WAITS main) name=queue type=8 contentions=4 wait_ns=20000000"
	} | session
}

page_sourceLines() {
	make_source_session
	mkdir ../threshold ../phone
	write_page --search-dirs=.
	write_page --search-dirs=. --base-dirs=/trimmed -o ../phone/page.html
	write_page -t 40 -o ../threshold/page.html
}

make_threads_session() {
	session <<'E'
run depth=16
event name=CPU_CLOCK count=1000000
event name=PAGE_FAULTS count=10
slice
count app=/bin/server pid=7 tid=7 thread=server command=server symbol=parse stack=main;serve at=0.1 every=0.001 samples=100
count app=/bin/server pid=7 tid=8 thread="io worker" command=server symbol=stall stack=start at=0.5 every=0.001 samples=150
count app=/bin/server pid=7 tid=8 thread="io worker" command=server image=vmlinux symbol=copy_page stack=/bin/server!start at=0.8 every=0.001 samples=50
count app=/bin/sh pid=9 tid=9 thread=gen.sh command=gen.sh symbol=fork event=1 at=0.3 every=0.01 samples=9
slice
count app=/bin/sh pid=9 tid=9 thread=gen.sh command=gen.sh symbol=expand stack=main at=1.4 every=0.002 samples=80
slice
count app=/bin/server pid=7 tid=7 thread=server command=server symbol=untimed stack=main samples=7
E
}

page_filtered() {
	make_threads_session
	write_page
}

page_writtenWithThread() {
	make_threads_session
	write_page thread:'io worker'
}

page_waiting() {
	local tid
	{
		cat <<'E'
run depth=16
event name=WALL_CLOCK count=1000000
event name=CPU_CLOCK count=1000000
count app=/bin/a pid=7 tid=7 thread=a symbol=work stack=main at=0 every=0.001 samples=100
count app=/bin/a pid=7 tid=7 thread=a symbol=work stack=main event=1 at=0 every=0.001 samples=98
count app=/bin/a pid=7 tid=7 thread=a symbol=fetch stack=main state=io at=0.1 length=0.3 samples=300
count app=/bin/a pid=7 tid=7 thread=a symbol=take stack=main state=lock at=0.4 length=0.5 samples=500
E
		for tid in 11 12 13 14; do
			echo "count app=/bin/a pid=7 tid=$tid thread=pool image=/lib/libc.so.6 symbol=pthread_cond_wait" \
				"stack=/bin/a!await_work state=sleeping at=0 length=0.9 samples=900"
		done
	} | session
	write_page
}

page_filteredWaits() {
	session <<'E'
event name=CPU_CLOCK count=1000000
property key=locks.sampling value=1,0,1
slice
count app=/bin/a pid=7 symbol=f
lock app=/bin/a pid=7 tid=7 thread=a symbol=push name=queue id=1 type=8 contentions=4 wait_ns=20000000 max_wait_ns=9000000
lock app=/bin/b pid=8 tid=8 thread=b symbol=pull name=cache id=2 type=8 contentions=5 wait_ns=7000000 max_wait_ns=2000000
path app=/bin/a pid=7 tid=7 thread=a cpu=0 name=parse count=1000 total_ns=600000 min_ns=580 max_ns=630 histogram=57:1000
path app=/bin/b pid=8 tid=8 thread=b cpu=0 name=parse count=300 total_ns=150000 min_ns=490 max_ns=540 histogram=55:200,56:100
slice
lock app=/bin/a pid=7 tid=7 thread=a symbol=push name=queue id=1 type=8 contentions=2 wait_ns=3000000 max_wait_ns=2000000
path app=/bin/a pid=7 tid=7 thread=a cpu=1 name=parse count=200 total_ns=196000 min_ns=970 max_ns=990 histogram=63:200
E
	write_page
}

# Options that choose among functions must leave locks and paths alone.
page_manyCallers() {
	local i
	{
		echo 'property key=locks.sampling value=1,0,1'
		echo 'count app=/bin/a symbol=f'
		for i in {1..12}; do
			echo "lock app=/bin/a symbol=caller${i}x name=queue id=1 type=8 contentions=1 wait_ns=${i}000000"
		done
		echo 'lock app=/bin/a symbol=f name=rare id=2 type=8 contentions=1 wait_ns=1000'
		echo 'path app=/bin/a cpu=0 name=long count=1 total_ns=1000000'
		echo 'path app=/bin/a cpu=0 name=brief count=1 total_ns=10'
	} | session
	write_page -t 10 -i f
}

page_periods() {
	session <<'E'
event name=CYCLES count=1000 frequency=1
count app=/bin/a symbol=brief samples=80 period=1000
count app=/bin/a symbol=long samples=20 period=9000
E
	write_page
}

page_compare() {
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
	write_page '{' session:previous '}' '{' '}'
}

page_comparedFilters() {
	# repeats FIRST_PID PARSING_SAMPLES [ANOTHER_COUNT]
	repeats() {
		local pid
		for pid in $(seq "$1" 10 $(($1 + 90))); do
			cat <<E
run depth=8
event name=CPU_CLOCK count=1000000
property key=recording.kind value=command
property key=recording.command value=app
count app=/bin/app command=app pid=$pid tid=$((pid + 1)) thread=parser stack=main symbol=parse at=0 every=0.001 samples=$2
count app=/bin/app command=app pid=$pid tid=$((pid + 1)) thread=parser stack=main symbol=scan at=0.8 every=0.001 samples=100
count app=/bin/app command=app pid=$pid tid=$((pid + 2)) thread="it's" stack=main symbol=draw at=0.2 every=0.001 samples=300
count app=/bin/app command=app pid=$pid tid=$((pid + 2)) thread="it's" image=vmlinux symbol=copy_page at=0.6 every=0.001 samples=$(($2 / 10))
${3:-}
E
		done
	}
	repeats 100 300 | session previous
	repeats 200 700 'count app=/bin/app command=app pid=5 tid=6 thread=fresh symbol=new at=0 every=0.001 samples=50' |
		session
	write_page '{' session:previous '}' '{' '}'
}

page_comparedSleep() {
	repeats() {
		for _ in {1..10}; do
			cat <<E
run depth=8
event name=CPU_CLOCK count=1000000
property key=recording.kind value=command
property key=recording.command value=app
property key=recording.elapsed_ns value=$1
count app=/bin/app stack=main symbol=parse samples=1000
E
		done
	}
	repeats 1000000000 | session previous
	repeats 1500000000 | session
	write_page '{' session:previous '}' '{' '}'
}

page_comparedStretches() {
	session <<'E'
event name=CPU_CLOCK count=1000000
count app=/bin/a symbol=f at=0 every=0.002 samples=400
slice
count app=/bin/a symbol=f at=1 every=0.001 samples=250
E
	write_page '{' until:+1s '}' '{' since:+1s until:+2s '}'
}

page_comparedWaits() {
	session previous <<'E'
property key=locks.sampling value=1,0,1
count app=/bin/a samples=10
lock app=/bin/a thread=a image=vmlinux symbol=evict name=inode_lock type=0 contentions_sampled=3000 contentions=3000 wait_ns=500000000 max_wait_ns=900000
lock app=/bin/a thread=b image=vmlinux symbol=evict name=inode_lock type=0 contentions_sampled=1000 contentions=1000 wait_ns=300000000 max_wait_ns=900000
path thread=a name=parse count=500 total_ns=305000 min_ns=580 max_ns=630 histogram=57:500
path thread=b name=parse count=500 total_ns=295000 min_ns=580 max_ns=630 histogram=57:500
E
	session <<'E'
property key=locks.sampling value=1,0,1
count app=/bin/a samples=10
lock app=/bin/a thread=b image=vmlinux symbol=evict name=inode_lock type=0 contentions_sampled=400 contentions=400 wait_ns=80000000 max_wait_ns=900000
path thread=b name=parse count=2000 total_ns=2000000 min_ns=970 max_ns=1000 histogram=63:2000
E
	write_page '{' session:previous '}' '{' '}'
}

page_locks() {
	session <<'E'
property key=locks.sampling value=1,0,1
lock app=/bin/a image=vmlinux symbol=evict name=inode_lock id=1 type=0 contentions=400 wait_ns=80000000 max_wait_ns=900000
lock app=/bin/a symbol=push name="<b id=injected>" id=2 type=8 contentions=4 wait_ns=20000000 max_wait_ns=9000000
lock app=/bin/a image=/lib/libc.so.6 symbol=pthread_cond_wait stack=/bin/a!worker name=ready id=3 type=9 contentions=1 wait_ns=2000000000 max_wait_ns=2000000000
E
	write_page --locks
}

page_paths() {
	session <<'E'
count app=/bin/a symbol=f
path app=/bin/a cpu=0 name=parse count=1000 discarded=2 total_ns=5000000 min_ns=96 max_ns=68700 byte_count=1000 bytes=4096000 min_bytes=1000 max_bytes=9000
path app=/bin/a cpu=0 name="<b id=injected>" discarded=3
E
	write_page
}

page_large() {
	# Random stacks share almost nothing, and so compress far worse than a real program's.
	awk 'BEGIN {
		print "run depth=64"
		# Frames are given by address, since make-session is slow to look up a name.
		for (i = 0; i < 6451; i++) {
			name = i < 5000 ? "a_function_with_a_name_of_ordinary_length_" i : i < 6450 ? "f" i : "main"
			print "symbol image=/bin/big name=" name " offset=" 256 * (i + 1) " size=256"
			at[i] = sprintf("0x%x", 256 * (i + 1))
		}
		for (i = 0; i < 50000; i++) {
			stack = at[6450] ";" at[5000 + int(i / 250)] ";" at[5200 + i % 250]
			for (depth = 0; depth < 20; depth++)
				stack = stack ";" at[int(rand() * 5000)]
			print "count app=/bin/big offset=" at[5450 + i % 1000] " stack=" stack
		}
	}' | session
	write_page
}

# 2,100,000 samples, each at a millisecond of its own in its thread.
page_coarsened() {
	local tid
	{
		echo 'event name=CPU_CLOCK count=1000000'
		echo 'slice start=1700000000 end=1700000021'
		for tid in {1..100}; do
			echo "count app=/bin/a pid=1 tid=$tid thread=worker symbol=f at=0 every=0.001 samples=21000"
		done
	} | session
	write_page
}
