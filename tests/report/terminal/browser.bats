#!/usr/bin/env bats
# pcreport --tui, and text on a terminal, by what is on the screen.

load ../../support/terminal

readonly LONG_NAME=_ZN7storage5TableINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESt6vectorIiSaIiEEE6lookupERKS6_m

server_session() {
	session "$@" <<-END
		run depth=8
		count app=/bin/server pid=10 tid=11 thread=worker symbol=parse stack=main;handle at=0.1 samples=${PARSE:-600}
		count app=/bin/server pid=10 tid=11 thread=worker symbol=$LONG_NAME stack=main;handle at=0.2 samples=250
		count app=/bin/server pid=10 tid=12 thread=flusher image=/lib/libz.so symbol=deflate stack=/bin/server!main;/bin/server!flush at=0.8 samples=150
	END
}

@test "the browser opens on the hot functions, with the command that prints them" {
	server_session
	open_terminal "pcreport --tui"
	see '^1000 samples of' '^600 +60.0000 +parse +server' '^150 +15.0000 +deflate +libz.so' \
		'^250 .*storage::Table<..>::lookup\(..\)' '^\$ pcreport -l$'
	see_chosen parse
	press / D e f l Enter
	see_chosen deflate
	press '?'
	see 'flame graph'
	press BSpace
	see_chosen deflate
	press q
	see '^ended with 0'
	refute_seen parse
}

@test "keys lead to callers, the tree and the flame graph" {
	server_session
	open_terminal "pcreport --tui"
	see parse
	press c
	see '^600 +100.000 +caller +handle' '^\$ pcreport -c --inclusive -i parse'
	press Up Enter
	see '^850 +85.0000 +handle' 'callee +parse'
	press d
	see '^850 +85.0000 +0 +handle' '^600 .* parse'
	press t
	see '^1000 +100.000 +0 +server > main' '^150 .* flush > deflate'
	press f
	see '^\|main *$' '^\|handle {61}\|flush' '^\|parse {42}\|'
	press Down Down Right +
	see '^\|deflate *$'
	refute_seen parse
}

@test "a narrow box keeps the function's own word, and a deep tree keeps its levels apart" {
	local depth stack=main
	for depth in $(seq 40); do
		echo "count app=/bin/a symbol=level$depth stack=$stack samples=10"
		stack+=";level$depth"
	done >counts
	echo "count app=/bin/a symbol=$LONG_NAME stack=main samples=45" | cat <(echo run depth=64) counts - | session
	open_terminal "pcreport --tui; PAGER= pcreport --tree"
	see level1
	press f
	see '\|lookup *$'
	press t
	see '  {17}level17$'
	press G
	see '\[40\] level40$'
	press Up
	see '[0-9] {28}level40$' '\[1\] storage::'
	press q
	see '\[40\] level40$'
}

@test "the workers that prepare panes end with the browser" {
	local browser worker workers
	server_session
	open_terminal "sh -c 'echo \$\$ >pid; exec pcreport --tui'"
	see parse
	browser=$(<pid)
	press t
	see 'server > main'
	mapfile -t workers < <(pgrep -P "$browser")
	assert_at_least "${#workers[@]}" 1
	press q
	see '^ended with 0'
	for worker in "${workers[@]}"; do
		assert_equal "$(birth_of "$worker")" ""
	done
}

@test "one key narrows to a thread, an image or a time, and one undoes it" {
	server_session
	open_terminal "pcreport --tui"
	see parse
	press T
	see '^150 .* flusher'
	press Down Enter
	see '^150 +100.000 +deflate' '^\$ pcreport -l thread:flusher'
	press u
	see '^600 +60.0000 +parse'
	press g z
	see '^850 samples' 'lib-image:server'
	press u L
	see '^\+0.000s'
	press Space / + 0 . 1 0 Enter Enter
	see '^600 +100.000 +parse' 'since:\+0.000s until:\+0.1'
}

@test "perf's -g callee opens the call graph" {
	server_session
	open_terminal "pcreport --tui -g callee"
	see '^\$ pcreport --callgraph$' handle
}

@test "a comparison has the text report's verdicts" {
	PARSE=6000 server_session old
	server_session
	open_terminal "pcreport --tui --basis=total { session:old } { }"
	see '^Faster by' '-90.0 .* faster +parse' '^\$ pcreport -l \{ session:old \} \{ \} --basis=total'
	press t
	see 'faster .* handle'
}

@test "Enter opens the source and assembly at the hottest line, with arrows for jumps" {
	build_workload hot hot_line.c
	pcrecord -g ./hot 0.3
	open_terminal "pcreport --tui"
	see ' leaf +hot'
	press Enter
	see '^\$ pcannotate -sa -i leaf' ':[ |]*,[-|]*> ' ':[ |]*`[-|]+ .*(j|b\.)'
	see_chosen '[1-9][0-9]+\.[0-9]+ :'
	press s
	see_chosen 'for \(uint64_t i = 0'
}

@test "it follows a resize, needs neither colour nor UTF-8, and shows odd names as text" {
	session <<<$'count app=/bin/a symbol=caf\xc3\xa9\e]2;owned\a samples=5\ncount app=/bin/a symbol=other samples=4'
	open_terminal "NO_COLOR=1 LC_ALL=C pcreport --tui; LC_ALL=C.UTF-8 pcreport --tui"
	see 'caf\?\\x1b\]2;owned\\x07'
	refute_seen "$COLOURED" -e
	terminal resize-window -x 5 -y 2
	see '^9 sam$'
	terminal resize-window -x 120 -y 40
	see '^samples .{93} image$' 'q quit'
	assert_contains "$(sed -n 40p screen.txt)" "q quit"
	press q
	see $'caf\xc3\xa9'
	press t
	wait_until screen_has "$COLOURED" -e
	refute_contains "$(terminal display-message -p '#{pane_title}')" owned
}

@test "the browser says why it cannot start" {
	server_session
	assert_refused "needs a terminal" --tui
	assert_refused "leave out --format" --tui --format=json
	open_terminal "pcreport --tui thread:nobody"
	see 'error: no sample' '^ended with 1'
}

@test "text on a terminal is coloured and fitted, and piped text is not" {
	server_session
	open_terminal "pcreport -l"
	see '^ended with 0' '^250 +25.0000 +server +storage::Table<..>::lookup\(..\)$'
	screen_has "$COLOURED" -e
	run -0 pcreport -l
	assert_contains "$output" "server                   storage::Table<std::"
	refute_contains "$output" $'\e'
}

@test "long text goes to the pager, and NO_COLOR is respected" {
	seq 100 | sed 's/.*/count app=\/bin\/a symbol=f& samples=&/' | session
	open_terminal "export NO_COLOR=1 PAGER='cat >paged.txt'; pcreport -l; PAGER=false pcreport -l --top=2"
	see '^ended with 0' f99
	refute_seen ' f50$'
	assert_equal "$(grep -c ' f[0-9]' paged.txt)" 100
	refute_contains "$(<paged.txt)" $'\e'
}

@test "moved source is found in --search-dirs" {
	mkdir old
	cp "$WORKLOADS/hot_line.c" old
	WORKLOADS=$PWD/old build_workload hot hot_line.c
	pcrecord ./hot 0.1
	mv old new
	open_terminal "pcreport --tui --search-dirs=new"
	see ' leaf +hot'
	press s
	see_chosen 'for \(uint64_t i = 0'
}

