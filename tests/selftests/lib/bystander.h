/* SPDX-License-Identifier: GPL-2.0 */
/* Closing the library's descriptor, or giving its number to a file that must come to no harm. */
#ifndef SELFTESTS_BYSTANDER_H
#define SELFTESTS_BYSTANDER_H

void close_descriptors(void);
/* No other thread may be opening a file when this begins. */
void cover_descriptors(void);
/* A step. */
int check_bystander(void *unused);

#endif /* SELFTESTS_BYSTANDER_H */
