#!/usr/bin/env bats
# The same code is the same row, whatever a build changes by accident.

load ../../support/report

SIDES=('{' session:old '}' '{' session:new '}')
ROWS='[.rows[] | [.symbol, .before[0], .samples[0]]] | sort'

@test "main executables match whatever their names, and libraries whatever their versions" {
	session old <<-'END'
		count app=/b/before symbol=work samples=50
		count app=/b/before image=/lib/libz.so.1.2.13 symbol=deflate samples=30
		count app=/b/before image=/lib/libc-2.31.so symbol=memcpy samples=20
		count app=/b/before image=/lib/libssl.so.3 symbol=hash samples=1
	END
	session new <<-'END'
		count app=/b/after symbol=work samples=51
		count app=/b/after image=/opt/libz.so.1.3 symbol=deflate samples=31
		count app=/b/after image=/lib/libc.so.6 symbol=memcpy samples=21
		count app=/b/after image=/lib/libgnutls.so.3 symbol=hash samples=2
	END
	assert_json '[["deflate",30,31],["hash",0,2],["hash",1,0],["memcpy",20,21],["work",50,51]]' "$ROWS" -l "${SIDES[@]}"
	assert_contains "$(pcreport --format=folded "${SIDES[@]}")" "after;work 50 51"
}

@test "unrelated programs on a whole machine stay apart" {
	printf 'count app=/bin/db symbol=main samples=50\ncount app=/bin/gzip symbol=main samples=40\n' | session old
	printf 'count app=/bin/db symbol=main samples=50\ncount app=/bin/xz symbol=main samples=40\n' | session new
	assert_json 3 '.rows | length' -l "${SIDES[@]}"
}

@test "names that the compiler made up match" {
	session old <<-'END'
		count symbol=parse.isra.0 samples=10
		count symbol=parse.cold samples=1
		count symbol=sum._omp_fn.0 samples=20
		count symbol=_ZZ4mainENKUliE_clEi samples=30
		count symbol=_ZN3app3run17h0123456789abcdefE samples=40
		count symbol=pack.llvm.123456 samples=50
	END
	session new <<-'END'
		count symbol=parse.constprop.1 samples=12
		count symbol=sum._omp_fn.3 samples=21
		count symbol=_ZZ4mainENKUliE0_clEi samples=31
		count symbol=_ZN3app3run17hfedcba9876543210E samples=41
		count symbol=pack.llvm.987 samples=51
	END
	assert_json '[["app::run",40,41],["main::{lambda(int)}::operator()(int) const",30,31],["pack",50,51],["parse",11,12],["sum._omp_fn",20,21]]' \
		"$ROWS" -l "${SIDES[@]}"
}

@test "a function that was merely inlined is no regression, either way, but a new one is" {
	session old <<-'END'
		run depth=8
		image path=/bin/app identity=aa
		count app=/bin/app symbol=parse stack=main;load samples=900
		count app=/bin/app symbol=load stack=main samples=100
		count app=/bin/app symbol=draw stack=main;wrapper samples=1000
	END
	session new <<-'END'
		run depth=8
		image path=/bin/app identity=bb
		count app=/bin/app symbol=load stack=main samples=1010
		count app=/bin/app symbol=draw stack=main samples=990
		count app=/bin/app symbol=audit stack=main;load samples=200
	END
	assert_json '[["audit",0,200],["draw",1000,990],["load",1000,1010]]' "$ROWS" -l "${SIDES[@]}"
	assert_json '["audit"]' '[.rows[].symbol]' --inclusive --significant "${SIDES[@]}"
	assert_heading "seems to inline them: parse, wrapper" --inclusive --fail-above=0 '{' session:new '}' '{' session:old '}'
}

# record_checkout NAME: builds NAME/src/main.c as NAME/NAME.
record_checkout() {
	(cd "$1" && gcc -O1 -g src/main.c -o "$1")
	pcrecord -e CPU_CLOCK:250007:0:0:1 --name="$1" "$1/$1" 2>/dev/null
}

@test "two checkouts match by file, and by line after edits above and inside a function" {
	mkdir -p old/src new/src
	cat >old/src/main.c <<-'END'
		volatile unsigned long sink;
		__attribute__((noinline)) void kept(void)
		{
		for (long i = 0; i < 60000000; i++) sink = sink * 3 + i;
		}
		int main(void)
		{
		kept();
		for (long i = 0; i < 60000000; i++) sink = sink * 5 + i;
		}
	END
	sed -e '1a /* above */' -e '3a /* inside */' -e '8a sink = 7;' old/src/main.c >new/src/main.c
	record_checkout old
	record_checkout new
	local hot='[.rows[] | select(.percent[0] > 5 or .before_percent[0] > 5)'
	assert_json "[[\"$PWD/new/src/main.c\",true]]" "$hot | [.file, .before[0] > 0]]" --files "${SIDES[@]}"
	assert_json '[[6,true],[12,true]]' "$hot | [.line, .before[0] > 0 and .samples[0] > 0]] | sort" --lines "${SIDES[@]}"
	# Without the old text, a line still follows the start of its function.
	sed -i '/sink = 7/d; /^kept();/s/^/sink = 7; /' new/src/main.c
	rm old/src/main.c pcprof_data/samples/new.db
	record_checkout new
	assert_json '[[6,true],[11,true]]' "$hot | [.line, .before[0] > 0 and .samples[0] > 0]] | sort" --lines "${SIDES[@]}"
}
