/* A module's addresses are sorted, and its symbols and DWARF are then each read once. libdw's and
 * libdwfl's own look-ups search a whole table or compilation unit for every address. */
#include "traces/sites/symbols.h"

#include "traces/sites/call_counts.h"
#include "traces/sites/debug_files.h"
#include "traces/sites/function_name.h"
#include "traces/sites/wrappers.h"

#include <gelf.h>
#include <stdlib.h>

#ifdef HT_WITHOUT_LIBDW
typedef int Dwarf_Off, Dwarf_Die;
#else
#include <dwarf.h>
#include <elfutils/libdw.h>
#endif

enum { MOST_NESTING = 200 };

typedef struct {
    uint32_t module;
    uint32_t location;
    uint64_t address; /* inside the call instruction */
    const char *elf_name;
    uint64_t elf_start;
    int elf_rank;
    Dwarf_Die *functions; /* that hold the address, outermost first */
    size_t function_count;
} query;

/* A namespace, type or function of the current unit. They are in the order of their offsets. */
typedef struct {
    Dwarf_Off offset;
    Dwarf_Die die;
    size_t parent; /* its index plus one, or 0 */
} scope;

typedef struct {
    ht_call_stacks *stacks;
    ht_record_writer *writer;
    query *queries; /* of one module, by address */
    query *end;
    scope *scopes;
    size_t scope_count;
    size_t scope_room;
} resolver;

static query *first_from(const resolver *state, uint64_t address) {
    query *low = state->queries;
    for (query *high = state->end; low < high;) {
        query *middle = low + (high - low) / 2;
        if (middle->address < address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool is_open(const resolver *state, const query *asked) {
    return !state->stacks->locations[asked->location].symbol_count;
}

static void add_symbol(const resolver *state, const query *asked, char *function, const char *file,
                       uint64_t line) {
    ht_add_symbol(state->stacks, state->writer, asked->location, function, file ? file : "",
                  (uint32_t)line);
    free(function);
}

/* ---- Symbol tables ---- */

/* A symbol names only the addresses within its size: in a stripped file the nearest one is usually
 * another function's. Of aliases, the public one wins. */
static void take_elf_symbol(const resolver *state, const GElf_Sym *symbol, const char *name) {
    const int rank = 1 + (GELF_ST_BIND(symbol->st_info) != STB_LOCAL) + 2 * (*name != '_');
    for (query *asked = first_from(state, symbol->st_value);
         asked < state->end && asked->address - symbol->st_value < symbol->st_size; asked++) {
        if (rank > asked->elf_rank) {
            asked->elf_name = name;
            asked->elf_start = symbol->st_value;
            asked->elf_rank = rank;
        }
    }
}

static void read_symbol_tables(const resolver *state, Elf *elf) {
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM)) {
            continue;
        }
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int index = 0; gelf_getsym(data, index, &symbol); index++) {
            const char *name = GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx
                                   ? elf_strptr(elf, header.sh_link, symbol.st_name)
                                   : NULL;
            if (name) {
                take_elf_symbol(state, &symbol, name);
            }
        }
    }
}

/* ---- DWARF ---- */

#ifdef HT_WITHOUT_LIBDW

static bool read_dwarf(resolver *state, Elf *elf) {
    (void)state;
    (void)elf;
    return false;
}

#else

typedef void (*query_visitor)(resolver *state, query *asked, Dwarf_Die *die);

/* Visits the open queries within the entry's code, and says whether there are any. The linker moves
 * code that it discards to address 0. */
static bool visit_covered(resolver *state, Dwarf_Die *die, query_visitor visit) {
    bool has_any = false;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
        for (query *asked = first_from(state, start);
             start && asked < state->end && asked->address < end; asked++) {
            has_any |= is_open(state, asked);
            if (visit && is_open(state, asked)) {
                visit(state, asked, die);
            }
        }
    }
    return has_any;
}

static void enter_function(resolver *state, query *asked, Dwarf_Die *die) {
    (void)state;
    if (dwarf_tag(die) == DW_TAG_subprogram) {
        asked->function_count = 0;
    }
    asked->functions = ht_reallocate(asked->functions, asked->function_count + 1, sizeof *die);
    asked->functions[asked->function_count++] = *die;
}

static size_t add_scope(resolver *state, Dwarf_Die *die, size_t parent) {
    state->scopes =
        ht_make_room(state->scopes, &state->scope_room, state->scope_count, sizeof(scope));
    state->scopes[state->scope_count++] = (scope){dwarf_dieoffset(die), *die, parent};
    return state->scope_count;
}

