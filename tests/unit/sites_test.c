#include "traces/sites/function_name.h"
#include "traces/sites/site_pattern.h"
#include "traces/sites/wrappers.h"
#include "traces/trace_builder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static void expect_names(char *(*convert)(const char *), const char *const (*pairs)[2],
                         size_t count) {
    for (size_t index = 0; index < count; index++) {
        char *name = convert(pairs[index][0]);
        assert_string_equal(name, pairs[index][1]);
        free(name);
    }
}

static void a_signature_loses_its_parameters_and_return_type(void **state) {
    (void)state;
    static const char *const pairs[][2] = {
        {"main", "main"},
        {"game::Hud::draw(int) const &", "game::Hud::draw"},
        {"std::vector<int, A<int> >* make<void (*)(int)>(char const*)", "make<void (*)(int)>"},
        {"(anonymous namespace)::load[abi:cxx11](int) [clone .cold]",
         "(anonymous namespace)::load"},
        {"f(int) const::{lambda(int)#1}::operator()(int) const", "f::{lambda(int)#1}::operator()"},
        {"operator new[](unsigned long)", "operator new[]"},
        {"Log& operator<< <int>(Log&, int)", "operator<< <int>"},
        {"T& Map<K>::operator[]<char const (&) [6]>(char const (&) [6])",
         "Map<K>::operator[]<char const (&) [6]>"},
        {"bool operator==<int const&, long>(A, B)", "operator==<int const&, long>"},
        {"bool operator< <Pair<int, int> >(A, B)", "operator< <Pair<int, int> >"},
        {"Text::operator char const*() const", "Text::operator char const*"},
        {"decltype ((a)>(b)) pick<(1>2)>(int)", "pick<(1>2)>"},
        {"cooperator(int)", "cooperator"},
        {"broken<(", "broken<("},
        {"(", "("},
        {"", ""}};
    expect_names(ht_name_from_signature, pairs, HT_LENGTH(pairs));
}

static void a_symbol_is_demangled(void **state) {
    (void)state;
    static const char *const pairs[][2] = {
        {"_ZN4game3Hud4drawEi.part.0", "game::Hud::draw"},
        {"load.cold", "load"},
        {"fopen@@GLIBC_2.2.5", "fopen"},
        {"_Znot", "_Znot"},
        {"_ZN5alloc7raw_vec11finish_grow17h0123456789abcdefE", "alloc::raw_vec::finish_grow"},
        {"_ZN60_$LT$alloc..string..String$u20$as$u20$core..clone..Clone$GT$"
         "5clone17h0123456789abcdefE",
         "<alloc::string::String as core::clone::Clone>::clone"}};
    expect_names(ht_name_from_symbol, pairs, HT_LENGTH(pairs));
}

static void wrappers_are_told_from_callers(void **state) {
    (void)state;
    static const struct {
        const char *function;
        const char *file;
        const char *module;
        ht_frame_role role;
    } frames[] = {{"operator new[]", "", "game", HT_ALLOCATOR},
                  {"Actor::operator new", "a.cc", "game", HT_ALLOCATOR},
                  {"0x10", "", "/lib/libjemalloc.so.2", HT_ALLOCATOR},
                  {"std::vector<game::Unit>::reserve", "", "game", HT_WRAPPER},
                  {"push_back", "/usr/include/c++/12/bits/stl_vector.h", "game", HT_WRAPPER},
                  {"0x10", "", "/lib/libc.so.6", HT_WRAPPER},
                  {"xmalloc", "x.c", "game", HT_WRAPPER},
                  {"SDL_malloc", "", "libSDL2.so", HT_WRAPPER},
                  {"g_malloc0", "", "libglib.so", HT_WRAPPER},
                  {"<alloc::string::String as core::clone::Clone>::clone", "", "game", HT_WRAPPER},
                  {"game::Pool<std::string>::take", "", "game", HT_WRAPPER},
                  {"mem_get", "", "game", HT_WRAPPER},
                  {"Grid::operator[]", "", "game", HT_WRAPPER},
                  {"0x10", "", "/opt/libengine.so.3", HT_WRAPPER},
                  {"game::Pool<std::string>::fill", "", "game", HT_CALLER},
                  {"CarPool::take", "", "game", HT_CALLER},
                  {"mystd::grow", "", "mem_test", HT_CALLER},
                  {"test_malloc", "", "/lib/libcurl.so.4", HT_CALLER}};
    ht_texts patterns = {0};
    ht_texts_split(&patterns, "Pool::take,mem_*,Grid::operator[],libengine.so*", ',');
    for (size_t index = 0; index < HT_LENGTH(frames); index++) {
        if (ht_frame_role_of(frames[index].function, frames[index].file, frames[index].module,
                             &patterns) != frames[index].role) {
            fail_msg("%s in %s", frames[index].function, frames[index].module);
        }
    }
    ht_texts_free(&patterns);
}

