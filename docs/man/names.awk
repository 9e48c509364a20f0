# SPDX-License-Identifier: MIT
#
# Prints "PAGE NAME" for each mdoc page's own name, and then for the others that it lists.

FNR == 1 {
	file = FILENAME
	sub(/.*\//, "", file)
	section = substr(file, length(file))
	folder = "man" section "/"
	print folder file, folder file
}

$1 == ".Sh" {
	naming = $2 == "NAME"
}

naming && $1 == ".Nm" && $2 "." section != file {
	print folder file, folder $2 "." section
}
