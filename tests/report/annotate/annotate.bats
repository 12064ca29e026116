#!/usr/bin/env bats
# pcannotate and pcarchive, on sessions whose counts are known.
# shellcheck disable=SC2154 # bats sets stderr

load ../../support/helpers
load ../../support/names

# record_fake PROGRAM [SESSION [UNSTRIPPED]]: 30 samples in `first` and 10 in `second`, at their entries.
record_fake() {
	local path first second
	path=$(realpath "$1")
	first=0x$(address_of "${3:-$1}" first)
	second=0x$(address_of "${3:-$1}" second)
	{
		echo "image path=$path identity=$(symbolize about "$1" | cut -d' ' -f1) names=full"
		readelf -lW "$1" | awk -v path="$path" '$1 == "LOAD" && / E / {
			print "segment image=" path, "offset=" $2, "size=" $5, "address=" $3 }'
		echo "symbol image=$path name=first offset=$first size=1"
		echo "symbol image=$path name=second offset=$second size=1"
		echo "count app=$path image=$path offset=$first samples=30"
		echo "count app=$path image=$path offset=$second samples=10"
	} | make-session "$PCPROF_DIR/samples/${2:-current}.db"
}

setup() {
	enter_sandbox
	mkdir src
	printf '%s\n' '/* heading */' 'int first(void) { return 1; }' '' \
		$'\tint second(void) { return 2; }' 'int main(void) { return first() + second(); }' >src/a.c
}

build() {
	gcc -g -fPIE -pie -o program src/a.c "$@"
	record_fake program
}

FIRST='    30 75.0000 :int first(void) { return 1; } /* first total:     30 75.0000 */'

@test "source has OProfile's layout" {
	build
	run -0 --separate-stderr pcannotate --source
	assert_equal "$stderr" ""
	assert_contains "$output" " * Command line: pcannotate --source"
	assert_equal "$(sed -n '/Total samples/,$p' <<<"$output")" " * Total samples for file : \"$PWD/src/a.c\"
 * 
 *     40 100.000
 */


               :/* heading */
$FIRST
               :
    10 25.0000 :	int second(void) { return 2; } /* second total:     10 25.0000 */
               :int main(void) { return first() + second(); }"
}

@test "a BOM, CR LF, a lone CR, Latin-1, control bytes and no final newline keep the line numbers" {
	printf '\xef\xbb\xbf/* caf\xe9 \e[2J */\r\n/* old Mac */\rint first(void) { return 1; }\r\n' >src/a.c
	printf 'int main(void) { return 0; }\nint second(void) { return 2; }' >>src/a.c
	build
	run -0 pcannotate
	assert_contains "$output" $' :/* caf\xc3\xa9 \\x1b[2J */\n'
	assert_contains "$output" "$FIRST"
	assert_contains "$output" "    10 25.0000 :int second"
}

@test "sources that moved are found with search and base directories, and one that is newer is named" {
	build -fdebug-prefix-map="$PWD=/build/tree"
	run -0 pcannotate
	assert_contains "$output" "cannot find the source file /build/tree/src/a.c"
	assert_contains "$output" "    30 75.0000 :/* line 2 is not available */"
	assert_contains "$(pcannotate -b /build/tree/src -d src)" "$FIRST"
	touch -d '1 hour' src/a.c
	run -0 --separate-stderr pcannotate -d .
	assert_contains "$output" "$FIRST"
	assert_contains "$stderr" "src/a.c is newer than $PWD/program"
}

@test "an output directory mirrors the source, line for line, and never replaces it" {
	build
	run -0 pcannotate -o out
	assert_equal "$(sed -n 2p "out/$PWD/src/a.c")" "$FIRST"
	run -1 pcannotate -o /
	assert_contains "$output" "would overwrite its own source"
}

@test "assembly, alone and with source, hottest first" {
	build
	run -0 pcannotate --assembly
	[[ $output == *"<first>: /* first total:     30 75.0000 */"$'\n'"    30 75.0000 :"*" $(address_of program first):"*"<second>:"* ]]
	run -0 pcannotate -a -s -t 50
	assert_contains "$output" $' :int first(void) { return 1; }\n    30 75.0000 :'
	refute_contains "$output" second
	assert_contains "$(pcannotate -a --objdump-params='; touch injected' 2>&1)" "objdump failed"
	[[ ! -e injected ]]
	OBJDUMP=absent run -1 pcannotate -a
	assert_contains "$output" "needs objdump"
}

@test "filters, and options that do not go together" {
	build
	assert_contains "$(pcannotate -i second --include-file='*.c')" "    10 100.000 :	int second"
	run -1 pcannotate --exclude-file=a.c
	assert_contains "$output" "no source file passes"
	run -1 pcannotate -a -o out
	run -1 pcannotate -b /build
	assert_contains "$output" "needs --search-dirs"
}

@test "a rebuilt binary is never used, and --image-path finds the old one under any name" {
	build
	mkdir kept
	mv program kept/renamed
	gcc -g -O2 -o program src/a.c
	run -1 pcannotate
	assert_contains "$output" "is not the build that was profiled"
	assert_contains "$(pcannotate --image-path=kept)" "$FIRST"
}

