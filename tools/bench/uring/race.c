// SPDX-License-Identifier: MIT
/* Starts each of two servers in turn, loads it over loopback, and compares them. */
#include <arpa/inet.h>
#include <errno.h>
#include <error.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../measure.h"

#define MAX_CONNECTIONS 32
#define MAX_DEPTH 64
#define LOAD_NS 500e6
#define IDLE_REQUESTS 300
#define IDLE_GAP_US 1000

/* About a hundred nanoseconds of work. */
static const char request[] = "27\n", answer[] = "111\n";

struct scenario {
	const char *workers;
	int connections;
	int depth; /* requests in flight on each; 0 for one now and then */
};

static const struct scenario scenarios[] = {
	{ "2", 32, 1 },	 { "8", 32, 1 }, { "2", 32, 64 },
	{ "8", 32, 64 }, { "2", 1, 1 },	 { "2", 1, 0 },
};

/* Returns the server's port. */
static uint16_t server_start(const char *program, const char *workers, pid_t *pid)
{
	char line[64], *colon;
	int output[2];
	ssize_t size;

	must(!pipe(output));
	*pid = fork();
	must(*pid >= 0);
	if (!*pid) {
		must(!prctl(PR_SET_PDEATHSIG, SIGKILL) && dup2(output[1], STDOUT_FILENO) >= 0);
		execl(program, program, "0", workers, NULL);
		error(EXIT_FAILURE, errno, "cannot run %s", program);
	}
	close(output[1]);
	size = read(output[0], line, sizeof(line) - 1);
	close(output[0]);
	line[size > 0 ? size : 0] = '\0';
	colon = strchr(line, ':');
	if (!colon)
		error(EXIT_FAILURE, 0, "%s did not start", program);
	return strtoul(colon + 1, NULL, 10);
}

static int connect_to(uint16_t port)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(port) };
	int fd = socket(AF_INET, SOCK_STREAM, 0), on = 1;

	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	must(!connect(fd, (struct sockaddr *)&address, sizeof(address)));
	must(!setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)));
	return fd;
}

static void ask(int fd, int depth)
{
	char text[MAX_DEPTH * sizeof(request)], *end = text;

	while (depth--)
		end = mempcpy(end, request, strlen(request));
	must(write(fd, text, end - text) == end - text);
}

static void hear(int fd, int depth)
{
	ssize_t size = depth * strlen(answer);
	char text[MAX_DEPTH * sizeof(answer)];

	must(recv(fd, text, size, MSG_WAITALL) == size);
	for (ssize_t at = 0; at < size; at += strlen(answer))
		must(!memcmp(text + at, answer, strlen(answer)));
}

/* Thousands of jobs a second. */
static double throughput(const int *fds, const struct scenario *scenario)
{
	double start = now_ns(), jobs = 0;

	for (int i = 0; i < scenario->connections; i++)
		ask(fds[i], scenario->depth);
	while (now_ns() - start < LOAD_NS) {
		for (int i = 0; i < scenario->connections; i++) {
			hear(fds[i], scenario->depth);
			ask(fds[i], scenario->depth);
			jobs += scenario->depth;
		}
	}
	return jobs * 1e6 / (now_ns() - start);
}

/* The median, in microseconds. */
static double idle_latency(int fd)
{
	double samples[IDLE_REQUESTS];

	for (int i = 0; i < IDLE_REQUESTS; i++) {
		usleep(IDLE_GAP_US);
		samples[i] = now_ns();
		ask(fd, 1);
		hear(fd, 1);
		samples[i] = (now_ns() - samples[i]) / 1e3;
	}
	return median(samples, IDLE_REQUESTS);
}

static double measure(const char *program, const struct scenario *scenario)
{
	int fds[MAX_CONNECTIONS] = { 0 };
	double result;
	uint16_t port;
	pid_t pid;

	port = server_start(program, scenario->workers, &pid);
	for (int i = 0; i < scenario->connections; i++)
		fds[i] = connect_to(port);
	result = scenario->depth ? throughput(fds, scenario) : idle_latency(fds[0]);

	must(!kill(pid, SIGTERM) && waitpid(pid, NULL, 0) == pid);
	for (int i = 0; i < scenario->connections; i++)
		close(fds[i]);
	return result;
}

static void compare(char *const programs[2], const struct scenario *scenario)
{
	double samples[2][ROUNDS], medians[2];

	for (int round = 0; round < ROUNDS; round++)
		for (int i = 0; i < 2; i++)
			samples[i][round] = measure(programs[i], scenario);

	printf("| %s | %d | ", scenario->workers, scenario->connections);
	if (scenario->depth)
		printf("%d | 1,000 jobs/s ", scenario->depth);
	else
		printf("idle | µs per job ");
	for (int i = 0; i < 2; i++) {
		medians[i] = median(samples[i], ROUNDS);
		printf("| %.1f (%.1f–%.1f) ", medians[i], samples[i][0], samples[i][ROUNDS - 1]);
	}
	printf("| %.2f |\n", medians[0] / medians[1]);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		error(2, 0, "expected the paths of the objmon server and the eventfd server");

	puts("| Workers | Connections | In flight on each | Unit | objmon | eventfd | Ratio |");
	puts("|---|---|---|---|---|---|---|");
	for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++)
		compare(argv + 1, &scenarios[i]);
	return 0;
}
