# SPDX-License-Identifier: GPL-2.0
#
# Writes each program of a Markdown or mdoc page to PAGE_LINE.c or .cpp in `folder`.
# An `output` block that follows one goes beside it, as PAGE_LINE.output.

function start(suffix) {
	if (suffix != "output") {
		stem = FILENAME "_" FNR
		sub(/.*\//, "", stem)
		gsub(/[^A-Za-z0-9]/, "_", stem)
	}
	file = folder "/" stem "." suffix
}

FILENAME ~ /\.md$/ {
	if ($0 ~ /^ *```(c|cpp|output)$/)
		start(substr($1, 4))
	else if ($0 ~ /^ *```/)
		file = ""
	else if (file)
		print >file
	next
}

opened && /^#(include|define)/ {
	start(/\.hpp>/ ? "cpp" : "c")
}

{
	opened = /^\.Bd -literal/
}

/^\.Ed/ {
	file = ""
}

file {
	gsub(/\\&/, "")
	gsub(/\\-/, "-")
	gsub(/\\e/, "\\")
	print >file
}
