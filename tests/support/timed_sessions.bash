# Exact sessions for the tests of the formats that have a time axis.
# shellcheck shell=bash

# `server` parses from 0.1 to 0.2 s. `io worker` stalls from 0.5 to 0.65 s, and is in the kernel from
# 0.8 to 0.85 s.
make_timed_session() {
	make-session "$PCPROF_DIR/samples/current.db" <<'E'
run depth=16
event name=CPU_CLOCK count=1000000
count app=/bin/server pid=7 tid=7 cpu=0 thread=server command=server symbol=parse stack=main;serve at=0.1 every=0.001 samples=100
count app=/bin/server pid=7 tid=8 cpu=1 thread="io worker" command=server symbol=stall stack=start at=0.5 every=0.001 samples=150
count app=/bin/server pid=7 tid=8 cpu=1 thread="io worker" command=server image=vmlinux symbol=copy_page stack=/bin/server!start at=0.8 every=0.001 samples=50
E
}

# Two slices of a second with no finer times: 30 samples, and then 20.
make_coarse_session() {
	make-session "$PCPROF_DIR/samples/current.db" <<'E'
run
event name=CPU_CLOCK count=1000000
slice
count app=/bin/server symbol=early samples=30
slice
count app=/bin/server symbol=late samples=20
E
}

# Three threads, with 1, 2 and 4 samples, whose names try to pass for syntax.
make_hostile_threads() {
	make-session "$PCPROF_DIR/samples/current.db" <<'E'
run depth=16 host="a\nb"
event name="odd event\n\xff"
count app="/bin/a (b)\n" pid=7 tid=7 thread="# no comment" symbol="new\n\nline" stack=main at=0.1 samples=1
count app="/bin/a (b)\n" pid=7 tid=8 thread="x 1/1 9.0: y:" symbol="</script>\"\\" stack=main at=0.2 samples=2
count app="/bin/a (b)\n" pid=7 tid=9 thread="\n\x1b[31m\xff" command="\xe2\x82" symbol=__proto__ stack=main at=0.3 samples=4
E
}
