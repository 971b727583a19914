#include "harness/report/pages/terms.h"

#include "base/embedded.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

char *ht_definition_of(const char *term) {
    const char *slash = strstr(term, " / ");
    char *lead =
        slash ? ht_format("\n%.*s /: ", (int)(slash - term), term) : ht_format("\n%s: ", term);
    const char *line = strstr(ht_embedded_text("harness/report/pages/terms.txt"), lead);
    const char *start = line ? line + strlen(lead) : NULL;
    free(lead);
    return start ? ht_format("%.*s", (int)strcspn(start, "\n"), start) : NULL;
}
