package io.jccl.internal.lab;

import io.jccl.schedule.Algorithm;
import io.jccl.schedule.Collective;
import io.jccl.schedule.Topology;
import java.util.List;

/**
 * Proves an algorithm's schedules right, or finds a counterexample.
 *
 * <p>One run stands for all. Each end of a link has one lane, so which slot meets which step does not depend on timing,
 * and a step that can run stays able to: if one interleaving finishes, all do. Once races are ruled out, they all
 * compute the same values too. Tiles share no memory, so the values of one tile stand for the others.
 */
public final class Verifier {
    private Verifier() {}

    /**
     * Builds all ranks' schedules and checks them, out of place and, where the collective allows it, in place.
     *
     * @param root 0 where the collective has none
     * @throws IllegalArgumentException if the algorithm does not support the collective, or there is no such root
     */
    public static Verdict verify(Algorithm algorithm, Collective collective, Topology topology, int root) {
        checkArguments(algorithm, collective, topology, root);
        try {
            CallGraph call = new CallGraph(algorithm, collective, topology, root);
            StepRules.check(call);
            SlotQueue.connect(call);
            List<StepEvent> order = ProgressCheck.run(call);
            HappensBefore happensBefore = new HappensBefore(call);
            ReturnCheck.check(call, happensBefore);
            boolean foldsInRankOrder = true;
            for (Cells cells : Cells.placements(call)) {
                RaceCheck.check(call, order, cells, happensBefore);
                foldsInRankOrder &= OutputCheck.check(call, cells, Dataflow.run(call, order, cells));
            }
            return new Verdict.Proven(foldsInRankOrder);
        } catch (Counterexample counterexample) {
            return new Verdict.Refuted(counterexample.flaw, String.valueOf(counterexample.getMessage()));
        }
    }

    private static void checkArguments(Algorithm algorithm, Collective collective, Topology topology, int root) {
        if (!algorithm.supports(collective)) {
            throw new IllegalArgumentException(
                    "The algorithm %s does not support %s. Pick another.".formatted(algorithm.name(), collective));
        }
        if (topology.size() == 0) {
            throw new IllegalArgumentException("The topology has no ranks. It needs at least one.");
        }
        int lastRoot = collective.hasRoot() ? topology.size() - 1 : 0;
        if (root < 0 || root > lastRoot) {
            throw new IllegalArgumentException("The root of %s on %d ranks must be from 0 to %d, but is %d."
                    .formatted(collective, topology.size(), lastRoot, root));
        }
    }
}
