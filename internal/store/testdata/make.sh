#!/bin/sh
# Writes the fixtures of a format with the stepwatch on PATH: sh make.sh format2
set -eu
out=$(mkdir "$1" && cd "$1" && pwd)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"
export STEPWATCH_DB=lab.db

# record NAME LEVEL COMMIT [FLAG...]
record() {
	name=$1 value=$(($2 + $3 * 7 % 11)) commit=$3
	shift 3
	for offset in -9 -7 -5; do
		printf 'pkg: shop\nBenchmark%s 100 %d ns/op 3 allocs/op\n' "$name" $((value + offset))
	done | stepwatch record --project shop --commit "c$commit" --branch main --time "2026-03-$((commit + 10))" \
		--label os=linux --label arch=arm64 --context host=runner --context cpu=Neoverse-N1 --context kernel=6.1 "$@"
}

for commit in 1 2 3 4 5 6; do record Parse 1000 $commit; done
stepwatch rename shop.BenchmarkParse shop.BenchmarkParseJSON
for commit in 7 8 9 10 11 12; do record ParseJSON 1000 $commit; done
for commit in 13 14 15 16 17 18 19 20; do record ParseJSON 1500 $commit; done
record ParseJSON 9000 20 --pr 7
record ParseJSON 9000 20
stepwatch hide 22
stepwatch alerts bisect 1 # leaves a mark in the alert's log
stepwatch alerts accept 1
stepwatch token create --name fixture >/dev/null
stepwatch token revoke "$(stepwatch token list --format json | sed -n 's/.*"id": "\(.*\)".*/\1/p')"
printf 'benchmark,commit,value,unit\nLoad,v1,12.5,ms\nLoad,v2,0,ms\n' | stepwatch import - --project other

stepwatch export "$out/lab.jsonl"
gzip -9n <lab.db >"$out/lab.db.gz"
