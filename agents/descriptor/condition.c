#include "agents/descriptor/condition.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"

static const struct {
    const char *name;
    size_t offset;
} facts[] = {
    {"key", offsetof(struct situation, key)},
    {"login", offsetof(struct situation, login)},
    {"model", offsetof(struct situation, model)},
    {"session", offsetof(struct situation, session)},
    {"instructions", offsetof(struct situation, instructions)},
    {"command", offsetof(struct situation, command)},
    {"attachments", offsetof(struct situation, attachments)},
    {"images", offsetof(struct situation, images)},
    {"effort", offsetof(struct situation, effort)},
    {"live", offsetof(struct situation, live)},
    {"questions", offsetof(struct situation, questions)},
};

/* The controls come first, then the facts. */
enum { SUBJECT_COUNT = CONTROL_COUNT + COUNT_OF(facts) };

static const char *subject_name(size_t subject) {
    return subject < CONTROL_COUNT ? control_name((enum control)subject)
                                   : facts[subject - CONTROL_COUNT].name;
}

static bool subject_is_so(size_t subject, const struct situation *situation) {
    if (subject < CONTROL_COUNT)
        return situation->policy->on[subject];
    return *(const bool *)((const char *)situation + facts[subject - CONTROL_COUNT].offset);
}

static bool is_negated(const char *term) {
    return text_starts_with(term, "no ");
}

/* What follows "effort=", or NULL for any other term. */
static const char *level_of(const char *term) {
    term += is_negated(term) ? strlen("no ") : 0;
    return text_starts_with(term, "effort=") ? term + strlen("effort=") : NULL;
}

/* SUBJECT_COUNT for an unknown one. */
static size_t subject_of(const char *term) {
    const char *name = level_of(term) ? "effort" : is_negated(term) ? term + strlen("no ") : term;
    size_t subject = 0;
    while (subject < SUBJECT_COUNT && !text_equal_loosely(name, subject_name(subject)))
        subject++;
    return subject;
}

static struct string_list terms_of(const char *when) {
    struct string_list terms = {0};
    string_list_split(&terms, when ? when : "", ",");
    return terms;
}

bool condition_check(const char *when, struct error *err) {
    AUTO_STRINGS struct string_list terms = terms_of(when);
    for (size_t i = 0; i < terms.count; i++) {
        if (subject_of(terms.items[i]) < SUBJECT_COUNT)
            continue;
        AUTO_BUFFER struct buffer known = {0};
        for (size_t subject = 0; subject < SUBJECT_COUNT; subject++)
            buffer_format(&known, "%s, ", subject_name(subject));
        return error_set(err, ERROR_BAD_DESCRIPTOR,
                         "\"%s\" is no condition; use %sor \"no\" before one of them",
                         terms.items[i], known.data);
    }
    return true;
}

bool condition_is_of_policy(const char *when) {
    AUTO_STRINGS struct string_list terms = terms_of(when);
    for (size_t i = 0; i < terms.count; i++)
        if (subject_of(terms.items[i]) >= CONTROL_COUNT)
            return false;
    return true;
}

bool condition_holds(const char *when, const struct situation *situation) {
    AUTO_STRINGS struct string_list terms = terms_of(when);
    for (size_t i = 0; i < terms.count; i++) {
        size_t subject = subject_of(terms.items[i]);
        const char *level = level_of(terms.items[i]);
        if (subject == SUBJECT_COUNT)
            return false;
        bool is_so =
            level ? text_equal(level, situation->effort_level) : subject_is_so(subject, situation);
        if (is_so == is_negated(terms.items[i]))
            return false;
    }
    return true;
}
