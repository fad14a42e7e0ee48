#include "gateway/model/model_call.h"

#include "base/memory.h"
#include "base/redactor.h"
#include "gateway/http/connection_pool.h"
#include "gateway/model/chat_usage.h"
#include "gateway/model/model_error.h"
#include "gateway/model/model_headers.h"
#include "gateway/model/model_list.h"
#include "gateway/model/model_rules.h"
#include "gateway/model/usage_meter.h"

enum {
    /* For the replies that are read whole: errors and model lists. */
    MOST_WHOLE_BYTES = 16 * 1024 * 1024,
    /* Local servers take a word such as "ollama" for a key, which a model must be free to write. */
    LEAST_KEY_IN_ANSWERS = 12,
    MOST_HELD_ERROR_BYTES = 64 * 1024,
};

struct model_call {
    struct model_request request;
    /* NULL for a route that takes none. */
    struct buffer *body;
    int64_t likely_input;
    /* The body asks for a usage report that the caller did not ask for. */
    bool hides_report;
    struct call_plan plan;
    /* The account is yet to be told of the end. */
    bool is_admitted;
    struct upstream *upstream;
    struct model_reply reply;
    struct string_list secrets;

    /* The reply passes through these four, in this order, into `ready`. */
    struct usage_meter meter;
    struct usage_hider hider;
    /* Only an error does, a line at a time. */
    struct buffer error_line;
    struct redactor redactor;
    struct buffer ready;
    size_t ready_taken;
    bool ended;
    /* By the provider or the network. */
    bool broken;
};

static void *resize_block(void *block, size_t size) {
    return memory_resize(block, size, 1);
}

void model_calls_init(void) {
    /* libcurl copies the headers, and so the host's key; these wipe what it frees. */
    curl_global_init_mem(CURL_GLOBAL_DEFAULT, malloc, memory_free, resize_block, strdup, calloc);
}

void model_calls_end(void) {
    connection_pool_close_all();
    curl_global_cleanup();
}

void model_calls_tidy(void) {
    connection_pool_close_stale();
}

static struct span span_of(const struct buffer *buffer) {
    return (struct span){buffer_text(buffer), buffer->size};
}

static void release_error(struct model_call *call) {
    AUTO_BUFFER struct buffer shown = {0};
    model_error_hide_account(span_of(&call->error_line), &shown);
    buffer_free(&call->error_line);
    redactor_feed(&call->redactor, shown.data, shown.size, &call->ready);
}

static void show(struct model_call *call, struct span bytes) {
    if (call->reply.status < 300 && !call->meter.failed) {
        redactor_feed(&call->redactor, bytes.data, bytes.size, &call->ready);
        return;
    }
    buffer_add(&call->error_line, bytes.data, bytes.size);
    if ((bytes.size > 0 && bytes.data[bytes.size - 1] == '\n') ||
        call->error_line.size > MOST_HELD_ERROR_BYTES)
        release_error(call);
}

static void pass_on(struct model_call *call, struct span bytes) {
    usage_meter_add(&call->meter, bytes);
    AUTO_BUFFER struct buffer shown = {0};
    if (call->hides_report) {
        usage_hider_add(&call->hider, bytes, &shown);
        bytes = span_of(&shown);
    }
    show(call, bytes);
}

static void end_reply(struct model_call *call) {
    AUTO_BUFFER struct buffer shown = {0};
    usage_hider_finish(&call->hider, &shown);
    show(call, span_of(&shown));
    release_error(call);
    redactor_finish(&call->redactor, &call->ready);
    call->ended = true;
}

static void report_usage(struct model_call *call) {
    const struct call_account *account = &call->request.account;
    const char *asked = call->plan.models.count > 0 ? call->plan.models.items[0] : NULL;
    bool may_cost = !call->plan.is_free && upstream_was_sent(call->upstream) &&
                    upstream_status(call->upstream) < 300;
    upstream_close(STEAL(call->upstream));
    if (!may_cost) {
        call_account_used(account, &call->plan, asked, (struct usage){0});
        return;
    }
    usage_meter_finish(&call->meter, call->likely_input,
                       call->ended    ? REPLY_WHOLE
                       : call->broken ? REPLY_BROKEN
                                      : REPLY_ABANDONED);
    for (size_t i = 0; i < call->meter.pass_count; i++) {
        const struct model_pass *pass = &call->meter.passes[i];
        AUTO_FREE char *model =
            secrets_redact(&call->secrets, model_bare_name(call->request.share, pass->model));
        call_account_used(account, &call->plan, *model ? model : asked, usage_bounded(pass->usage));
    }
}

static void hang_up(struct model_call *call) {
    if (call->upstream)
        report_usage(call);
    if (call->is_admitted)
        call_account_ended(&call->request.account, &call->plan);
    call->is_admitted = false;
}

/* Always false. */
static bool note_failure(struct model_call *call, const struct error *err) {
    call->broken = err->code != ERROR_CANCELLED;
    return false;
}

static bool read_more(struct model_call *call, struct error *err) {
    struct span bytes;
    if (!upstream_read(call->upstream, &bytes, err))
        return note_failure(call, err);
    if (bytes.size > 0)
        pass_on(call, bytes);
    else
        end_reply(call);
    return true;
}

static bool read_whole(struct model_call *call, struct error *err) {
    while (!call->ended) {
        if (!read_more(call, err))
            return false;
        if (call->ready.size > MOST_WHOLE_BYTES)
            return error_set(err, ERROR_UNREACHABLE,
                             "the provider's reply is too large to check; the host should check "
                             "its base URL");
    }
    return true;
}

