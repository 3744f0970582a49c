package io.jccl.internal.lab;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.stream.Collectors;

/**
 * The symbolic content of a chunk: an expression over the ranks' inputs for it. Equal values give equal bits. One step
 * over three operands is not two steps over two, since a step may keep more precision than it stores.
 */
sealed interface Value {
    /** Returns how many inputs it holds, counting repeats. */
    int contributions();

    /** Adds to each rank's tally the times that its input occurs here. */
    void countInputs(int[] timesOfRank);

    /** One rank's input. */
    record Input(int rank) implements Value {
        @Override
        public int contributions() {
            return 1;
        }

        @Override
        public void countInputs(int[] timesOfRank) {
            timesOfRank[rank]++;
        }

        @Override
        public String toString() {
            return "r" + rank;
        }
    }

    /** What one step makes of several sources. */
    record Fold(List<Value> operands, int contributions) implements Value {
        static Fold of(List<Value> operands) {
            int contributions = 0;
            for (Value operand : operands) {
                contributions += operand.contributions();
            }
            return new Fold(operands, contributions);
        }

        @Override
        public void countInputs(int[] timesOfRank) {
            // A chain is as deep as the ring is long, so this keeps its own stack.
            Deque<Value> pending = new ArrayDeque<>(operands);
            while (!pending.isEmpty()) {
                Value value = pending.pop();
                if (value instanceof Fold fold) {
                    fold.operands.forEach(pending::push);
                } else {
                    value.countInputs(timesOfRank);
                }
            }
        }

        @Override
        public String toString() {
            return operands.stream().map(Value::toString).collect(Collectors.joining(" + ", "(", ")"));
        }
    }
}
