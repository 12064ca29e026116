#!/usr/bin/env bats
# --tree.

load ../../support/report

tree_session() {
	session "$@" <<-END
		run depth=8
		count app=/bin/server symbol=parse stack=main;handle samples=${PARSE:-600}
		count app=/bin/server symbol=handle stack=main samples=50
		count app=/bin/server symbol=copy stack=main;handle;parse samples=200
		count app=/bin/server symbol=copy stack=main;flush;write samples=150
	END
}

@test "the tree has totals and self, and folds chains that do not branch" {
	tree_session
	assert_report --tree <<'END'
samples  total %  self %   symbol name
1000     100.000        0  server > main
850      85.0000   5.0000    handle
800      80.0000  60.0000      parse
200      20.0000  20.0000        copy
150      15.0000  15.0000    flush > write > copy
END
	assert_json '["server","main","handle","parse"]' '[.rows[] | .symbol // "server"]' --tree -t25
	assert_json '[[0,"parse",800,600],[1,"copy",200,200]]' \
		'[.rows[] | [.depth, .symbol, .samples[0], .self[0]]]' --tree -i parse
	assert_json '[[0,"copy",350]]' '[.rows[] | [.depth, .symbol, .samples[0]]]' --tree -i copy
	assert_json '["main","flush","write","copy"]' '[.rows[1:][].symbol]' --tree -e handle
	assert_warns "The nearest names: handle" --tree -i handel
}

@test "a comparison judges each node" {
	PARSE=6000 tree_session old
	tree_session
	assert_json '[800,6200,"faster"]' '.rows[] | select(.symbol == "parse") | [.samples[0], .before[0], .verdict[0]]' \
		--tree --basis=total '{' session:old '}' '{' '}'
}
