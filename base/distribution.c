#include "base/distribution.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static bool take_word(const char **cursor, const char *word) {
    const size_t length = strlen(word);
    if (strncasecmp(*cursor, word, length) != 0) {
        return false;
    }
    *cursor += length + strspn(*cursor + length, " \t");
    return true;
}

static bool scan_value(const char **cursor, uint32_t type, int64_t *value, ht_error *error) {
    const int64_t least = type == HT_OPTION_BYTES;
    return ht_quantity_scan(cursor, type, value, error) &&
           ((*value >= least && *value <= HT_MAX_OBJECT_BYTES) ||
            HT_FAIL(error, "%s is not between %d and %s", ht_quantity_spell(type, *value).text,
                    (int)least, ht_quantity_spell(type, HT_MAX_OBJECT_BYTES).text));
}

static bool expect_end(const char *cursor, ht_error *error) {
    return !*cursor || HT_FAIL(error, "unexpected \"%.60s\" at the end", cursor);
}

bool ht_mix_parse(const char *text, uint32_t type, ht_mix *mix, ht_error *error) {
    *mix = (ht_mix){0};
    if (!strchr(text, '%')) {
        mix->shares[mix->count++] = HT_SHARE_WHOLE;
        return scan_value(&text, type, &mix->values[0], error) && expect_end(text, error);
    }
    int64_t total = 0;
    do {
        if (mix->count == HT_MIX_MAX) {
            return HT_FAIL(error, "a list holds at most %d entries", HT_MIX_MAX);
        }
        int64_t *share = &mix->shares[mix->count];
        if (!ht_quantity_scan(&text, HT_OPTION_SHARE, share, error)) {
            return false;
        }
        if (*share == 0 || *share > HT_SHARE_WHOLE) {
            return HT_FAIL(error,
                           "each entry is a share and then a value, as in \"90%% 32, 10%% 256\"");
        }
        if (!scan_value(&text, type, &mix->values[mix->count++], error)) {
            return false;
        }
        total += *share;
    } while (take_word(&text, ","));
    return expect_end(text, error) &&
           (total == HT_SHARE_WHOLE || HT_FAIL(error, "the shares add up to %s, not 100%%",
                                               ht_quantity_spell(HT_OPTION_SHARE, total).text));
}

void ht_mix_spell(const ht_mix *mix, uint32_t type, char *text, size_t capacity) {
    text[0] = '\0';
    for (size_t index = 0; index < mix->count; index++) {
        if (mix->count > 1) {
            ht_text_append(text, capacity, "%s%s ", index ? ", " : "",
                           ht_quantity_spell(HT_OPTION_SHARE, mix->shares[index]).text);
        }
        ht_text_append(text, capacity, "%s", ht_quantity_spell(type, mix->values[index]).text);
    }
}

int64_t ht_mix_draw(const ht_mix *mix, ht_random *random) {
    int64_t left = (int64_t)ht_random_below(random, HT_SHARE_WHOLE);
    size_t index = 0;
    for (; left >= mix->shares[index]; index++) {
        left -= mix->shares[index];
    }
    return mix->values[index];
}

/* A normal distribution of ln(size), cut off at `low` and `high`. */
typedef struct {
    double low;
    double high;
    double mu;
    double sigma;
} lognormal;

static double normal_cdf(double z) {
    return erfc(-z / sqrt(2)) / 2;
}

/* The mass from `low` up to `limit`. It is taken from the nearer tail, which keeps its precision.
 */
static double mass_below(const lognormal *curve, double mu, double limit) {
    const double from = (curve->low - mu) / curve->sigma;
    const double to = (limit - mu) / curve->sigma;
    return from > 0 ? normal_cdf(-from) - normal_cdf(-to) : normal_cdf(to) - normal_cdf(from);
}

static double mean_at(const lognormal *curve, double mu) {
    const double variance = curve->sigma * curve->sigma;
    return exp(mu + variance / 2) * mass_below(curve, mu + variance, curve->high) /
           mass_below(curve, mu, curve->high);
}

static double share_below(const lognormal *curve, double limit) {
    return mass_below(curve, curve->mu, limit) / mass_below(curve, curve->mu, curve->high);
}

static double solve(double (*rising)(const lognormal *, double), const lognormal *curve,
                    double target, double low, double high) {
    for (int step = 0; step < 40; step++) {
        const double middle = (low + high) / 2;
        *(rising(curve, middle) < target ? &low : &high) = middle;
    }
    return (low + high) / 2;
}

/* A draw is uniform within a step, but the last step is wide and its true mass lies near its start.
 * Left to reach the greatest size, it alone could multiply the mean. */
