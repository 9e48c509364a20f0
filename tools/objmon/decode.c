// SPDX-License-Identifier: MIT
/* objmon decode. */
#include <ctype.h>

#include <objmon/layout.h>

#include "command.h"
#include "output.h"

#define SEPARATORS " \t\n_"
#define HEX_DIGITS 16
#define BINARY_DIGITS 64

/* A word's digits, without what separates or follows them. */
struct digits {
	char text[BINARY_DIGITS + sizeof("0b")];
	size_t count;
	size_t groups;
	bool ungainly; /* some group is not a pair */
	bool overflowed;
	int parentheses;
};

static void add_group(struct digits *digits, const char *group, size_t size)
{
	digits->groups++;
	digits->ungainly |= size != 2;
	digits->overflowed |= digits->count + size >= sizeof(digits->text);
	for (size_t i = 0; i < size && !digits->overflowed; i++)
		digits->text[digits->count++] = tolower((unsigned char)group[i]);
}

/* JOL follows a value with other forms of it, in parentheses. */
static void add_argument(struct digits *digits, const char *text)
{
	while (*text) {
		size_t size = strcspn(text, SEPARATORS "()");

		if (size && !digits->parentheses)
			add_group(digits, text, size);
		digits->parentheses += (*text == '(') - (*text == ')');
		text += size ?: 1;
	}
}

static bool convert(const char *text, int base, size_t max_digits, u64 *word)
{
	size_t count = strspn(text, base == 2 ? "01" : "0123456789abcdef");

	*word = strtoull(text, NULL, base);
	return count && count <= max_digits && !text[count];
}

static bool parse_word(const struct digits *digits, u64 *word)
{
	const char *text = digits->text;

	if (digits->overflowed || digits->parentheses)
		return false;
	if (starts_with(text, "0x"))
		return convert(text + 2, 16, HEX_DIGITS, word);

	/* Bytes, in the order of memory. */
	if (digits->groups > 1 && !digits->ungainly) {
		if (digits->groups != sizeof(*word) || !convert(text, 16, HEX_DIGITS, word))
			return false;
		*word = __builtin_bswap64(*word);
		return true;
	}
	if (starts_with(text, "0b") && convert(text + 2, 2, BINARY_DIGITS, word))
		return true;
	if (digits->count > HEX_DIGITS)
		return convert(text, 2, BINARY_DIGITS, word);
	return convert(text, 16, HEX_DIGITS, word);
}

struct request {
	struct digits digits;
	u64 word;
};

static error_t parse(int key, char *text, struct argp_state *state)
{
	struct request *request = state->input;

	if (key == ARGP_KEY_ARG)
		add_argument(&request->digits, text);
	else if (key == ARGP_KEY_NO_ARGS)
		argp_error(state, "no word given");
	else if (key == ARGP_KEY_END && !parse_word(&request->digits, &request->word))
		argp_error(state,
			   "a word is up to 16 hex digits, 64 binary digits, or exactly 8 bytes");
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp argp = {
	.parser = parse,
	.args_doc = "WORD",
	.doc = "Explain a mark word.\vWORD may be:\n"
	       "  hex                      0x405, or 405\n"
	       "  binary                   0b100_0000_0101, or over 16 digits without 0b\n"
	       "  bytes, as JOL has them   05 04 00 00 00 00 00 00",
	.children = output_options,
};

static json *describe(u64 word)
{
	const char *binary = "", *bytes = "";
	char meaning[OBJMON_DESCRIBE_SIZE];
	json *answer = new_object();

	for (int bit = BINARY_DIGITS - 1; bit >= 0; bit--)
		binary = phrase("%s%d%s", binary, (int)(word >> bit & 1),
				bit && bit % 8 == 0 ? " " : "");
	for (int bit = 0; bit < BINARY_DIGITS; bit += 8)
		bytes = phrase("%s%s%02x", bytes, bit ? " " : "", (uint8_t)(word >> bit));
	objmon_describe(word, meaning, sizeof(meaning));

	set_text(answer, "word", phrase("0x%016" PRIx64, word));
	set_text(answer, "binary", binary);
	set_text(answer, "bytes", bytes);
	set_text(answer, "state", objmon_state_name(objmon_mark_state(word)));
	set_text(answer, "meaning", meaning);
	return answer;
}

static void print(json *answer)
{
	print_line("%s", get_text(answer, "meaning"));
	print_line("  word    %s", get_text(answer, "word"));
	print_line("  binary  %s", get_text(answer, "binary"));
	print_line("  bytes   %s", get_text(answer, "bytes"));
}

int decode_main(int argc, char **argv)
{
	struct request request = { 0 };

	argp_parse(&argp, argc, argv, 0, NULL, &request);
	output(describe(request.word), print);
	return objmon_mark_state(request.word) == OBJMON_STATE_INVALID ? EXIT_FAILURE :
									 EXIT_SUCCESS;
}
