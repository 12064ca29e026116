# Two ClickHouse shards on loopback, in the cluster `pair`. Shard N's files are in $SHARDS/N.
# With PCPROF_CLICKHOUSE=chdb each is a current engine behind clickhouse/server.js instead, and is
# alone in its cluster.
# shellcheck shell=bash

PATH=$PATH:/usr/sbin
SHARDS=$BATS_FILE_TMPDIR/shards
export no_proxy='*'
unset PCFLEET_USER PCFLEET_PASSWORD

if [[ ${PCPROF_CLICKHOUSE:-} == chdb ]]; then
	SERVER=(node "$SOURCE_DIR/tests/support/clickhouse/server.js" config.xml)
else
	SERVER=(clickhouse-server --config-file=config.xml)
fi

need_two_shards() {
	[[ ${PCPROF_CLICKHOUSE:-} != chdb ]] || skip "chdb cannot join a cluster"
}

# Exports PORTS: for each shard its HTTP, native and HTTPS port.
choose_ports() {
	PORTS=$(python3 -c '
import socket
held = [socket.create_server(("127.0.0.1", 0)) for _ in range(6)]
print(*(s.getsockname()[1] for s in held))')
	export PORTS
}

# port SHARD KIND, where KIND is 0 for HTTP, 1 for native and 2 for HTTPS.
port() {
	local ports
	read -ra ports <<<"$PORTS"
	echo "${ports[$1 * 3 + $2]}"
}

shard_url() {
	echo "http://127.0.0.1:$(port "$1" 0)"
}

configure_shard() {
	local dir=$SHARDS/$1 shards='' n
	for n in 0 1; do
		shards+="<shard><replica><host>127.0.0.1</host><port>$(port $n 1)</port></replica></shard>"
	done
	mkdir -p "$dir"
	openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=shard -addext subjectAltName=IP:127.0.0.1 \
		-keyout "$dir/key" -out "$dir/certificate" 2>/dev/null
	cat >"$dir/config.xml" <<-END
		<yandex>
		<logger><level>warning</level><log>$dir/log</log></logger>
		<listen_host>127.0.0.1</listen_host>
		<http_port>$(port "$1" 0)</http_port><tcp_port>$(port "$1" 1)</tcp_port>
		<https_port>$(port "$1" 2)</https_port>
		<openSSL><server><certificateFile>$dir/certificate</certificateFile>
		<privateKeyFile>$dir/key</privateKeyFile><verificationMode>none</verificationMode></server></openSSL>
		<path>$dir/data/</path><tmp_path>$dir/tmp/</tmp_path>
		<users_config>users.xml</users_config><default_profile>default</default_profile>
		<mark_cache_size>5368709120</mark_cache_size><timezone>UTC</timezone>
		<compression><case><method>zstd</method></case></compression>
		<remote_servers><pair>$shards</pair></remote_servers>
		</yandex>
	END
	local rights='<networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota>'
	cat >"$dir/users.xml" <<-END
		<yandex><profiles><default/></profiles><quotas><default/></quotas><users>
		<default><password/>$rights</default>
		<pusher><password>s3cret:x</password>$rights</pusher>
		</users></yandex>
	END
}

# ask SHARD SQL
ask() {
	curl -sSf --max-time 60 --data-binary "$2" "$(shard_url "$1")"
}

shard_answers() {
	ask "$1" 'SELECT 1' >/dev/null 2>&1
}

start_shard() {
	(
		cd "$SHARDS/$1" || exit
		CLICKHOUSE_WATCHDOG_ENABLE=0 "${SERVER[@]}" >output 2>&1 3>&- &
		echo "$!" >pid
	)
	wait_until shard_answers "$1"
}

shard_is_gone() {
	! shard_answers "$1"
}

kill_shard() {
	[[ -e $SHARDS/$1/pid ]] || return 0
	kill -KILL "$(<"$SHARDS/$1/pid")" || true
	rm "$SHARDS/$1/pid"
	wait_until shard_is_gone "$1"
}
