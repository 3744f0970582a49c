package io.jccl.internal.bench.report;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import io.jccl.internal.bench.report.RankList.Member;
import io.jccl.internal.bench.report.Summary.DeviceRates;
import io.jccl.internal.bench.spec.LoopSpec;
import io.jccl.internal.bench.spec.Sizes;
import io.jccl.internal.bench.spec.SweepSpec;
import io.jccl.internal.bench.spec.TypeNames;
import java.util.Locale;
import java.util.OptionalLong;

/** The objects within a {@link JsonReport}. */
final class JsonParts {
    private JsonParts() {}

    static JsonObject config(SweepSpec plan, RankList roster) {
        Sizes sizes = plan.sizes();
        LoopSpec loop = plan.loop();
        JsonObject config = new JsonObject();
        config.addProperty("collective", plan.workload().label());
        config.addProperty("ranks", roster.size());
        config.addProperty("hosts", roster.hosts());
        if (roster.isSimulated()) {
            config.addProperty("network", roster.simulatedNetwork());
        }
        config.addProperty("nthreads", roster.ranksInFirstProcess());
        config.addProperty("ngpus", 1);
        config.addProperty("minimum_bytes", sizes.minBytes());
        config.addProperty("maximum_bytes", sizes.maxBytes());
        if (sizes.growByFactor()) {
            config.addProperty("step_factor", sizes.factor());
        } else {
            config.addProperty("step_bytes", sizes.stepBytes());
        }
        config.addProperty("warmup_iters", loop.warmups());
        config.addProperty("iterations", loop.iterations());
        config.addProperty("aggregated_iterations", loop.callsPerIteration());
        config.addProperty("validation", loop.checks());
        config.addProperty("graph", 0);
        config.addProperty("blocking_collectives", loop.blocking().flag());
        config.addProperty("per_iter_timing", loop.timesEach());
        config.addProperty("memory", plan.memory().kind().name().toLowerCase(Locale.ROOT));
        config.addProperty("unalign", plan.memory().offsetElements());
        JsonArray transports = new JsonArray();
        roster.transports().forEach(transports::add);
        config.add("transports", transports);
        config.add("devices", roster.isSimulated() ? new JsonArray() : devices(roster));
        return config;
    }

    static JsonObject result(Row row, int iterations) {
        JsonObject result = new JsonObject();
        result.addProperty("size", row.spec().bytes());
        result.addProperty("count", row.spec().count());
        result.addProperty("type", TypeNames.of(row.spec().type()));
        result.addProperty("redop", row.reductionLabel());
        result.addProperty("root", Figures.format("%6d", row.rootLabel()));
        if (!row.contender().isEmpty()) {
            result.addProperty("contender", row.contender());
        }
        addPlacement(result, "out_of_place", row, row.outOfPlace());
        addPlacement(result, "in_place", row, row.inPlace());
        result.addProperty("actual_iterations", iterations);
        return result;
    }

    static JsonObject outOfBounds(Summary summary) {
        JsonObject outOfBounds = new JsonObject();
        outOfBounds.addProperty("count", summary.wrong());
        outOfBounds.addProperty("okay", summary.wrong() == 0);
        return outOfBounds;
    }

    static JsonObject busBandwidth(Summary summary) {
        JsonObject average = new JsonObject();
        average.addProperty("bandwidth", summary.busBandwidth());
        if (summary.requiredBusBandwidth().isPresent()) {
            average.addProperty("okay", summary.isFastEnough());
        } else {
            average.addProperty("okay", "unchecked");
        }
        return average;
    }

    static JsonObject deviceRates(DeviceRates rates) {
        JsonObject object = new JsonObject();
        object.addProperty("size", rates.bytes());
        object.addProperty("copy_bw", rates.copy());
        if (rates.allReduce().isPresent()) {
            object.addProperty("all_reduce_bw", rates.allReduce().getAsDouble());
            object.addProperty("all_reduce_pct", rates.allReducePercent());
        }
        return object;
    }

    private static JsonArray devices(RankList roster) {
        JsonArray devices = new JsonArray();
        for (Member member : roster.members()) {
            JsonObject device = new JsonObject();
            device.addProperty("rank", devices.size());
            device.addProperty("group", 0);
            device.addProperty("pid", member.pid());
            device.addProperty("hostname", member.host());
            device.addProperty("device", member.device());
            device.addProperty("device_info", member.deviceName());
            devices.add(device);
        }
        return devices;
    }

    private static void addPlacement(JsonObject result, String name, Row row, Measurement measurement) {
        OptionalLong wrong = measurement.wrong();
        JsonObject placement = new JsonObject();
        placement.addProperty("time", measurement.micros());
        placement.addProperty("alg_bw", row.algorithmBandwidth(measurement));
        placement.addProperty("bus_bw", row.busBandwidth(measurement));
        placement.addProperty("nwrong", wrong.isPresent() ? wrong.getAsLong() : null);
        placement.addProperty("algorithm", measurement.algorithm());
        result.add(name, placement);
        if (measurement.iterationMicros() != null) {
            result.add(name + "_per_iter", statistics(measurement.iterationMicros()));
        }
    }

    private static JsonObject statistics(Samples micros) {
        JsonObject statistics = new JsonObject();
        statistics.addProperty("skipped_iterations", 0);
        statistics.addProperty("min_us", micros.min());
        statistics.addProperty("max_us", micros.max());
        statistics.addProperty("avg_us", micros.mean());
        statistics.addProperty("p50_us", micros.median());
        statistics.addProperty("p95_us", micros.percentile(95));
        statistics.addProperty("p99_us", micros.percentile(99));
        statistics.addProperty("stdev_us", micros.standardDeviation());
        statistics.addProperty("cv_pct", micros.variationPercent());
        JsonArray times = new JsonArray();
        micros.inOrder().forEach(times::add);
        statistics.add("times_us", times);
        return statistics;
    }
}
