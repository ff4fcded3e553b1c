/* Finds every command in a request, through pipes, wrappers and shells, and has each judged. */
#include "policy/risk.h"

#include <string.h>

#include "base/text.h"
#include "policy/risk_paths.h"
#include "policy/risk_walk.h"

enum {
    DEEPEST = 24,
    MOST_PROGRAMS = 32,
    LONGEST_PROGRAM = 256,
    LONGEST_FOLDER = 4096,
};

const char *const sbx_risk_names[SBX_RISKS] = {"low", "medium", "high", "critical"};

/* These return what is printed, as enum sbx_stuff. */
static unsigned walk_text(struct sbx_walk walk, const char *text, enum sbx_dialect dialect,
                          unsigned fed);
static unsigned walk_words(struct sbx_walk *walk, struct sbx_step step);

enum sbx_risk sbx_risk_from_name(const char *name)
{
    enum sbx_risk risk = SBX_RISK_CRITICAL;
    while (risk > SBX_RISK_LOW && !sbx_equal(name, sbx_risk_names[risk]))
        risk--;
    return risk;
}

void sbx_assessment_free(struct sbx_assessment *assessment)
{
    json_decref(assessment->reasons);
    json_decref(assessment->programs);
}

static void advance(struct sbx_step *step, size_t words)
{
    words = SBX_MIN(words, step->count);
    step->arguments += words;
    step->count -= words;
}

static void note_program(json_t *programs, const char *word)
{
    if (!*word || strchr(word, '$') || strlen(word) > LONGEST_PROGRAM ||
        json_array_size(programs) == MOST_PROGRAMS || sbx_json_holds_text(programs, word))
        return;
    json_array_append_new(programs, sbx_json_from_text(word));
}

/* Makes the first word the step's name. */
static void take_name(const struct sbx_walk *walk, struct sbx_step *step)
{
    const char *name = *step->arguments + (**step->arguments == '@');
    note_program(walk->assessment->programs, name);
    for (const char *c = name; *c; c++)
        name = *c == '/' || *c == '\\' ? c + 1 : name;
    snprintf(step->name, sizeof step->name, "%s", name);
    if (sbx_is_one_of(step->name, "*.exe|*.com|*.cmd"))
        *strrchr(step->name, '.') = '\0';
    advance(step, 1);
}

/* How many words come before the program: assignments, and cmd's conditions. */
static size_t preamble(const struct sbx_walk *walk, const struct sbx_step *step)
{
    char *const *words = step->arguments;
    size_t name = strcspn(*words, "=/\\ ");
    if (name && (*words)[name] == '=')
        return 1;
    if (walk->dialect == SBX_POWERSHELL && step->count > 1 && sbx_equal(words[1], "="))
        return 2;
    if (walk->dialect != SBX_CMD)
        return 0;
    return sbx_is_one_of(*words, "exist|defined|errorlevel")
               ? 2
               : !**words || sbx_is_one_of(*words, "not|/*");
}

static void unwrap(const struct sbx_walk *walk, const struct sbx_wrapper *wrapper,
                   struct sbx_step *step)
{
    sbx_note_hazard(walk, wrapper->hazard);
    step->has_more |= wrapper->adds_arguments;
    if (sbx_equal(step->name, "command") && step->count && sbx_is_one_of(*step->arguments, "-v|-V"))
        step->count = 0;
    while (step->count && **step->arguments == '-')
        advance(step, 1 + sbx_is_one_of(*step->arguments, wrapper->valued));
    advance(step, (size_t)wrapper->operands);
}

/* PowerShell's -EncodedCommand: UTF-16 in base 64. Only ASCII matters here. */
static void add_decoded(const char *encoded, struct sbx_buf *text)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint32_t bits = 0;
    int count = 0;
    for (const char *digit; *encoded && (digit = strchr(digits, *encoded)); encoded++) {
        bits = bits << 6 | (uint32_t)(digit - digits);
        if ((count += 6) >= 16) {
            uint32_t unit = bits >> (count -= 16) & 0xFFFF;
            sbx_buf_add_char(text, (char)(unit & 0x80FF || !unit ? '?' : unit >> 8));
        }
    }
}