/* Leaves an error reply whole in `ready`. */
static bool exchange(struct model_call *call, struct error *err) {
    const struct share *share = call->request.share;
    AUTO_STRINGS struct string_list headers = {0};
    const struct upstream_request request = {
        .base_url = share->base_url,
        .url = call->request.route->url,
        .headers = &headers,
        .body = call->body ? span_of(call->body) : (struct span){0},
        .owner = call->request.owner,
        .watch = call->request.watch,
    };
    if (!model_headers_for_provider(share, call->request.headers, &headers, err) ||
        !upstream_open(&request, &call->upstream, err) || !upstream_await_head(call->upstream, err))
        return note_failure(call, err);
    call->reply.status = upstream_status(call->upstream);
    bool failed = call->reply.status >= 300;
    if (share->key && (failed || strlen(share->key) >= LEAST_KEY_IN_ANSWERS))
        secrets_add(&call->secrets, share->key);
    return !failed || read_whole(call, err);
}

/* Some servers know no usage report, and refuse a call that asks for one. */
static bool exchange_without_report_if_refused(struct model_call *call, struct error *err) {
    if (!call->hides_report || (call->reply.status != 400 && call->reply.status != 422) ||
        !strstr(buffer_text(&call->ready), "stream_options"))
        return true;
    upstream_close(STEAL(call->upstream));
    buffer_free(&call->ready);
    usage_meter_free(&call->meter);
    call->ended = false;
    chat_usage_withdraw(call->body);
    call->hides_report = false;
    return exchange(call, err);
}

static bool filter_model_list(struct model_call *call, struct error *err) {
    AUTO_BUFFER struct buffer filtered = {0};
    if (!read_whole(call, err) ||
        !model_list_filter(call->request.share, span_of(&call->ready), &filtered, err))
        return false;
    buffer_free(&call->ready);
    buffer_add(&call->ready, filtered.data, filtered.size);
    return true;
}

static bool accept_reply(struct model_call *call, struct error *err) {
    const struct share *share = call->request.share;
    unsigned status = call->reply.status;
    model_headers_for_caller(upstream_headers(call->upstream), &call->secrets,
                             &call->reply.headers);
    if (status >= 400)
        return model_error_check_key(share, status, buffer_text(&call->ready), err);
    if (status >= 300)
        return error_set(err, ERROR_UNREACHABLE,
                         "the provider redirects (HTTP %u), and the host's key does not follow; "
                         "the host should correct the base URL of %s",
                         status, share->name);
    if (call->request.route->kind == ROUTE_MODEL_LIST && share->models.count > 0)
        return filter_model_list(call, err);
    return true;
}

static bool prepare_body(struct model_call *call, struct error *err) {
    const struct model_request *request = &call->request;
    AUTO_FINDINGS struct call_findings found = {0};
    if (!model_rules_apply(request->share, request->web_search, request->route, call->body, &found,
                           err))
        return false;
    for (size_t i = 0; i < found.removed_tools.count && request->removed; i++)
        request->removed(request->watch.context, found.removed_tools.items[i]);
    call->plan = (struct call_plan){
        .is_free = !route_spends_tokens(request->route->kind),
        .tier = found.tier,
        .most = call_size_most(&found.size),
        .watch = &request->watch,
    };
    string_list_add_all(&call->plan.models, &found.models);
    call->likely_input = call_size_likely_input(&found.size);
    call->hides_report = request->route->kind == ROUTE_CHAT && chat_usage_ask(call->body);
    return true;
}

static bool admit(struct model_call *call, struct error *err) {
    call->is_admitted = call_account_admit(&call->request.account, &call->plan, err);
    return call->is_admitted;
}

bool model_call_open(const struct model_request *request, struct model_call **out,
                     struct error *err) {
    struct model_call *call = memory_alloc(sizeof *call);
    call->request = *request;
    call->body = route_takes_body(request->route->kind) ? request->body : NULL;
    call->redactor.secrets = &call->secrets;
    if (!prepare_body(call, err) || !admit(call, err) || !exchange(call, err) ||
        !exchange_without_report_if_refused(call, err) || !accept_reply(call, err)) {
        model_call_close(call);
        return false;
    }
    *out = call;
    return true;
}

const struct model_reply *model_call_reply(const struct model_call *call) {
    return &call->reply;
}

bool model_call_read(struct model_call *call, void *bytes, size_t capacity, size_t *got,
                     struct error *err) {
    if (call->ready_taken == call->ready.size) {
        buffer_drop_front(&call->ready, call->ready.size);
        call->ready_taken = 0;
    }
    while (call->ready.size == 0 && !call->ended)
        if (!read_more(call, err))
            return false;
    *got = SMALLER(capacity, call->ready.size - call->ready_taken);
    memcpy(bytes, buffer_text(&call->ready) + call->ready_taken, *got);
    call->ready_taken += *got;
    if (*got == 0)
        hang_up(call);
    return true;
}

void model_call_close(struct model_call *call) {
    if (!call)
        return;
    hang_up(call);
    string_list_free(&call->reply.headers);
    string_list_free(&call->plan.models);
    string_list_free(&call->secrets);
    usage_meter_free(&call->meter);
    buffer_free(&call->error_line);
    buffer_free(&call->hider.line);
    buffer_free(&call->redactor.held);
    buffer_free(&call->ready);
    free(call);
}
