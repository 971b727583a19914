#include "harness/profile/advice/advice_items.h"

#include "base/formats/json_fields.h"

#define ARE_RAW true

/* clang-format off */
#define OWNER ht_advised_site
static const ht_json_field site_fields[] = {OR_NULL(function), OR_NULL(file), OR_NULL(line), {0}};
#undef OWNER

#define OWNER ht_cure
static const ht_json_field cure_fields[] = {
    FIELD(backend), FIELD(saves_bytes), KEYED("costs_ns_per_tick", costs_ns_per_tick.value, OR_NULL),
    KEYED("costs_ns_per_tick_low", costs_ns_per_tick.low, OR_NULL),
    KEYED("costs_ns_per_tick_high", costs_ns_per_tick.high, OR_NULL), {0}};
#undef OWNER

#define OWNER ht_advice_item
const ht_json_field ht_advice_fields[] = {
    FIELD(kind), KEYED("function", site.function, OR_NULL), KEYED("file", site.file, OR_NULL),
    KEYED("line", site.line, OR_NULL), FIELD(text), LIST(sites, site_count, site_fields, AS_IS),
    KEYED("saves_ns_per_tick", saves_ns_per_tick.value, OR_NULL),
    KEYED("saves_ns_per_tick_low", saves_ns_per_tick.low, OR_NULL),
    KEYED("saves_ns_per_tick_high", saves_ns_per_tick.high, OR_NULL), OR_NULL(saves_share),
    OR_NULL(share_of), OR_NULL(costs_bytes), OR_NULL(tried_in), OR_NULL(how), OR_NULL(route), OR_NULL(backend),
    LIST(outliving, outliving_count, ht_route_site_fields, AS_IS), OR_NULL(growth_bytes_per_tick),
    OR_NULL(tick), OR_NULL(tick_ns), OR_NULL(bytes),
    OR_NULL(callers), OR_NULL(cause), OR_NULL(cause_share), LIST(cures, cure_count, cure_fields, AS_IS), {0}};
#undef OWNER

#define OWNER ht_advice_plan
const ht_json_field ht_advice_plan_fields[] = {
    FIELD(text), {ITEMS(pieces, piece_count, NULL, AS_IS), .kind = HT_JSON_COUNTS}, OR_NULL(saves_ns_per_tick),
    KEYED("saves_share", saves_share.value, OR_NULL), KEYED("saves_share_low", saves_share.low, OR_NULL),
    KEYED("saves_share_high", saves_share.high, OR_NULL), {0}};
#undef OWNER
/* clang-format on */