/* With `keeps_quotes`, as cmd.exe gets them: a word with a space has been put in quotes. */
static void join(const struct sbx_step *step, bool keeps_quotes, struct sbx_buf *text)
{
    for (size_t i = 0; i < step->count; i++) {
        const char *word = step->arguments[i];
        const char *quote = keeps_quotes && i && strchr(word, ' ') ? "\"" : "";
        sbx_buf_printf(text, "%s%s%s%s", i ? " " : "", quote, word, quote);
    }
}

enum source {
    FROM_INPUT,
    FROM_FILE,
    FROM_ARGUMENTS,
    FROM_ENCODED
};

/* Moves on to the words that say what an interpreter runs. */
static enum source find_source(const struct sbx_interpreter *interpreter, struct sbx_step *step)
{
    bool is_powershell = interpreter->language == SBX_READS_POWERSHELL;
    bool is_cmd = interpreter->language == SBX_READS_CMD;
    bool has_text = !interpreter->before_text || sbx_equal_any_case(step->name, "powershell");
    for (; step->count; advance(step, 1)) {
        const char *word = *step->arguments;
        if (is_powershell && sbx_is_one_of(word, "-e|-E|-ec|-en*")) {
            advance(step, 1);
            return step->count ? FROM_ENCODED : FROM_INPUT;
        }
        if (sbx_is_one_of(word, "-|/dev/stdin") ||
            (interpreter->language == SBX_READS_SH && sbx_is_argument_of(word, "-s", true)))
            return FROM_INPUT;
        if (sbx_is_argument_of(word, interpreter->before_text, !is_powershell))
            has_text = true;
        else if (sbx_is_one_of(word, interpreter->valued))
            advance(step, 1);
        else if (*word != (is_cmd ? '/' : '-') && (has_text || !sbx_equal(step->name, "su")))
            return has_text ? FROM_ARGUMENTS : FROM_FILE;
    }
    return FROM_INPUT;
}

static void note_running(const struct sbx_walk *walk, unsigned stuff)
{
    if (stuff & (SBX_DOWNLOADED | SBX_DECODED))
        sbx_note_hazard(walk, stuff & SBX_DOWNLOADED ? SBX_RUNS_DOWNLOAD : SBX_UNREADABLE);
}

static unsigned walk_interpreter(const struct sbx_walk *walk,
                                 const struct sbx_interpreter *interpreter, struct sbx_step step)
{
    static const enum sbx_dialect dialects[] = {[SBX_READS_SH] = SBX_SH,
                                                [SBX_READS_CMD] = SBX_CMD,
                                                [SBX_READS_POWERSHELL] = SBX_POWERSHELL};
    enum source source = find_source(interpreter, &step);
    if (source == FROM_INPUT)
        note_running(walk, step.has_more ? 0 : step.fed);
    else if (sbx_starts_with(*step.arguments, SBX_SUBSTITUTED))
        note_running(walk, step.inserted);
    if (source == FROM_FILE || interpreter->language == SBX_READS_OTHER)
        return 0;

    SBX_AUTO_BUF struct sbx_buf text = {0};
    if (source == FROM_INPUT)
        sbx_buf_add_text(&text, step.input ? step.input : "");
    else if (source == FROM_ENCODED)
        add_decoded(*step.arguments, &text);
    else if (interpreter->language == SBX_READS_SH && interpreter->before_text)
        sbx_buf_add_text(&text, *step.arguments); /* the rest are its $0 and so on */
    else
        join(&step, interpreter->language == SBX_READS_CMD, &text);
    if (text.failed)
        sbx_note_hazard(walk, SBX_UNREADABLE);
    return walk_text(*walk, sbx_buf_text(&text), dialects[interpreter->language],
                     source == FROM_INPUT ? 0 : step.fed);
}

/* The commands after find's -exec. What they do to the files found is find's own rule. */
static void walk_found(const struct sbx_walk *walk, struct sbx_step step)
{
    while (step.count) {
        bool runs = sbx_is_one_of(*step.arguments, "-exec|-execdir|-ok|-okdir");
        advance(&step, 1);
        size_t length = 0;
        while (runs && length < step.count && !sbx_is_one_of(step.arguments[length], ";|+|{}"))
            length++;
        struct sbx_walk inner = *walk;
        inner.depth++;
        walk_words(&inner, (struct sbx_step){.arguments = step.arguments, .count = length});
        advance(&step, length);
    }
}

