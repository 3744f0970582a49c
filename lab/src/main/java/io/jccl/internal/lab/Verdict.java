package io.jccl.internal.lab;

/** What the verifier found. Its {@code toString} is for people. */
public sealed interface Verdict {
    /**
     * The schedules are right in every interleaving.
     *
     * @param foldsInRankOrder whether every reduction is one step over all inputs in rank order, which is also true of
     *     a collective that reduces nothing
     */
    record Proven(boolean foldsInRankOrder) implements Verdict {}

    /** The schedules have a flaw, of which the counterexample is the first that the verifier met. */
    record Refuted(Flaw flaw, String counterexample) implements Verdict {
        @Override
        public String toString() {
            return "Refuted. " + counterexample;
        }
    }
}
