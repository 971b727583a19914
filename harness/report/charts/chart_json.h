/* A chart as the data from which a page's script draws it; script/chart_data.js reads this. */
#pragma once

#include "base/formats/json.h"
#include "harness/report/description/chart.h"

#include <jansson.h>

/* NULL for a chart that only gnuplot draws. */
json_t *ht_chart_json(const ht_chart *chart);