static unsigned walk_program(struct sbx_walk *walk, const struct sbx_step *step)
{
    unsigned prints = sbx_judge_step(walk, step);
    if (walk->dialect == SBX_SH && sbx_equal(step->name, SBX_SUBSTITUTED))
        note_running(walk, step->inserted);
    if (sbx_equal(step->name, "find"))
        walk_found(walk, *step);
    for (const struct sbx_interpreter *each = sbx_interpreters; each->programs; each++)
        if (sbx_is_one_of(step->name, each->programs))
            return prints | walk_interpreter(walk, each, *step);
    return prints;
}

static unsigned walk_words(struct sbx_walk *walk, struct sbx_step step)
{
    if (walk->depth > DEEPEST) {
        sbx_note_hazard(walk, SBX_UNREADABLE);
        return 0;
    }
    for (int wrappers = 0; step.count; wrappers++) {
        while (step.count && preamble(walk, &step))
            advance(&step, preamble(walk, &step));
        if (!step.count)
            break;
        if (wrappers > DEEPEST) {
            sbx_note_hazard(walk, SBX_UNREADABLE);
            break;
        }
        if (sbx_equal(step.name, "env") && strchr(*step.arguments, ' ')) /* after its -S */
            return walk_text(*walk, *step.arguments, SBX_SH, step.fed);
        take_name(walk, &step);
        sbx_judge_by_user(walk, &step);
        const struct sbx_wrapper *wrapper = sbx_wrappers;
        while (wrapper->programs && !sbx_is_one_of(step.name, wrapper->programs))
            wrapper++;
        if (walk->dialect == SBX_CMD && sbx_equal_any_case(step.name, "for"))
            while (step.count && !sbx_equal_any_case(*step.arguments, "do"))
                advance(&step, 1);
        else if (wrapper->programs && step.count)
            unwrap(walk, wrapper, &step);
        else
            return walk_program(walk, &step);
    }
    return 0;
}

/* As in :(){ :|:& };: */
static bool is_fork_bomb(const struct sbx_shell_command *definition)
{
    const struct sbx_shell_command *body = definition->next;
    if (!definition->names_function || !body || !body->words.count || body->joint != SBX_PIPED ||
        !body->next || body->next->words.count != 1)
        return false;
    const char *name = definition->words.items[definition->words.count - 1];
    const char *first = body->words.items[body->words.count - 1];
    return sbx_equal(first + (*first == '{'), name) && sbx_equal(*body->next->words.items, name);
}

/* `folder` holds the walk's from then on. */
static void follow_cd(struct sbx_walk *walk, const struct sbx_shell_command *command,
                      struct sbx_buf *folder)
{
    const struct sbx_names *words = &command->words;
    size_t at = 0;
    while (at < words->count && sbx_is_one_of(words->items[at], "{|then|else|do|if|builtin"))
        at++;
    if (at == words->count ||
        !sbx_is_one_of(words->items[at], "cd|chdir|pushd|popd|sl|set-location|push-location"))
        return;
    const char *word = at + 1 < words->count ? words->items[words->count - 1] : "~";
    struct sbx_buf next = {0};
    bool is_known = sbx_locate(walk->scene, walk->folder, word, &next) && !sbx_equal(word, "-") &&
                    !sbx_equal(words->items[at], "popd") && next.size < LONGEST_FOLDER;
    /* If it fails, what follows may still run, and where we were. */
    if (command->joint != SBX_IF_SUCCESSFUL && sbx_reaches_host(walk->scene, walk->folder) &&
        !sbx_is_root(walk->scene, sbx_buf_text(&next)))
        is_known = false;
    sbx_buf_free(folder);
    *folder = next;
    walk->folder = is_known ? sbx_buf_text(folder) : NULL;
}

