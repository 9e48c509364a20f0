// SPDX-License-Identifier: GPL-2.0
/* Looks like a started copy of the library from a release with another layout. */

static unsigned int layout = 9999;
static __attribute__((used)) unsigned int *stranger_anchor = &layout;

__asm__(".pushsection .note.stranger, \"a\", %note; .balign 4;"
	".long 7, 4, 1; .asciz \"objmon\"; .balign 4;"
	".long stranger_anchor - .; .popsection");