/* NOLINTNEXTLINE(misc-no-recursion): MOST_NESTING bounds it. */
static void walk(resolver *state, Dwarf_Die *holder, size_t parent, int depth) {
    Dwarf_Die die;
    for (int status = depth < MOST_NESTING ? dwarf_child(holder, &die) : 1; status == 0;
         status = dwarf_siblingof(&die, &die)) {
        const int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram && dwarf_hasattr(&die, DW_AT_declaration)) {
            add_scope(state, &die, parent);
        } else if (tag == DW_TAG_subprogram) {
            visit_covered(state, &die, enter_function);
            walk(state, &die, add_scope(state, &die, parent), depth + 1);
        } else if (tag == DW_TAG_namespace || tag == DW_TAG_class_type ||
                   tag == DW_TAG_structure_type || tag == DW_TAG_union_type) {
            walk(state, &die, add_scope(state, &die, parent), depth + 1);
        } else if (tag == DW_TAG_lexical_block || (tag == DW_TAG_inlined_subroutine &&
                                                   visit_covered(state, &die, enter_function))) {
            walk(state, &die, parent, depth + 1);
        }
    }
}

static const char *text_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

static int compare_scopes(const void *offset, const void *item) {
    const Dwarf_Off left = *(const Dwarf_Off *)offset;
    const Dwarf_Off right = ((const scope *)item)->offset;
    return (left > right) - (left < right);
}

static Dwarf_Die declaration_of(Dwarf_Die die) {
    Dwarf_Attribute link;
    for (int hops = 0; hops < MOST_NESTING && (dwarf_attr(&die, DW_AT_abstract_origin, &link) ||
                                               dwarf_attr(&die, DW_AT_specification, &link));
         hops++) {
        dwarf_formref_die(&link, &die);
    }
    return die;
}

/* Sets `outer` to the scope around the entry's declaration, if it has one. With link-time
 * optimisation that lies in another unit than the code, and takes a search. */
static bool find_scope(const resolver *state, Dwarf_Die die, Dwarf_Die *outer) {
    die = declaration_of(die);
    const Dwarf_Off offset = dwarf_dieoffset(&die);
    const scope *found = state->scope_count ? bsearch(&offset, state->scopes, state->scope_count,
                                                      sizeof(scope), compare_scopes)
                                            : NULL;
    if (found && found->die.cu == die.cu) {
        *outer = found->parent ? state->scopes[found->parent - 1].die : die;
        return found->parent != 0;
    }
    Dwarf_Die *around = NULL;
    const int count = dwarf_getscopes_die(&die, &around);
    int index = 1;
    while (index < count && dwarf_tag(&around[index]) == DW_TAG_lexical_block) {
        index++;
    }
    *outer = index + 1 < count ? around[index] : die;
    free(around);
    return index + 1 < count;
}

/* GCC gives no mangled name to what is private to a file, such as a lambda or a std::vector of a
 * local type. */
static char *qualified_name(const resolver *state, Dwarf_Die *die, const char *own_name) {
    char *name = ht_duplicate(own_name);
    Dwarf_Die outer = *die;
    for (int depth = 0; depth < MOST_NESTING && find_scope(state, outer, &outer); depth++) {
        const char *unnamed =
            dwarf_tag(&outer) == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed}";
        const char *part = text_of(&outer, DW_AT_name);
        char *longer = ht_format("%s::%s", part ? part : unnamed, name);
        free(name);
        name = longer;
    }
    return name;
}

/* Line tables alone have no scopes. The symbol table still names a function that was not inlined,
 * and a lambda that was goes by the function around it. */
static char *function_name(const resolver *state, Dwarf_Die *die, const char *elf_name,
                           const char *enclosing) {
    const char *mangled = text_of(die, DW_AT_linkage_name);
    const char *own_name = text_of(die, DW_AT_name);
    if (ht_is_mangled(mangled) || !own_name) {
        return ht_name_from_symbol(ht_is_mangled(mangled) ? mangled : elf_name ? elf_name : "");
    }
    char *name = qualified_name(state, die, own_name);
    const bool is_lambda = ht_text_starts_with(own_name, "operator()");
    if (!ht_text_equal(name, own_name) || !(ht_is_mangled(elf_name) || (is_lambda && enclosing))) {
        return name;
    }
    free(name);
    return enclosing ? ht_format("%s::%s", enclosing, own_name) : ht_name_from_symbol(elf_name);
}

static const char *calling_file(Dwarf_Die *inlined) {
    Dwarf_Die unit;
    Dwarf_Files *files = NULL;
    return dwarf_hasattr(inlined, DW_AT_call_file) && dwarf_diecu(inlined, &unit, NULL, NULL) &&
                   dwarf_getsrcfiles(&unit, &files, NULL) == 0
               ? dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), NULL, NULL)
               : NULL;
}

/* Where the entries are out of reach, as in a split file that has moved, nothing says what was
 * inlined. The function's line is then the last before the call that is not a library's. */
