/* Amounts, times, byte ranges and models' names: what is taken is sound, and dollars read back. */
#include "base/text.h"
#include "policy/calendar.h"
#include "policy/price.h"
#include "server/resume/range.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const int64_t now = 20000 * DAY_MS;
    AUTO_FREE char *text = text_copy_part((const char *)data, size);
    int64_t amount = 0;
    int64_t again = 0;
    int days = 0;
    struct error err;
    if (amount_parse(text, UNIT_DOLLARS, &amount, &err) &&
        (!rate_parse(dollars_show_exactly(amount).text, &again, &err) || again != amount))
        abort();
    if (expiry_parse(text, now, &amount, &err) && amount != 0 && amount <= now)
        abort();
    if (since_parse(text, now, &days, &err) && days < 1)
        abort();
    uint64_t first = 0;
    uint64_t last = 0;
    if (range_parse(text, &first, &last) && first > last)
        abort();
    if (!price_find(NULL, text, now / DAY_MS))
        price_refuse(text, &err);
    return 0;
}