static void shorten_last_step(ht_sizes *sizes) {
    int64_t end = 2 * HT_QUANTILE_STEPS * sizes->mean - sizes->quantiles[0];
    for (size_t step = 1; step < HT_QUANTILE_STEPS; step++) {
        end -= 2 * (int64_t)sizes->quantiles[step];
    }
    const int64_t start = sizes->quantiles[HT_QUANTILE_STEPS - 1];
    end = end < start ? start : end;
    sizes->quantiles[HT_QUANTILE_STEPS] = (uint32_t)(end < sizes->max ? end : sizes->max);
}

/* The range spans six standard deviations, and the centre is placed to give the mean. */
static bool fit_lognormal(ht_sizes *sizes, ht_error *error) {
    lognormal curve = {.low = log((double)sizes->min), .high = log((double)sizes->max)};
    const double span = curve.high - curve.low;
    const double mean = (double)sizes->mean;
    curve.sigma = span / 6;
    if (sizes->mean <= sizes->min || sizes->mean >= sizes->max ||
        mean < mean_at(&curve, curve.low - 3 * span) ||
        mean > mean_at(&curve, curve.high + 3 * span)) {
        return HT_FAIL(error, "the mean must lie well between the least and the greatest size");
    }
    curve.mu = solve(mean_at, &curve, mean, curve.low - 3 * span, curve.high + 3 * span);
    for (size_t step = 0; step <= HT_QUANTILE_STEPS; step++) {
        const double share = (double)step / (double)HT_QUANTILE_STEPS;
        const double size = round(exp(solve(share_below, &curve, share, curve.low, curve.high)));
        sizes->quantiles[step] = (uint32_t)fmin(fmax(size, (double)sizes->min), (double)sizes->max);
    }
    shorten_last_step(sizes);
    return true;
}

static bool scan_range(const char **cursor, ht_sizes *sizes, ht_error *error) {
    return scan_value(cursor, HT_OPTION_BYTES, &sizes->min, error) &&
           scan_value(cursor, HT_OPTION_BYTES, &sizes->max, error) &&
           (sizes->min <= sizes->max || HT_FAIL(error, "the least size must come first"));
}

bool ht_sizes_parse(const char *text, ht_sizes *sizes, ht_error *error) {
    *sizes = (ht_sizes){.min = INT64_MAX};
    if (take_word(&text, "uniform")) {
        sizes->kind = HT_SIZES_UNIFORM;
        return scan_range(&text, sizes, error) && expect_end(text, error);
    }
    if (take_word(&text, "lognormal") || take_word(&text, "log-normal")) {
        sizes->kind = HT_SIZES_LOGNORMAL;
        return scan_range(&text, sizes, error) &&
               (take_word(&text, "mean") ||
                HT_FAIL(error, "a mean must follow, as in \"lognormal 32 4KiB mean 256\"")) &&
               scan_value(&text, HT_OPTION_BYTES, &sizes->mean, error) && expect_end(text, error) &&
               fit_lognormal(sizes, error);
    }
    if (strspn(text, "0123456789+-.") == 0) {
        return HT_FAIL(error,
                       "expected a size, \"uniform 100 150\", \"lognormal 32 4KiB mean 256\" or "
                       "\"90%% 32, 10%% 256\", not \"%.60s\"",
                       text);
    }
    if (!ht_mix_parse(text, HT_OPTION_BYTES, &sizes->mix, error)) {
        return false;
    }
    for (size_t index = 0; index < sizes->mix.count; index++) {
        const int64_t size = sizes->mix.values[index];
        sizes->min = size < sizes->min ? size : sizes->min;
        sizes->max = size > sizes->max ? size : sizes->max;
    }
    return true;
}

void ht_sizes_spell(const ht_sizes *sizes, char *text, size_t capacity) {
    if (sizes->kind == HT_SIZES_LISTED) {
        ht_mix_spell(&sizes->mix, HT_OPTION_BYTES, text, capacity);
        return;
    }
    ht_text_copy(text, capacity, sizes->kind == HT_SIZES_UNIFORM ? "uniform" : "lognormal");
    ht_text_append(text, capacity, " %s %s", ht_quantity_spell(HT_OPTION_BYTES, sizes->min).text,
                   ht_quantity_spell(HT_OPTION_BYTES, sizes->max).text);
    if (sizes->kind == HT_SIZES_LOGNORMAL) {
        ht_text_append(text, capacity, " mean %s",
                       ht_quantity_spell(HT_OPTION_BYTES, sizes->mean).text);
    }
}

size_t ht_sizes_draw(const ht_sizes *sizes, ht_random *random) {
    if (sizes->kind == HT_SIZES_LISTED) {
        return (size_t)ht_mix_draw(&sizes->mix, random);
    }
    size_t low = (size_t)sizes->min;
    size_t high = (size_t)sizes->max;
    if (sizes->kind == HT_SIZES_LOGNORMAL) {
        const size_t step = ht_random_below(random, HT_QUANTILE_STEPS);
        low = sizes->quantiles[step];
        high = sizes->quantiles[step + 1];
    }
    return low + ht_random_below(random, high - low + 1);
}
