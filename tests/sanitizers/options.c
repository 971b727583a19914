/* Linked into every sanitized program. A worker inherits no ASAN_OPTIONS and its output is not
 * shown, so reports go to files in the current folder, where tests/cli/common.bash finds them. */
#define OPTIONS "log_path=sanitizer-report:print_stacktrace=1:print_suppressions=0"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the runtimes' own names */
__attribute__((visibility("default"))) const char *__asan_default_options(void) {
    return OPTIONS;
}

__attribute__((visibility("default"))) const char *__ubsan_default_options(void) {
    return OPTIONS;
}

/* glibc's newlocale leaks its copy of LOCPATH. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void) {
    return "leak:argz_add_sep";
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