/* What a pipe carries, where the command's words say so. */
static void add_printed_text(const struct sbx_shell_command *command, struct sbx_buf *text)
{
    struct sbx_step step = {.arguments = command->words.items, .count = command->words.count};
    if (step.count && sbx_is_one_of(*step.arguments, "echo|printf|write-output")) {
        do
            advance(&step, 1);
        while (step.count && **step.arguments == '-');
        join(&step, false, text);
    } else if (step.count && sbx_equal(*step.arguments, "cat")) {
        sbx_buf_add_text(text, sbx_buf_text(&command->input));
    }
}

static unsigned walk_commands(struct sbx_walk walk, const struct sbx_shell_command *command,
                              unsigned fed_to_all)
{
    SBX_AUTO_BUF struct sbx_buf folder = {0};
    SBX_AUTO_BUF struct sbx_buf piped = {0};
    unsigned prints = 0;
    for (unsigned fed = fed_to_all; command; command = command->next) {
        struct sbx_walk own = walk;
        struct sbx_step step = {
            .arguments = command->words.items,
            .count = command->names_function ? 0 : command->words.count,
            .fed = fed | (command->read.count ? SBX_FILE_READ : 0),
            .inserted = walk_commands(walk, command->inner, command->words.count ? 0 : fed),
            .input = sbx_buf_text(command->input.size ? &command->input : &piped)};
        if (command->read.count || sbx_starts_with(step.input, SBX_SUBSTITUTED))
            step.fed |= step.inserted;
        unsigned printed = walk_words(&own, step) | step.inserted | fed;
        for (size_t i = 0; i < command->written.count; i++)
            sbx_judge_path(&own, SBX_WRITES_FILES, command->written.items[i]);
        if (is_fork_bomb(command))
            sbx_note_hazard(&walk,
                            walk.scene->limits_processes ? SBX_LIMITED_FORK_BOMB : SBX_FORK_BOMB);
        follow_cd(&walk, command, &folder);

        sbx_buf_truncate(&piped, 0);
        if (command->joint == SBX_PIPED)
            add_printed_text(command, &piped);
        fed = command->joint == SBX_PIPED ? printed | SBX_PIPED_IN : fed_to_all;
        prints |= printed;
    }
    return prints;
}

static unsigned walk_text(struct sbx_walk walk, const char *text, enum sbx_dialect dialect,
                          unsigned fed)
{
    SBX_AUTO_SHELL struct sbx_shell_command *commands = NULL;
    walk.dialect = dialect;
    if (++walk.depth > DEEPEST || !sbx_shell_parse(text, dialect, &commands))
        sbx_note_hazard(&walk, SBX_UNREADABLE);
    return walk_commands(walk, commands, fed);
}

static bool read_words(const json_t *request, struct sbx_names *words)
{
    const json_t *argv = json_object_get(request, "argv");
    const char *program = sbx_json_string(request, "program");
    if (program && !json_array_size(argv) && sbx_names_add(words, sbx_copy(program), NULL) < 0)
        return false;
    for (size_t i = 0; i < json_array_size(argv); i++)
        if (sbx_names_add(words, sbx_copy(json_string_value(json_array_get(argv, i))), NULL) < 0)
            return false;
    return sbx_split_arguments(sbx_json_text(request, "args"), words);
}

struct sbx_assessment sbx_assess(const struct sbx_scene *scene, const json_t *request)
{
    struct sbx_assessment assessment = {SBX_RISK_LOW, json_array(), json_array()};
    SBX_AUTO_BUF struct sbx_buf folder = {0};
    SBX_AUTO_NAMES struct sbx_names words = {0};
    bool is_known = sbx_locate(scene, scene->workspace, sbx_json_text(request, "cwd"), &folder) &&
                    folder.size < LONGEST_FOLDER;
    struct sbx_walk walk = {scene, &assessment, scene->is_windows ? SBX_CMD : SBX_SH,
                            is_known ? sbx_buf_text(&folder) : NULL};
    bool for_powershell = scene->has_powershell && sbx_json_bool(request, "best_shell");
    /* A request has a line or words. Whichever a guest would prefer, both are judged. */
    walk_text(walk, sbx_json_text(request, "line"), for_powershell ? SBX_POWERSHELL : walk.dialect,
              0);
    if (!read_words(request, &words))
        sbx_note_hazard(&walk, SBX_UNREADABLE);
    walk_words(&walk, (struct sbx_step){.arguments = words.items, .count = words.count});
    return assessment;
}
