#include "base/pairs.h"

#include <math.h>
#include <stdlib.h>

void ht_pairs_add(ht_pairs *pairs, const char *key, const char *text, double number) {
    pairs->items = ht_reallocate(pairs->items, pairs->count + 1, sizeof *pairs->items);
    pairs->items[pairs->count++] =
        (ht_pair){ht_duplicate(key), text ? ht_duplicate(text) : NULL, text ? NAN : number};
}

void ht_pairs_set(ht_pairs *pairs, const char *key, const char *text, double number) {
    ht_pair *known = (ht_pair *)ht_pairs_find(pairs, key);
    if (!known) {
        ht_pairs_add(pairs, key, text, number);
        return;
    }
    char *earlier = known->text;
    known->text = text ? ht_duplicate(text) : NULL;
    known->number = text ? NAN : number;
    free(earlier);
}

ht_pairs ht_pairs_copy(const ht_pairs *pairs) {
    ht_pairs copy = {0};
    for (size_t index = 0; index < pairs->count; index++) {
        const ht_pair *pair = &pairs->items[index];
        ht_pairs_add(&copy, pair->key, pair->text, pair->number);
    }
    return copy;
}

void ht_pairs_free(ht_pairs *pairs) {
    for (size_t index = 0; index < pairs->count; index++) {
        free(pairs->items[index].key);
        free(pairs->items[index].text);
    }
    free(pairs->items);
    *pairs = (ht_pairs){0};
}

const ht_pair *ht_pairs_find(const ht_pairs *pairs, const char *key) {
    for (size_t index = 0; index < pairs->count; index++) {
        if (ht_text_equal(pairs->items[index].key, key)) {
            return &pairs->items[index];
        }
    }
    return NULL;
}

const char *ht_pairs_text(const ht_pairs *pairs, const char *key) {
    const ht_pair *pair = ht_pairs_find(pairs, key);
    return pair && pair->text ? pair->text : "";
}

bool ht_have_same_value(const ht_pair *left, const ht_pair *right) {
    if (!left || !right) {
        return left == right;
    }
    if (left->text || right->text) {
        return left->text && right->text && ht_text_equal(left->text, right->text);
    }
    return left->number == right->number || (isnan(left->number) && isnan(right->number));
}
