# SPDX-License-Identifier: MIT
#
# Reads glibc's dynamic symbols, as readelf prints them. With -v write=script it
# writes a linker script that gives our functions every name and version that
# glibc's have, since dlvsym() matches nothing less; they stay unversioned too,
# which matches any later version. Otherwise it writes each default version as
# a C macro.

BEGIN {
	mutex = "mutex_(init|destroy|unlock|(try|timed|clock)?lock)"
	cond = "cond_(init|destroy|signal|broadcast|(timed|clock)?wait)"
}

$NF ~ "^(__)?pthread_(" mutex "|" cond ")@" {
	split($NF, part, /@+/)
	name = ours = part[1]
	version = part[2]
	sub(/^__/, "", ours)

	if (write == "script") {
		printf "\"%s@%s\" = %s;\n", name, version, ours
		if (name != ours)
			printf "%s = %s;\n", name, ours
		versions[version]
	} else if ($NF ~ /@@/) {
		printf "#define VERSION_OF_%s \"%s\"\n", name, version
	}
}

END {
	if (write != "script")
		exit
	print "VERSION {"
	for (version in versions)
		printf "\t%s { };\n", version
	print "\tOBJMON_PRIVATE { local: objmon_*; };"
	print "}"
}
