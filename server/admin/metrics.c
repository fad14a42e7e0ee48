#include "server/admin/metrics.h"

#include "base/memory.h"
#include "base/text.h"
#include "server/run/queue.h"
#include "server/sharing/overview.h"
#include "server/store/log.h"
#include "server/store/runs.h"
#include "server/store/usage.h"
#include "server/store/workspaces.h"

#include <inttypes.h>

/* Providers choose the names of models, so only the first that were used get a label. */
enum { MOST_MODEL_LABELS = 50 };

/* The counters follow the log, so that a run pays nothing for them. */
struct metrics {
    struct service *service;
    pthread_mutex_t mutex;
    int64_t last_entry;
    int64_t ended[RUN_STATUS_COUNT];
    int64_t blocked;
};

bool metrics_open(struct service *service, struct metrics **out, struct error *err) {
    AUTO_JSON json_t *newest = NULL;
    if (!log_list(service->store, 0, 1, &newest, err))
        return false;
    struct metrics *metrics = *out = memory_alloc(sizeof *metrics);
    metrics->service = service;
    metrics->last_entry = json_get_integer(json_array_get(newest, 0), "id");
    pthread_mutex_init(&metrics->mutex, NULL);
    return true;
}

void metrics_close(struct metrics *metrics) {
    if (metrics)
        pthread_mutex_destroy(&metrics->mutex);
    free(metrics);
}

/* One metric, whose samples are being written. */
struct family {
    struct buffer *out;
    const char *name;
};

static struct family begin(struct buffer *out, const char *name, const char *help) {
    const char *type = text_ends_with(name, "_total") ? "counter" : "gauge";
    buffer_format(out, "# HELP guestroom_%s %s\n# TYPE guestroom_%s %s\n", name, help, name, type);
    return (struct family){out, name};
}

static void add(struct family family, int64_t amount) {
    buffer_format(family.out, "guestroom_%s %" PRId64 "\n", family.name, amount);
}

/* No value holds a line break: the names of peers and models are plain text on one line. */
static void add_label(struct buffer *labels, const char *label, const char *value) {
    buffer_format(labels, "%s%s=\"", labels->size > 0 ? "," : "", label);
    for (const char *c = value ? value : ""; *c; c++) {
        if (*c == '"' || *c == '\\')
            buffer_add_byte(labels, '\\');
        buffer_add_byte(labels, *c);
    }
    buffer_add_byte(labels, '"');
}

static void add_labelled(struct family family, const char *label, const char *value,
                         int64_t amount) {
    AUTO_BUFFER struct buffer labels = {0};
    add_label(&labels, label, value);
    buffer_format(family.out, "guestroom_%s{%s} %" PRId64 "\n", family.name, labels.data, amount);
}

/* `samples` has objects by their labels. One whose `field` is no number gives no sample. */
static void add_each(struct family family, json_t *samples, const char *field) {
    const char *labels = NULL;
    json_t *sample = NULL;
    json_object_foreach (samples, labels, sample) {
        if (!json_is_number(json_object_get(sample, field)))
            continue;
        AUTO_FREE char *number = json_to_text(json_object_get(sample, field));
        buffer_format(family.out, "guestroom_%s{%s} %s\n", family.name, labels, number);
    }
}

static void write_settings(const json_t *view, struct buffer *out) {
    const json_t *isolation = json_object_get(view, "isolation");
    const json_t *shares = json_object_get(view, "shares");
    int64_t enabled = 0;
    for (size_t i = 0; i < json_array_size(shares); i++)
        enabled += json_get_flag(json_array_get(shares, i), "enabled");
    add(begin(out, "sharing", "1 if the master switch is on."), json_get_flag(view, "sharing"));
    add(begin(out, "kernel_jail_available", "1 if a kernel jail works on this machine."),
        json_get_flag(isolation, "os_isolation_available"));
    add(begin(out, "kernel_enforced", "1 if a run under the host's policy gets a kernel jail."),
        text_equal(json_get_text(isolation, "level"), "kernel"));
    add(begin(out, "shares", "Agents and providers that are switched on."), enabled);
    add(begin(out, "peers", "Peers who are invited."),
        (int64_t)json_array_size(json_object_get(view, "peers")));
}

static void write_live_runs(struct queue *queue, struct buffer *out) {
    struct family family = begin(out, "runs", "Runs that have not ended.");
    for (enum run_status status = RUN_QUEUED; status <= RUN_RUNNING; status++)
        add_labelled(family, "status", run_status_name(status), queue_count(queue, status));
}

static void count_entry(struct metrics *metrics, const json_t *entry) {
    const char *kind = json_get_text(entry, "kind");
    enum run_status status =
        run_status_from_name(json_get_text(json_object_get(entry, "details"), "status"));
    metrics->last_entry = json_get_integer(entry, "id");
    metrics->blocked += text_equal(kind, "blocked");
    if (text_equal(kind, "run") && status != RUN_STATUS_COUNT)
        metrics->ended[status]++;
}

static bool write_events(struct metrics *metrics, struct buffer *out, struct error *err) {
    LOCK_SCOPE(&metrics->mutex);
    AUTO_JSON json_t *entries = NULL;
    if (!log_list(metrics->service->store, metrics->last_entry, LOG_MOST_ENTRIES, &entries, err))
        return false;
    for (size_t i = 0; i < json_array_size(entries); i++)
        count_entry(metrics, json_array_get(entries, i));

    struct family family = begin(out, "runs_ended_total", "Runs that have ended, by how.");
    for (enum run_status status = RUN_SUCCEEDED; status < RUN_STATUS_COUNT; status++)
        add_labelled(family, "status", run_status_name(status), metrics->ended[status]);
    add(begin(out, "blocked_total", "Addresses that a run was refused, once for each run."),
        metrics->blocked);
    return true;
}

