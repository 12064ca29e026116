# What the tests of symbols and lines share.
# shellcheck shell=bash disable=SC2154 # bats sets status, output and stderr

PATH=$BUILD_DIR/tests/tools:$PATH
NAMES=$WORKLOADS/names

# build_names OUTPUT [FLAGS...]
build_names() {
	build_workload "$1" names/main.c "$NAMES/other.c" "${@:2}"
}

build_id_of() {
	readelf -n "$1" 2>/dev/null | awk '/Build ID/ { print $3 }'
}

# address_of FILE SYMBOL
address_of() {
	nm "$1" | awk -v name="$2" '$3 == name { sub(/^0+/, "", $1); print $1; exit }'
}

# line_of FILE TEXT: the number of the first line that holds the text.
line_of() {
	grep -n -m1 -F "$2" "$1" | cut -d: -f1
}

# split_debug PROGRAM: moves its symbols and DWARF to PROGRAM.debug.
split_debug() {
	objcopy --only-keep-debug "$1" "$1.debug"
	strip "$1"
}

# install_debug FILE: puts a debug file under its build ID, in a directory that will be searched.
install_debug() {
	local id
	id=$(build_id_of "$1")
	export PCPROF_DEBUG_DIRS=$PWD/debug
	INSTALLED=debug/.build-id/${id:0:2}/${id:2}.debug
	mkdir -p "${INSTALLED%/*}"
	mv "$1" "$INSTALLED"
}

# assert_symbols_match FILE [UNSTRIPPED]: each function that nm gives a size is found with that
# address and size, under one of its names.
assert_symbols_match() {
	symbolize symbols "$1" >ours
	nm -S --defined-only "${2:-$1}" | awk '
		function plain(hex) { sub(/^0+/, "", hex); return hex }
		FNR == NR { found[$1] = $2 " " $3; next }
		NF == 4 && $3 ~ /^[tT]$/ && $4 !~ /\$/ { wanted[plain($1)] = $4 }
		NF == 4 { sub(/@.*/, "", $4); right[plain($1) " " plain($2) " " $4] }
		END {
			for (at in wanted) {
				checked++
				if (!((at " " found[at]) in right)) { print at, wanted[at], "is", found[at]; bad = 1 }
			}
			exit bad || checked < 4
		}' ours -
}

# assert_stubs_match FILE [OBJDUMP]: each stub that objdump names has that name, and there are some.
assert_stubs_match() {
	"${2:-objdump}" -d "$1" |
		sed -n 's/^0*\([0-9a-f]*\) <\([a-z_][a-z_0-9]*\)[@$]plt\(got\)\?>:$/\1 \2@plt/p' | sort >theirs
	# objdump misreads the last stub of mold's i386 code, where mold's own labels are to be had.
	if [[ $(readelf -h "$1") == *80386* ]] && nm "$1" | grep -q '[$]plt'; then
		nm "$1" | sed -n 's/^0*\([0-9a-f]*\) . \(.*\)[$]plt$/\1 \2@plt/p' | sort >theirs
	fi
	symbolize symbols "$1" | cut -d' ' -f1,3 | sort >ours
	[[ -s theirs ]] && assert_equal "$(comm -23 theirs ours)" ""
}

# instructions_of FILE [STEP]: the address of every STEP-th instruction in .text, padding aside.
instructions_of() {
	objdump -d -j .text --no-show-raw-insn "$1" | awk -v step="${2:-1}" \
		'/^ *[0-9a-f]+:\t/ && !/nop|xchg +%ax,%ax|int3/ && n++ % step == 0 { sub(/:/, "", $1); print "0x" $1 }'
}

# Reduces frames to what must agree. llvm-symbolizer takes the outermost name from the symbol table,
# and leaves out the scopes that we put before a C++ name that is not mangled.
comparable_frames() {
	sed 's/(anonymous namespace):://g; s/{[^}]*}:://g; s/operator[<>=-]\+/operator/g; :a; s/ *<[^<>]*>//; ta' |
		awk 'function flush(outermost) { if (at != "") print at, outermost ? "" : name, place }
		$NF !~ /^\?\?/ && $NF !~ /:0$/ || $1 == at { flush($1 != at); at = $1; name = $2; sub(/.*::/, "", name); place = $NF; sub(/.*\//, "", place) }
		END { flush(1) }'
}

# line_differences FILE [REFERENCE]: how our inline chains for the file `addresses` differ from
# those that llvm-symbolizer reads from REFERENCE. Leaves its chains in the file `theirs`.
line_differences() {
	symbolize lines "$1" <addresses | comparable_frames >ours
	llvm-symbolizer --obj="${2:-$1}" --output-style=GNU -a -i -f --no-demangle <addresses | awk '
		/^0x/ { at = substr($1, 3); next }
		{ name = $0; getline; sub(/ \(discriminator.*/, ""); print at, name, $0 }' |
		comparable_frames >theirs
	diff ours theirs || true
}

# assert_lines_match FILE [REFERENCE]: at every instruction, some of which are inlined.
assert_lines_match() {
	instructions_of "$1" >addresses
	assert_equal "$(line_differences "$@" 2>&1 | head -n 20)" ""
	[[ $(cut -d' ' -f1 theirs | uniq -d) ]]
}
