#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The example server, as a client sees it.

# shellcheck source=tool/tool.sh
. ./tool.sh

# serve WORKERS: sets $port. The server ends with the case.
serve() {
	local line

	printf '6.7\n%s\n' "$(uname -r)" | sort -CV || skip "it needs Linux 6.7"
	mkfifo output
	uring-server 0 "$1" >output &
	pid=$!
	trap 'kill "$pid"' EXIT
	read -r line <output
	port=${line#listening on 127.0.0.1:}
}

# converse LINES: sends its input, and prints that many lines of answers.
converse() {
	local server

	exec {server}<>"/dev/tcp/127.0.0.1/$port"
	cat <&0 >&"$server" &
	head -n "$1" <&"$server"
	wait $!
	exec {server}>&-
}

test_answers_in_order_and_refuses_what_is_not_a_number() {
	serve 2
	printf '27\n1\r\nx\n\n4294967296\n4294967295\n' | converse 6 | cut -d: -f1 | xargs >out
	has out '^111 0 error error error 451$'
}

test_serves_more_jobs_at_once_than_its_queue_holds() {
	local client clients=()

	serve 3
	for client in {1..6}; do
		yes $'27\n97' | head -n 1000 | converse 1000 >"$client" &
		clients+=($!)
	done
	wait "${clients[@]}"
	yes $'111\n118' | head -n 1000 >expected
	for client in {1..6}; do
		cmp expected "$client"
	done
}

test_drops_a_client_with_an_endless_line_and_serves_the_next() {
	serve 1
	printf '%01024d' 0 | converse 1 >out
	[[ ! -s out ]]
	converse 1 <<<6 >out
	has out '^8$'
}

test_pauses_while_it_has_no_descriptor_to_spare() {
	local began=$SECONDS

	serve 1 2>errors
	prlimit --pid "$pid" --nofile=0:
	: <>"/dev/tcp/127.0.0.1/$port"
	await grep -q 'cannot accept' errors
	prlimit --pid "$pid" --nofile=64:
	converse 1 <<<6 >out
	has out '^8$'
	(($(wc -l <errors) <= 10 * (SECONDS - began + 2))) || fail "it spun: $(wc -l <errors) errors"
}

test_names_a_bad_argument() {
	exits 2 uring-server 0 none
	has err "WORKERS must be from 1 to 1024, not 'none'"
}

run_cases
