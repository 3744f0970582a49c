package io.jccl.internal.bench.parse;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** What a file has said of a run so far. Its parser's thread owns it. */
final class RunDraft {
    final List<Result> results = new ArrayList<>();
    final Set<String> notes = new LinkedHashSet<>();

    /** The name of a collective or of its test, such as all_reduce_perf. */
    String test = "";

    /** A test that the text before the table mentions, as in a pasted command line. */
    String mentionedTest = "";

    String program = "";
    String system = "";
    boolean simulated;
    int ranks = Run.UNKNOWN;
    int hosts = Run.UNKNOWN;

    void noteCpuTimes() {
        notes.add("The times are those that the CPU took to queue the calls.");
    }

    void noteFailedCheck() {
        notes.add("The check of the results FAILED.");
    }

    /** Fills what the file left out from the shape of the rows. There must be at least one. */
    Run finish(String name) {
        Inference inference = new Inference(results);
        String collective = Text.label(test).replaceFirst("^.*/", "").replaceFirst("_perf.*", "");
        if (collective.isEmpty()) {
            collective = inference.collective(mentionedTest, name);
            notes.add("The collective is inferred.");
        }
        int knownRanks = ranks;
        if (knownRanks == Run.UNKNOWN) {
            knownRanks = inference.ranks(collective);
            notes.add("The number of ranks is " + (knownRanks == Run.UNKNOWN ? "not known." : "inferred."));
        }
        return new Run(
                name,
                collective,
                knownRanks,
                hosts,
                simulated,
                Text.label(program),
                Text.label(system),
                List.copyOf(notes),
                List.copyOf(results));
    }
}
