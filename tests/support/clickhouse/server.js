// usage: node server.js CONFIG.XML
//
// Stands in for clickhouse-server, with the current engine that the chdb package holds. It speaks
// as much of ClickHouse's HTTP interface as pcfleet uses, and passes the SQL on as it came. The
// engine runs inside this process and has no native port, so a cluster can only be this one node.
'use strict';

const fs = require('node:fs');
const http = require('node:http');
const https = require('node:https');
const path = require('node:path');
const zlib = require('node:zlib');
const { Session } = require('chdb');

const configFile = path.resolve(process.argv[2]);
const home = path.dirname(configFile);
const config = fs.readFileSync(configFile, 'utf8');
const users = fs.readFileSync(path.join(home, 'users.xml'), 'utf8');

function element(xml, name) {
	return xml.match(`<${name}>(.*?)</${name}>`)?.[1];
}

function openEngine() {
	const file = path.join(home, 'engine.xml');
	const port = element(config, 'tcp_port');
	const self = `<shard><replica><host>127.0.0.1</host><port>${port}</port></replica></shard>`;

	fs.writeFileSync(file, `<clickhouse><timezone>UTC</timezone><tcp_port>${port}</tcp_port>
		<remote_servers><pair>${self}</pair></remote_servers></clickhouse>`);
	return new Session(path.join(home, 'data'), { connectionArgs: [`--config-file=${file}`] });
}

const engine = openEngine();

function isAuthorized(request) {
	const pair = Buffer.from(request.headers.authorization?.split(' ')[1] ?? '', 'base64').toString();
	const [, user, password] = pair.match(/^([^:]*):?(.*)$/s);
	const entry = element(users, user || 'default');

	return entry !== undefined && (element(entry, 'password') ?? '') === password;
}

// The engine takes no request body, so rows reach it through a file.
async function insert(statement, format, rows) {
	const file = path.join(home, 'rows');

	fs.writeFileSync(file, rows);
	await engine.queryAsync(`${statement} FROM INFILE '${file}' FORMAT ${format}`);
}

// The parts of a form are external tables, which last for one query.
async function selectWithTables(sql, parameters, type, body) {
	const form = await new Response(body, { headers: { 'content-type': type } }).formData();

	try {
		for (const [name, part] of form) {
			await engine.queryAsync(`CREATE TEMPORARY TABLE ${name} (${parameters.get(`${name}_structure`)})`);
			await insert(`INSERT INTO ${name}`, parameters.get(`${name}_format`),
				Buffer.from(await part.arrayBuffer()));
		}
		return await run(sql);
	} finally {
		for (const name of form.keys())
			await engine.queryAsync(`DROP TEMPORARY TABLE IF EXISTS ${name}`);
	}
}

async function run(sql) {
	return (await engine.queryAsync(sql, { format: 'TabSeparated' })).bytes();
}

async function answer(request, sent) {
	const parameters = new URL(request.url, 'http://localhost').searchParams;
	const body = request.headers['content-encoding'] === 'gzip' ? zlib.gunzipSync(sent) : sent;
	const sql = parameters.get('query') ?? body.toString();
	const type = request.headers['content-type'] ?? '';
	const insertion = sql.match(/^(INSERT .*) FORMAT (\w+)$/s);

	await engine.queryAsync(`USE ${parameters.get('database') ?? 'default'}`);
	for (const [name, value] of parameters)
		if (!/^(query|database|wait_end_of_query|.*_structure|.*_format)$/.test(name))
			await engine.queryAsync(`SET ${name} = ${value}`);
	if (insertion)
		return insert(insertion[1], insertion[2], body);
	return type.startsWith('multipart/') ? selectWithTables(sql, parameters, type, body) : run(sql);
}

// All requests share one session of the engine, so they take turns.
let turn = Promise.resolve();

function serve(request, response) {
	const chunks = [];

	request.on('data', (chunk) => chunks.push(chunk));
	request.on('end', () => {
		if (!isAuthorized(request)) {
			response.writeHead(403).end('Code: 516. DB::Exception: Authentication failed');
			return;
		}
		turn = turn.then(() => answer(request, Buffer.concat(chunks))).then(
			(reply) => response.end(reply),
			(error) => response.writeHead(500).end(error.message));
	});
}

http.createServer(serve).listen(Number(element(config, 'http_port')), '127.0.0.1');
https.createServer({
	cert: fs.readFileSync(element(config, 'certificateFile')),
	key: fs.readFileSync(element(config, 'privateKeyFile')),
}, serve).listen(Number(element(config, 'https_port')), '127.0.0.1');
