# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For shell tests that compile against the public headers. Source cases.sh first.

if [[ -n ${OBJMON_GUEST-} ]]; then
	echo "1..0 # SKIP compilers are slow under emulation, and the result is the same"
	exit "$SKIPPED"
fi

includes=(-I"${OBJMON_SOURCE:?}/ulib/include" -I"$OBJMON_SOURCE/uapi")

# declared_calls HEADER...: the functions with external linkage, once inline ones are given it.
declared_calls() {
	printf '#include <%s>\n' "$@" |
		gcc "${includes[@]}" -DOBJMON_INLINE= -fsyntax-only -aux-info declarations -x c -
	sed -En 's/.* extern [^(]*\b(objmon_\w+) \(.*/\1/p' declarations | sort -u
}
