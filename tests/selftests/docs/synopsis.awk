# SPDX-License-Identifier: GPL-2.0
#
# Turns the SYNOPSIS of an mdoc page into C. A call with no type is a macro, and is left out.

function rest() {
	text = $0
	sub(/^[^ ]+ +/, "", text)
	return text
}

function add(arguments) {
	gsub(/" +"/, ", ", arguments)
	gsub(/"/, "", arguments)
	list = list (list ? ", " : "") arguments
}

function declare() {
	gsub(/"/, "", type)
	if (type)
		print type, "(" name ")(" list ");"
	type = list = ""
}

$1 == ".Sh" { inside = $2 == "SYNOPSIS" }
!inside { next }
$1 == ".In" { print "#include <" $2 ">" }
$1 == ".Ft" { type = rest() }
$1 == ".Fo" { name = $2 }
$1 == ".Fa" { add(rest()) }
$1 == ".Fc" { declare() }
$1 == ".Fn" { name = $2; $0 = rest(); add(rest()); declare() }