static void answer_by_lines(resolver *state, query *asked, Dwarf_Die *unit) {
    enum { MOST_STEPS = 512 };
    for (uint64_t step = 0;
         asked->elf_name && step < MOST_STEPS && asked->address - step >= asked->elf_start;
         step++) {
        Dwarf_Line *row = dwarf_getsrc_die(unit, asked->address - step);
        const char *file = dwarf_linesrc(row, NULL, NULL);
        int line = 0;
        if (file && dwarf_lineno(row, &line) == 0 && line &&
            ht_frame_role_of("", file, "", &(ht_texts){0}) == HT_CALLER) {
            add_symbol(state, asked, ht_name_from_symbol(asked->elf_name), file, (uint64_t)line);
            return;
        }
    }
}

/* The line table has the innermost place, and each inlined function the place of its call. */
static void answer(resolver *state, query *asked, Dwarf_Die *unit) {
    if (!asked->function_count) {
        answer_by_lines(state, asked, unit);
        return;
    }
    char **names = ht_allocate(asked->function_count, sizeof *names);
    for (size_t index = 0; index < asked->function_count; index++) {
        names[index] =
            function_name(state, &asked->functions[index], index ? NULL : asked->elf_name,
                          index ? names[index - 1] : NULL);
    }
    Dwarf_Line *row = dwarf_getsrc_die(unit, asked->address);
    const char *file = dwarf_linesrc(row, NULL, NULL);
    int first_line = 0;
    dwarf_lineno(row, &first_line);
    uint64_t line = (uint64_t)first_line;
    for (size_t index = asked->function_count; index-- > 0;) {
        Dwarf_Die *die = &asked->functions[index];
        add_symbol(state, asked, names[index], file, line);
        file = calling_file(die);
        line = number_of(die, DW_AT_call_line);
    }
    free((void *)names);
}

static bool read_dwarf(resolver *state, Elf *elf) {
    Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    Dwarf_Die unit;
    Dwarf_Die split; /* the unit's entries, where -gsplit-dwarf put them in a file of their own */
    uint8_t type = 0;
    for (Dwarf_CU *at = NULL;
         dwarf && dwarf_get_units(dwarf, at, &at, NULL, &type, &unit, &split) == 0;) {
        if (visit_covered(state, &unit, NULL)) {
            state->scope_count = 0;
            walk(state, type == DW_UT_skeleton && split.cu ? &split : &unit, 0, 0);
            visit_covered(state, &unit, answer);
        }
    }
    dwarf_end(dwarf);
    return dwarf != NULL;
}

#endif

/* ---- Modules ---- */

static void describe_nameless(resolver *state, Elf *elf) {
    query *asked = state->queries;
    while (asked < state->end && !is_open(state, asked)) {
        asked++;
    }
    ht_call_counts counts = ht_count_calls(asked < state->end ? elf : NULL);
    for (; asked < state->end; asked++) {
        const uint32_t calls = ht_calls_to_function_at(&counts, asked->address);
        if (is_open(state, asked) && calls > 1) {
            add_symbol(state, asked, ht_duplicate(""), NULL, calls);
        }
    }
    ht_call_counts_free(&counts);
}

static void resolve_module(resolver *state, const ht_module *module) {
    ht_debug_files files = ht_debug_files_open(module);
    read_symbol_tables(state, files.own);
    read_symbol_tables(state, files.separate);
    if (!read_dwarf(state, files.separate)) {
        read_dwarf(state, files.own);
    }
    for (query *asked = state->queries; asked < state->end; asked++) {
        if (is_open(state, asked) && asked->elf_name) {
            add_symbol(state, asked, ht_name_from_symbol(asked->elf_name), NULL, 0);
        }
        free(asked->functions);
    }
    describe_nameless(state, ht_is_own_module(module->path) ? files.own : NULL);
    ht_debug_files_close(&files);
}

static int compare_queries(const void *left_query, const void *right_query) {
    const query *left = left_query;
    const query *right = right_query;
    return 2 * ((left->module > right->module) - (left->module < right->module)) +
           (left->address > right->address) - (left->address < right->address);
}

void ht_resolve_module(ht_call_stacks *stacks, ht_record_writer *writer, uint32_t module) {
    query *queries = ht_allocate(stacks->location_count, sizeof *queries);
    size_t count = 0;
    for (uint32_t number = 1; number <= stacks->location_count; number++) {
        const ht_location *place = &stacks->locations[number];
        if (place->module && (!module || place->module == module) && place->offset &&
            !place->symbol_count) {
            queries[count++] =
                (query){.module = place->module, .location = number, .address = place->offset - 1};
        }
    }
    qsort(queries, count, sizeof *queries, compare_queries);
    resolver state = {.stacks = stacks, .writer = writer, .end = queries};
    while (state.end < queries + count) {
        state.queries = state.end;
        while (state.end < queries + count && state.end->module == state.queries->module) {
            state.end++;
        }
        resolve_module(&state, &stacks->modules[state.queries->module]);
    }
    free(state.scopes);
    free(queries);
}

void ht_resolve_symbols(ht_call_stacks *stacks, ht_record_writer *writer) {
    ht_resolve_module(stacks, writer, 0);
}
