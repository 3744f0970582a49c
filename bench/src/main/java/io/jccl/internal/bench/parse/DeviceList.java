package io.jccl.internal.bench.parse;

import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/** The devices that a file lists for a run. Its parser's thread owns it. */
final class DeviceList {
    private final Map<Integer, Integer> groupByRank = new HashMap<>();
    private final Set<String> hosts = new HashSet<>();
    private final Set<String> models = new LinkedHashSet<>();

    void add(int rank, int group, String host, String description) {
        groupByRank.put(rank, group);
        hosts.add(host);
        models.add(description.replaceFirst("^\\s*\\[[^]]*]", "").strip());
    }

    /** Adds what the run has not stated in other ways. */
    void describe(RunDraft run, int ranksPerEntry) {
        if (groupByRank.isEmpty()) {
            return;
        }
        int groups = Set.copyOf(groupByRank.values()).size();
        if (groups > 1) {
            run.notes.add("The job was split into " + groups + " groups. The ranks are those of one.");
        }
        if (run.ranks == Run.UNKNOWN) {
            // People cut the middle out of a long list, so the highest rank says more than its length.
            int highest = groupByRank.keySet().stream().reduce(0, Math::max);
            run.ranks = (highest + ranksPerEntry) / groups;
        }
        if (run.hosts == Run.UNKNOWN && (long) groupByRank.size() * ranksPerEntry >= run.ranks) {
            run.hosts = hosts.size();
        }
        if (run.system.isEmpty()) {
            run.system = String.join(", ", models);
        }
    }
}
