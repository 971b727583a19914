#include "harness/measure/micro/shim.h"

#include <algorithm>
#include <benchmark/benchmark.h>
#include <cstring>
#include <memory>
#include <vector>

namespace {

using Reporter = benchmark::BenchmarkReporter;

std::vector<ht_shim_benchmark> entries;
size_t longest_name = 0;

/* This process only waits while a worker measures, so its own CPU time would mean nothing. The
 * names lose their suffixes, so that they do not change with the flags. */
template <class Base> class Measured : public Base {
  public:
    using Base::Base;

    bool ReportContext(const Reporter::Context &context) override {
        Reporter::Context narrowed = context;
        narrowed.name_field_width = longest_name + std::strlen("_median");
        return Base::ReportContext(narrowed);
    }

    void ReportRuns(const std::vector<Reporter::Run> &runs) override {
        std::vector<Reporter::Run> corrected = runs;
        for (Reporter::Run &run : corrected) {
            run.cpu_accumulated_time = run.real_accumulated_time;
            run.run_name.args.clear();
            run.run_name.min_time.clear();
            run.run_name.iterations.clear();
            run.run_name.time_type.clear();
        }
        Base::ReportRuns(corrected);
    }
};

std::unique_ptr<Reporter> make_reporter(ht_shim_format format, bool has_colour) {
    using Console = benchmark::ConsoleReporter;
    if (format == HT_SHIM_JSON) {
        return std::make_unique<Measured<benchmark::JSONReporter>>();
    }
    if (format == HT_SHIM_CSV) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
        return std::make_unique<Measured<benchmark::CSVReporter>>();
#pragma GCC diagnostic pop
    }
    return std::make_unique<Measured<Console>>(has_colour ? Console::OO_Color : Console::OO_None);
}

/* One batch covers all the iterations, and what it overshoots is both done and counted. A failure
 * comes inside the loop, because repetitions whose counts differ trip an assertion. */
void run_body(benchmark::State &state) {
    const ht_shim_benchmark &entry = entries[static_cast<size_t>(state.range(0))];
    const auto wanted = static_cast<uint64_t>(state.max_iterations);
    const uint64_t rounds = (wanted + entry.round_iterations - 1) / entry.round_iterations;
    const uint64_t iterations = rounds * entry.round_iterations;
    while (state.KeepRunningBatch(static_cast<benchmark::IterationCount>(iterations))) {
        uint64_t ns = 0;
        if (const char *failure = entry.body(entry.context, rounds, &ns)) {
            state.SkipWithError(failure);
        } else {
            state.SetIterationTime(static_cast<double>(ns) / 1e9);
        }
    }
}

} // namespace

void ht_shim_register(const ht_shim_benchmark *benchmark) {
    const ht_shim_benchmark entry = *benchmark;
    longest_name = std::max(longest_name, std::strlen(entry.name));
    /* NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns it. */
    auto *added = benchmark::RegisterBenchmark(entry.name, &run_body);
    added->Arg(static_cast<int64_t>(entries.size()));
    entries.push_back(entry);
    added->UseManualTime();
    if (entry.iterations != 0) {
        added->Iterations(static_cast<benchmark::IterationCount>(entry.iterations));
    } else {
        added->MinTime(static_cast<double>(entry.min_time_ns) / 1e9);
    }
}

bool ht_shim_run(int argc, char **argv, const ht_shim_output *output) {
    benchmark::Initialize(&argc, argv);
    if (argc > 1) {
        return false;
    }
    const auto display = make_reporter(output->display_format, output->has_colour);
    const auto file = output->has_file ? make_reporter(output->file_format, false) : nullptr;
    benchmark::RunSpecifiedBenchmarks(display.get(), file.get());
    return true;
}
