#!/bin/sh
# Writes what a release stores about alerts, with the stepwatch and the gitea on PATH: sh make.sh release2
#
# Both the server's database and the data branch get the same history. Parse slows down at a commit that
# was not measured, and is bisected and filed. Sort is put down to the machine. Scan is filed and accepted.
# Gitea refuses to run as root.
set -eu
out=$(mkdir "$1" && cd "$1" && pwd)
work=$(mktemp -d)
started=
trap 'kill $started 2>/dev/null || true; wait; rm -rf "$work"' EXIT
cd "$work"
export HOME="$work" STEPWATCH_CACHE="$work/cache"
forge=127.0.0.1:${FORGE_PORT:-38471} server=127.0.0.1:${SERVER_PORT:-38472}

await() {
	for _ in $(seq 600); do
		eval "$1" >/dev/null 2>&1 && return
		sleep 0.5
	done
	echo "gave up on: $1" >&2
	exit 1
}

cat >app.ini <<END
[server]
HTTP_ADDR=127.0.0.1
HTTP_PORT=${forge#*:}
ROOT_URL=http://$forge/
DISABLE_SSH=true
OFFLINE_MODE=true
[database]
DB_TYPE=sqlite3
PATH=$work/gitea.db
[security]
INSTALL_LOCK=true
[repository]
ENABLE_PUSH_CREATE_USER=true
DEFAULT_PUSH_CREATE_PRIVATE=false
[cron.update_checker]
ENABLED=false
END
gitea="gitea -w $work -c $work/app.ini"
$gitea migrate >/dev/null
$gitea admin user create --admin --username lab --random-password --email lab@example.invalid --must-change-password=false >/dev/null
token=$($gitea admin user generate-access-token -u lab -t fixture --scopes all --raw | tail -1)
$gitea web >gitea.log 2>&1 &
started=$!
await "curl -fs http://$forge/api/healthz"
export STEPWATCH_FORGE_TOKEN="$token"

git init -q -b main shop
cd shop
git config user.name lab
git config user.email lab@example.invalid
git config --global http.extraHeader "Authorization: token $token"
git remote add origin "http://$forge/lab/shop.git"
cat >stepwatch.toml <<END
[project]
name = "shop"
url = "http://$forge/lab/shop"
[forge]
kind = "gitea"
[suite.default]
run = "sh bench.sh"
[detect]
threshold = "5%"
[alerts]
budget = "5s"
END
for n in $(seq 60); do
	parse=$((n < 31 ? 1000 : 1500)) scan=$((n < 48 ? 300 : 600))
	cat >bench.sh <<END
# commit $n
awk 'BEGIN { for (i = 0; i < 200 * $parse; i++) sum += i }'
printf 'Benchmark%s 1 %d ns/op\n' Parse $parse Sort 2000 Scan $scan
END
	git add .
	date="2026-03-01T00:$(printf %02d $((n - 1))):00Z"
	GIT_AUTHOR_DATE=$date GIT_COMMITTER_DATE=$date git commit -qm "Commit $n"
done
git push -q origin main

# fill COMMAND... records every other commit. From the 40th on, the machine is slower at Sort.
fill() {
	for n in $(seq 2 2 60); do
		noise=$((n * 7 % 11 - 5))
		printf 'Benchmark%s 1 %d ns/op\n' Parse $(((n < 31 ? 1000 : 1500) + noise)) \
			Sort $(((n < 40 ? 2000 : 2600) - 2 * noise)) Scan $(((n < 48 ? 300 : 600) + n % 3)) |
			"$@" --commit "main~$((60 - n))" --branch main --context host=runner >/dev/null
	done
}

fill stepwatch data record
stepwatch data alerts file
stepwatch data alerts accept 3
stepwatch data alerts file
stepwatch data alerts --all
git fetch -q origin stepwatch-data:stepwatch-data
git bundle create -q "$out/data.bundle" stepwatch-data

# The server files the same alerts, so it gets a repository of its own.
git remote set-url origin "http://$forge/lab/served.git"
git push -q origin main
sed 's|lab/shop|lab/served|' stepwatch.toml >../server.toml
export STEPWATCH_DB="$work/lab.db"
fill stepwatch record
admin=$(stepwatch token create --name fixture --scope admin)
serve() {
	stepwatch serve --config ../server.toml --listen "$server" --unconfined-trusted "$@" >>../server.log 2>&1 &
	serving=$! started="$started $!"
	await "curl -fs http://$server/healthz"
}
issues() { curl -fs "http://$forge/api/v1/repos/lab/served/issues?state=$1" | grep -o '"number"' | wc -l; }
serve
await '[ "$(issues open)" = 2 ]'
stepwatch alerts accept 3
await '[ "$(issues closed)" = 1 ]'
sleep 3
kill $serving
wait $serving || true

# One job is left in the queue.
serve --no-worker
curl -fs -H "Authorization: Bearer $admin" -H 'Content-Type: application/json' \
	-d '{"kind": "compare", "base": "main~1", "head": "main"}' "http://$server/api/v1/jobs" >/dev/null
kill $serving
wait $serving || true
stepwatch alerts --all
gzip -9n <"$work/lab.db" >"$out/lab.db.gz"