static uint32_t add_place(ht_trace_builder *trace, const char *function, uint32_t line) {
    const uint32_t location = ht_add_location(&trace->stacks, &trace->writer, 1, 0x40);
    if (function) {
        ht_add_symbol(&trace->stacks, &trace->writer, location, function, "a.c", line);
    }
    return location;
}

static uint32_t allocate_at(ht_trace_builder *trace, uint32_t inner, uint32_t outer, int count) {
    trace->stack = ht_add_call_stack(&trace->stacks, &trace->writer, (uint32_t[]){inner, outer}, 2);
    for (uint32_t slot = 0; count-- > 0;) {
        ht_error error;
        assert_true(ht_trace_birth(trace, 10, false, &slot, &error));
    }
    return trace->stack;
}

static void stacks_are_grouped_by_their_first_caller(void **state) {
    (void)state;
    ht_trace_builder trace = {0};
    ht_add_module(&trace.stacks, &trace.writer, "/opt/game", "");
    const uint32_t wrapper = add_place(&trace, "xmalloc", 1);
    const uint32_t load = add_place(&trace, "load", 7);
    const uint32_t inlined = add_place(&trace, "std::allocator<int>::allocate", 2);
    ht_add_symbol(&trace.stacks, &trace.writer, inlined, "load", "a.c", 7);
    const uint32_t stacks[] = {allocate_at(&trace, wrapper, load, 3),
                               allocate_at(&trace, inlined, add_place(&trace, "main", 9), 4),
                               allocate_at(&trace, wrapper, add_place(&trace, "load", 8), 5),
                               allocate_at(&trace, wrapper, add_place(&trace, NULL, 0), 2),
                               allocate_at(&trace, add_place(&trace, "malloc", 3), wrapper, 1),
                               allocate_at(&trace, load, load, 0)};
    const size_t expected[] = {0, 0, 1, 2, 3, HT_NO_SITE};
    ht_sites sites = ht_sites_find(&trace.stacks, &trace.summary, &(ht_texts){0});
    assert_int_equal(sites.count, 4);
    for (size_t index = 0; index < HT_LENGTH(stacks); index++) {
        assert_int_equal(sites.of_stack[stacks[index]], expected[index]);
    }
    assert_int_equal(sites.items[0].allocations, 7);
    assert_int_equal(sites.items[0].live_bytes, 70);
    assert_int_equal(sites.items[0].busiest_stack, stacks[1]);
    assert_int_equal(sites.items[1].frame.line, 8);
    assert_string_equal(sites.items[2].frame.function, "game+0x40");
    assert_string_equal(sites.items[3].frame.function, "xmalloc");
    ht_sites_free(&sites);
    ht_trace_free(&trace);
}

/* A bit for each stack. */
static unsigned chosen_by(const ht_sites *sites, const char *pattern) {
    bool is_chosen[8] = {false};
    ht_error error;
    unsigned bits = 0;
    assert_true(ht_sites_choose(sites, pattern, is_chosen, &error));
    for (size_t stack = 0; stack < sites->stack_count; stack++) {
        bits |= (unsigned)is_chosen[stack] << stack;
    }
    return bits;
}

static void an_inferred_wrapper_is_no_site_but_can_be_chosen(void **state) {
    (void)state;
    ht_trace_builder trace = {0};
    ht_add_module(&trace.stacks, &trace.writer, "/opt/game", "");
    const uint32_t wrapper = add_place(&trace, "Array<int>::grow", 1);
    const uint32_t load = add_place(&trace, "load", 7);
    const unsigned wrapped = 1U << allocate_at(&trace, wrapper, load, 3);
    const unsigned direct = 1U << allocate_at(&trace, add_place(&trace, "malloc", 2), load, 2);
    const unsigned drawn = 1U << allocate_at(&trace, wrapper, add_place(&trace, "draw", 9), 1);
    ht_sites sites = ht_sites_find(&trace.stacks, &trace.summary, &(ht_texts){0});
    assert_int_equal(sites.inferred_wrappers.count, 1);
    assert_int_equal(sites.count, 2);
    assert_int_equal(sites.items[0].allocations, 5);
    assert_int_equal(chosen_by(&sites, "load"), wrapped | direct);
    assert_int_equal(chosen_by(&sites, "draw"), drawn);
    assert_int_equal(chosen_by(&sites, "grow"), wrapped | drawn);
    assert_int_equal(chosen_by(&sites, "a.c:1"), wrapped | drawn);
    ht_sites_free(&sites);
    ht_trace_free(&trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_signature_loses_its_parameters_and_return_type),
        cmocka_unit_test(a_symbol_is_demangled),
        cmocka_unit_test(wrappers_are_told_from_callers),
        cmocka_unit_test(stacks_are_grouped_by_their_first_caller),
        cmocka_unit_test(an_inferred_wrapper_is_no_site_but_can_be_chosen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
