# Exact sessions that the tests of the exports and of the web page share.
# shellcheck shell=bash

session() {
	make-session "$PCPROF_DIR/samples/${1:-current}.db"
}

# 100 samples of CYCLES, with stacks, and 30 of INSTRUCTIONS, without.
make_stack_session() {
	session <<'E'
run host=lab target="server --port=80" separate=library,kernel depth=64
warning text="the kettle is on"
event name=CYCLES count=100003
event name=INSTRUCTIONS count=100003
image path=/bin/server identity=00112233445566778899aabbccddeeff00112233
image path=/lib/libbare.so names=none
slice
count app=/bin/server pid=7 symbol=parse stack=main;serve samples=30
count app=/bin/server pid=7 symbol=parse offset=8 stack=main;serve+0x10 samples=10
count app=/bin/server pid=7 symbol=walk stack=main;walk;visit;walk;visit samples=20
count app=/bin/server pid=7 symbol=parse stack=[truncated];serve samples=4
slice
count app=/bin/server pid=7 image=vmlinux symbol=copy_page stack=/bin/server!main;/lib/libc.so!read samples=15
count app=/bin/server pid=7 image=/lib/libbare.so offset=64 stack=/bin/server!main samples=1
count app=/bin/client pid=8 image=/lib/libc.so symbol=_Z4sendi stack=/bin/client!main samples=20
count app=/bin/server pid=7 symbol=parse event=1 samples=25
count app=/bin/client pid=8 image=/lib/libc.so symbol=_Z4sendi event=1 samples=5
E
}

# 10 samples, no stacks. The arguments describe the run.
make_flat_session() {
	session <<E
run $*
count app=/bin/a symbol=f pid=5 tid=5 cpu=0 samples=6
count app=/bin/a symbol=f offset=4 pid=5 tid=6 cpu=1 samples=1
count app=/bin/a image=/lib/c.so symbol=g pid=5 tid=6 cpu=1 samples=3
E
}

# 28 samples in seven functions, with trouble in every kind of name.
make_hostile_session() {
	session <<'E'
run host="<b id=injected>" target="</script>\n<img src=x onerror=alert(1)>" cpu_name="a\"&<\nb" depth=8
warning text="<b id=injected>\nevents: x"
event name="odd event;\n\xff<"
count app="/bin/a;b\n\xff" symbol="new\nline" stack=main samples=1
count app="/bin/a;b\n\xff" symbol="semi;colon" stack=main samples=2
count app="/bin/a;b\n\xff" symbol="</script><b id=injected>\"'&]]>" stack=main samples=3
count app="/bin/a;b\n\xff" symbol="cut\xe2\x82" stack=main samples=4
count app="/bin/a;b\n\xff" symbol="\x1b[31m\x01\xef\xbf\xbf" stack=main samples=5
count app="/bin/a;b\n\xff" symbol="(1) ends in 12" stack=main samples=6
count app="/bin/a;b\n\xff" symbol=__proto__ stack=main samples=7
E
}

# Between the two, `slow` is fixed, `fresh` appears, and `rare` differs only by chance.
make_session_pair() {
	session previous <<'E'
run depth=8
image path=/old/app identity=aa
count app=/old/app symbol=slow stack=main samples=6000
count app=/old/app symbol=steady stack=main samples=3990
count app=/old/app symbol=rare stack=main samples=10
E
	session <<'E'
run depth=8
image path=/new/app identity=bb
count app=/new/app symbol=slow stack=main samples=500
count app=/new/app symbol=steady stack=main samples=1994
count app=/new/app symbol=fresh stack=main samples=2500
count app=/new/app symbol=rare stack=main samples=6
E
}
