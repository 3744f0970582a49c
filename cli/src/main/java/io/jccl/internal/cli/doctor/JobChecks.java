package io.jccl.internal.cli.doctor;

import com.google.gson.Gson;
import com.google.gson.reflect.TypeToken;
import io.jccl.Communicator;
import io.jccl.internal.util.Formats;
import io.jccl.internal.util.Wire;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** The checks that all ranks of a job run together, and that give each the same findings. The rank's thread owns it. */
record JobChecks(Communicator comm) {
    private static final Gson JSON = new Gson();

    List<Finding> run(String host, List<Finding> ofThisRank) {
        List<String> hostOfRank = allGather(host, TypeToken.get(String.class));
        List<String> hosts = hostOfRank.stream().distinct().toList();
        List<Finding> findings = new ArrayList<>();
        findings.add(Finding.ok("job", comm.size() + " ranks have met on " + Formats.count(hosts.size(), "host")));
        findings.addAll(FindingSummary.of(hostOfRank, allGather(ofThisRank, new TypeToken<List<Finding>>() {})));

        comm.barrier();
        findings.addAll(ComputeSpeed.judge(hostOfRank, allGather(ComputeSpeed.measure(), TypeToken.get(Double.class))));

        List<Integer> rankOfHost = hosts.stream().map(hostOfRank::indexOf).toList();
        List<LinkMeasurement> sent = PairwiseMeasurement.measureAllPairs(comm, rankOfHost);
        List<LinkMeasurement> all = allGather(sent, new TypeToken<List<LinkMeasurement>>() {}).stream()
                .flatMap(List::stream)
                .toList();
        findings.addAll(new LinkChecks(hosts, all).run());
        return findings;
    }

    /** Returns every rank's value. The values travel as JSON. */
    private <T> List<T> allGather(T value, TypeToken<T> type) {
        return Wire.allGather(comm, JSON.toJson(value).getBytes(StandardCharsets.UTF_8)).stream()
                .map(bytes -> JSON.fromJson(new String(bytes, StandardCharsets.UTF_8), type))
                .toList();
    }
}