@test "a debug file gives lines when its binary is gone" {
	build
	split_debug program
	install_debug program.debug
	rm program
	assert_contains "$(pcannotate)" "$FIRST"
	run -1 pcannotate -a
	assert_contains "$output" "only its debug file was found"
}

@test "an archive gives lines and assembly after it has moved and everything else is gone" {
	build
	split_debug program
	install_debug program.debug
	assert_equal "$(pcarchive -l)" "$PCPROF_DIR/samples/current.db"$'\n'"$PWD/program"$'\n'"$PWD/$INSTALLED"
	run -0 pcarchive -o kept
	cmp program "kept/$PWD/program"
	mv kept moved
	rm -r program debug "$PCPROF_DIR"
	run -0 --separate-stderr pcannotate archive:moved
	assert_equal "$stderr" ""
	assert_contains "$output" "$FIRST"
	assert_contains "$(pcannotate -a archive:moved)" "<first>:"
}

@test "an archive follows debug links, and keeps two builds of one path" {
	gcc -g -fPIE -pie -Wl,--build-id=none -o program src/a.c
	cp program unstripped
	split_debug program
	objcopy --add-gnu-debuglink=program.debug program
	record_fake program old unstripped
	run -0 pcarchive -o kept session:old
	assert_contains "$output" "pcreport archive:kept session:old"
	build -O1
	run -0 pcarchive -o kept
	rm program program.debug unstripped
	assert_contains "$(pcannotate archive:kept session:old)" "$FIRST"
	assert_contains "$(pcannotate archive:kept)" "$FIRST"
}

@test "archiving again keeps the sessions that the archive had" {
	for samples in 1 2 3; do
		rm -rf "$PCPROF_DIR"
		echo "count symbol=f samples=$samples" | make-session "$PCPROF_DIR/samples/current.db"
		run -0 pcarchive -o kept
	done
	assert_contains "$output" "the archive had a session current, which is now session:current.2"
	assert_equal "$(samples_in symbol f archive:kept session:current.1)" 1
	assert_equal "$(samples_in symbol f archive:kept session:current.2)" 2
	assert_equal "$(samples_in symbol f archive:kept)" 3

	mkdir other
	echo "count symbol=f samples=40" | make-session other/current.db
	pcarchive -o kept session:other/current.db,kept/var/lib/pcprof/samples/current.db
	assert_equal "$(samples_in symbol f archive:kept session:current,current-2)" 43
}

@test "a path in a session cannot lead out of the archive" {
	gcc -o program src/a.c
	mkdir -p deep/er
	echo "count app=/../../..$PWD/program image=/../../..$PWD/program symbol=f samples=1" |
		sed "i image path=/../../..$PWD/program identity=$(build_id_of program)" |
		make-session "$PCPROF_DIR/samples/current.db"
	run -0 pcarchive -o deep/er/kept
	assert_equal "$(find . -mindepth 2 -name program)" "./deep/er/kept$PWD/program"
}

@test "the function that is hottest over all CPUs comes first" {
	gcc -g -fPIE -pie -o program src/a.c
	make-session "$PCPROF_DIR/samples/current.db" <<END
run separate=cpu
image path=$PWD/program identity=$(build_id_of program) names=unread
count app=$PWD/program offset=0x$(address_of program first) samples=3 cpu=0
count app=$PWD/program offset=0x$(address_of program second) samples=50 cpu=1
END
	assert_equal "$(pcannotate -a | grep -oE '<(first|second)>:' | xargs)" "<second>: <first>:"
}

@test "each event has its own columns" {
	gcc -g -fPIE -pie -o program src/a.c
	make-session "$PCPROF_DIR/samples/current.db" <<END
event name=A count=1
event name=B count=1
image path=$PWD/program identity=$(build_id_of program) names=unread
count app=$PWD/program offset=0x$(address_of program first) samples=3
count app=$PWD/program offset=0x$(address_of program second) samples=5 event=1
END
	run -0 pcannotate
	assert_contains "$output" $'\n                               :/* heading */\n'
	assert_contains "$output" "     3 100.000     0       0   :int first(void)"
}

@test "code with no symbol is disassembled from its samples" {
	gcc -g -fPIE -pie -o unstripped src/a.c
	strip -o program unstripped
	echo "image path=$PWD/program identity=$(build_id_of program) names=exports
count app=$PWD/program offset=0x$(address_of unstripped second) samples=3" |
		make-session "$PCPROF_DIR/samples/current.db"
	[[ $(pcannotate -a) == *"(no symbols) total:"*"     3 100.000 :"*" $(address_of unstripped second):"* ]]
}

@test "a module is found by its name, and annotated across its sections" {
	mkdir -p modules/kernel
	gcc -g -r -ffunction-sections -Wl,--build-id -o modules/kernel/my-module.ko src/a.c
	local id second
	id=$(build_id_of modules/kernel/my-module.ko)
	second=$(symbolize symbols modules/kernel/my-module.ko | awk '$3 == "second" { print $1 }')
	echo "image path=my_module kind=module identity=$id names=unread
count app=none image=my_module offset=0x$second samples=3" | make-session "$PCPROF_DIR/samples/current.db"
	run -0 pcannotate -a -s --image-path=modules
	[[ $output == *"int second(void) { return 2; }"$'\n'"     3 100.000 :"*" $second:"* ]]
}
