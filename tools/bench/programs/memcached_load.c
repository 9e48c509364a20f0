// SPDX-License-Identifier: MIT
/*
 * Loads a memcached on loopback, checks every reply, and times each request.
 * Each client has one request out at a time, and all increment one counter.
 */
#include <arpa/inet.h>
#include <err.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../measure.h"

#define CLIENTS 8
#define KEYS 1000
#define LINE 128

struct client {
	pthread_t thread;
	int number;
	double *latencies;
};

static long port, requests;

static int connect_to_server(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(port),
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (fd < 0 || connect(fd, (void *)&address, sizeof(address)))
		err(EXIT_FAILURE, "cannot connect to port %ld", port);
	return fd;
}

/* Send @request, and read into @reply until it ends with @ending. */
static void ask(int fd, const char *request, const char *ending, char reply[LINE])
{
	size_t used = 0, size = strlen(ending);

	if (write(fd, request, strlen(request)) < 0)
		err(EXIT_FAILURE, "cannot send");
	while (used < size || memcmp(reply + used - size, ending, size) != 0) {
		ssize_t got = read(fd, reply + used, LINE - 1 - used);

		if (got <= 0)
			errx(EXIT_FAILURE, "no whole reply to %s", request);
		used += got;
	}
	reply[used] = '\0';
}

static void expect(const char *reply, const char *wanted)
{
	if (!strstr(reply, wanted))
		errx(EXIT_FAILURE, "wanted %s, but got %s", wanted, reply);
}

/* Of every four requests: a set, two gets of that key, and an increment. */
static void make_request(int fd, int client, long i)
{
	char request[LINE], reply[LINE], value[LINE / 4];
	long key = i / 4 % KEYS;

	snprintf(value, sizeof(value), "\r\n%012ld\r\n", i / 4);
	if (i % 4 == 0) {
		snprintf(request, LINE, "set %d:%ld 0 0 12%s", client, key, value);
		ask(fd, request, "\r\n", reply);
		expect(reply, "STORED");
	} else if (i % 4 == 3) {
		ask(fd, "incr total 1\r\n", "\r\n", reply);
	} else {
		snprintf(request, LINE, "get %d:%ld\r\n", client, key);
		ask(fd, request, "END\r\n", reply);
		expect(reply, value);
	}
}

static void *run_client(void *arg)
{
	struct client *client = arg;
	int fd = connect_to_server();

	for (long i = 0; i < requests; i++) {
		double began = now_ns();

		make_request(fd, client->number, i);
		client->latencies[i] = now_ns() - began;
	}
	close(fd);
	return NULL;
}

static void run_clients(double *latencies)
{
	struct client clients[CLIENTS];

	for (int i = 0; i < CLIENTS; i++) {
		clients[i] = (struct client){ 0, i, latencies + i * requests };
		if (pthread_create(&clients[i].thread, NULL, run_client, &clients[i]))
			errx(EXIT_FAILURE, "cannot start a thread");
	}
	for (int i = 0; i < CLIENTS; i++)
		pthread_join(clients[i].thread, NULL);
}

int main(int argc, char **argv)
{
	char reply[LINE];
	double *latencies, began;
	long all;
	int fd;

	port = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
	requests = argc == 3 ? strtol(argv[2], NULL, 10) / CLIENTS : 0;
	if (port <= 0 || port > UINT16_MAX || requests <= 0)
		errx(2, "usage: memcached_load PORT REQUESTS");
	all = requests * CLIENTS;
	latencies = calloc(all, sizeof(*latencies));
	if (!latencies)
		err(EXIT_FAILURE, "cannot record %ld requests", all);

	fd = connect_to_server();
	ask(fd, "set total 0 0 1\r\n0\r\n", "\r\n", reply);
	began = now_ns();
	run_clients(latencies);
	printf("time ms %.2f\n", (now_ns() - began) / 1e6);
	qsort(latencies, all, sizeof(*latencies), by_value);
	printf("p99 us %.1f\n", latencies[all * 99 / 100] / 1e3);
	ask(fd, "incr total 0\r\n", "\r\n", reply);
	printf("result %ld increments\n", strtol(reply, NULL, 10));
	free(latencies);
	return 0;
}