static void add_to_sum(json_t *sums, const char *labels, const json_t *row) {
    struct spending sum = spending_from_json(json_object_get(sums, labels));
    spending_add(&sum, spending_from_json(row));
    json_object_set_new(sums, labels, spending_to_json(sum));
}

static void sum_usage(const json_t *totals, json_t *by_peer, json_t *by_model) {
    AUTO_STRINGS struct string_list models = {0};
    for (size_t i = 0; i < json_array_size(totals); i++) {
        const json_t *row = json_array_get(totals, i);
        const char *model = json_get_text(row, "model");
        AUTO_BUFFER struct buffer labels = {0};
        add_label(&labels, "peer", json_get_text(row, "peer"));
        add_to_sum(by_peer, labels.data, row);
        if (!model)
            continue;
        if (models.count < MOST_MODEL_LABELS)
            string_list_add_new(&models, model);
        add_label(&labels, "share", json_get_text(row, "share"));
        add_label(&labels, "model", string_list_has(&models, model) ? model : "(other)");
        add_to_sum(by_model, labels.data, row);
    }
}

static bool write_usage(struct store *store, struct buffer *out, struct error *err) {
    static const struct {
        const char *field, *name, *help;
        bool has_models;
    } counters[] = {
        {"runs", "runs_started_total", "Runs that each peer has started.", false},
        {"calls", "relay_calls_total", "Calls that each peer has made to a provider.", false},
        {"input_tokens", "input_tokens_total", "Tokens that each peer has sent to a model.", true},
        {"output_tokens", "output_tokens_total", "Tokens that models have written for each peer.",
         true},
        {"cache_read_tokens", "cache_read_tokens_total", "Input that was read from a cache.", true},
        {"cache_write_tokens", "cache_write_tokens_total", "Input that was written to a cache.",
         true},
        {"searches", "searches_total", "Web searches that providers have run.", true},
        {"dollars", "dollars_total", "What each peer's priced usage has cost.", true},
        {"unpriced_tokens", "unpriced_tokens_total", "Tokens that had no price.", true},
        {"estimated_tokens", "estimated_tokens_total", "Tokens whose cost is an estimate.", true},
    };
    AUTO_JSON json_t *totals = NULL;
    AUTO_JSON json_t *by_peer = json_object();
    AUTO_JSON json_t *by_model = json_object();
    if (!usage_totals(store, &totals, err))
        return false;
    sum_usage(totals, by_peer, by_model);
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        add_each(begin(out, counters[i].name, counters[i].help), by_peer, counters[i].field);
        AUTO_FREE char *name = text_format("model_%s", counters[i].name);
        if (counters[i].has_models)
            add_each(begin(out, name, counters[i].help), by_model, counters[i].field);
    }
    return true;
}

/* `holder` is a peer, or the overview for the host. */
static void gather_budgets(const json_t *holder, json_t *samples) {
    const char *period = NULL;
    json_t *budget = NULL;
    json_object_foreach (json_object_get(holder, "budgets"), period, budget) {
        AUTO_BUFFER struct buffer labels = {0};
        if (json_get_text(holder, "name"))
            add_label(&labels, "peer", json_get_text(holder, "name"));
        add_label(&labels, "period", period);
        json_object_set(samples, labels.data, budget);
    }
}

static void write_budgets(const json_t *view, struct buffer *out) {
    const json_t *peers = json_object_get(view, "peers");
    AUTO_JSON json_t *of_peers = json_object();
    AUTO_JSON json_t *of_host = json_object();
    for (size_t i = 0; i < json_array_size(peers); i++)
        gather_budgets(json_array_get(peers, i), of_peers);
    gather_budgets(view, of_host);
    add_each(begin(out, "budget_dollars", "Each peer's budget."), of_peers, "budget");
    add_each(begin(out, "spent_dollars", "What each peer has spent this day or month."), of_peers,
             "dollars");
    add_each(begin(out, "host_budget_dollars", "The budget of all together."), of_host, "budget");
    add_each(begin(out, "host_spent_dollars", "What all have spent this day or month."), of_host,
             "dollars");
}

static bool write_disk(struct store *store, struct buffer *out, struct error *err) {
    uint64_t results = 0;
    uint64_t workspaces = 0;
    if (!runs_disk_bytes(store, &results, err) || !workspaces_disk_bytes(store, &workspaces, err))
        return false;
    struct family family = begin(out, "disk_bytes", "What is kept on disk for peers.");
    add_labelled(family, "kind", "results", (int64_t)results);
    add_labelled(family, "kind", "workspaces", (int64_t)workspaces);
    return true;
}

bool metrics_write(struct metrics *metrics, bool by_peer, struct buffer *out, struct error *err) {
    const struct service *service = metrics->service;
    AUTO_JSON json_t *view = NULL;
    if (!overview(service->store, &view, err))
        return false;
    add_labelled(begin(out, "build_info", "Always 1."), "version", GUESTROOM_VERSION, 1);
    add(begin(out, "start_time_seconds", "When the server started, in seconds since 1970."),
        service->started_ms / 1000);
    write_settings(view, out);
    write_live_runs(service->queue, out);
    if (by_peer)
        write_budgets(view, out);
    return write_events(metrics, out, err) && (!by_peer || write_usage(service->store, out, err)) &&
           write_disk(service->store, out, err);
}
